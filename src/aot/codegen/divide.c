/* Division by a constant becomes a multiplication, by the method of Granlund and Montgomery,
 * "Division by Invariant Integers using Multiplication". */
#include "aot/codegen/generator.h"
#include "aot/ir/build.h"

__extension__ typedef unsigned __int128 uint128;

static unsigned ceiling_log2(uint64_t number)
{
    return 64 - __builtin_clzll(number - 1);
}

static enum ir_type integer_type(const struct ir_function *function, ir_value value)
{
    return ir_type_of(function, value) == IR_I32 ? IR_I32 : IR_I64;
}

static ir_value with(struct ir_function *function, enum ir_op op, ir_value a, ir_value b,
                     unsigned flags)
{
    return ir_binary(function, op, integer_type(function, a), a, b, flags);
}

static ir_value with_number(struct ir_function *function, enum ir_op op, ir_value a,
                            uint64_t number, unsigned flags)
{
    return with(function, op, a, ir_constant(function, integer_type(function, a), (int64_t)number),
                flags);
}

/* A shift rounds down, so a negative dividend is first raised by the divisor less one. */
static ir_value signed_by_power(struct ir_function *function, ir_value a, unsigned bits)
{
    unsigned width = 8 * ir_size_of(ir_type_of(function, a));
    ir_value signs = bits > 1 ? with_number(function, IR_SHR, a, width - 1, 0) : a;
    ir_value bias = with_number(function, IR_SHR, signs, width - bits, IR_UNSIGNED);
    return with_number(function, IR_SHR, with(function, IR_ADD, bias, a, 0), bits, 0);
}

/* A negative dividend gives one too few. */
static ir_value signed_32_bits(struct ir_function *function, ir_value a, uint32_t divisor)
{
    unsigned shift = 31 + ceiling_log2(divisor);
    ir_value wide = ir_convert(function, IR_I64, a, 0);
    wide = with_number(function, IR_MUL, wide, (UINT64_C(1) << shift) / divisor + 1, 0);
    ir_value low = ir_convert(function, IR_I32, with_number(function, IR_SHR, wide, shift, 0), 0);
    return with(function, IR_SUB, low, with_number(function, IR_SHR, a, 31, 0), 0);
}

/* A factor of 32 bits is exact for most divisors, and one of 64 for all. A small one is cheaper. */
static ir_value unsigned_32_bits(struct ir_function *function, ir_value a, uint32_t divisor)
{
    unsigned shift = 31;
    uint64_t factor;
    bool is_exact;
    do {
        uint64_t power = UINT64_C(1) << ++shift;
        factor = power / divisor + 1;
        is_exact = factor * divisor - power <= power >> 32;
    } while (!is_exact && shift < 31 + ceiling_log2(divisor));
    ir_value wide = ir_convert(function, IR_I64, a, IR_UNSIGNED);
    if (is_exact)
        wide = with_number(function, IR_SHR, with_number(function, IR_MUL, wide, factor, 0), shift,
                           IR_UNSIGNED);
    else
        wide = with_number(function, IR_MULTIPLY_HIGH, wide, UINT64_MAX / divisor + 1, IR_UNSIGNED);
    return ir_convert(function, IR_I32, wide, 0);
}

static ir_value signed_64_bits(struct ir_function *function, ir_value a, uint64_t divisor)
{
    unsigned bits = ceiling_log2(divisor);
    ir_value high =
        with_number(function, IR_MULTIPLY_HIGH, a, ((uint128)1 << (63 + bits)) / divisor + 1, 0);
    ir_value low = with_number(function, IR_SHR, with(function, IR_ADD, high, a, 0), bits - 1, 0);
    return with(function, IR_ADD, low, with_number(function, IR_SHR, a, 63, IR_UNSIGNED), 0);
}

static ir_value unsigned_64_bits(struct ir_function *function, ir_value a, uint64_t divisor)
{
    unsigned bits = ceiling_log2(divisor);
    uint64_t factor = ((((uint128)1 << bits) - divisor) << 64) / divisor + 1;
    ir_value high = with_number(function, IR_MULTIPLY_HIGH, a, factor, IR_UNSIGNED);
    ir_value half =
        with_number(function, IR_SHR, with(function, IR_SUB, a, high, 0), 1, IR_UNSIGNED);
    return with_number(function, IR_SHR, with(function, IR_ADD, half, high, 0), bits - 1,
                       IR_UNSIGNED);
}

static ir_value quotient_of(struct ir_function *function, ir_value a, uint64_t divisor,
                            bool is_unsigned)
{
    if (!(divisor & (divisor - 1)))
        return is_unsigned ? with_number(function, IR_SHR, a, ceiling_log2(divisor), IR_UNSIGNED)
                           : signed_by_power(function, a, ceiling_log2(divisor));
    if (integer_type(function, a) == IR_I32)
        return (is_unsigned ? unsigned_32_bits : signed_32_bits)(function, a, divisor);
    return (is_unsigned ? unsigned_64_bits : signed_64_bits)(function, a, divisor);
}

bool gen_divides_by_constant(const struct ir_function *function,
                             const struct ir_instruction *instruction)
{
    return (instruction->op == IR_DIV || instruction->op == IR_REM) &&
           !ir_is_float(instruction->type) && ir_is_constant(function, instruction->b) &&
           ir_bits(function, instruction->b) > 1;
}

void gen_divide_by_constant(struct ir_function *function, const struct ir_instruction *division)
{
    uint64_t divisor = ir_bits(function, division->b);
    ir_value result = quotient_of(function, division->a, divisor, division->flags & IR_UNSIGNED);
    if (division->op == IR_REM) {
        ir_value multiple = divisor & (divisor - 1)
                                ? with_number(function, IR_MUL, result, divisor, 0)
                                : with_number(function, IR_SHL, result, ceiling_log2(divisor), 0);
        result = with(function, IR_SUB, division->a, multiple, 0);
    }
    ir_assign(function, division->result, result);
}
