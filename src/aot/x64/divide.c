/* Integer division and remainders, which may use rdx. A constant divisor becomes a multiplication,
 * by the method of Granlund and Montgomery, "Division by Invariant Integers using Multiplication".
 */
#include "aot/x64/emitter.h"

__extension__ typedef unsigned __int128 uint128;

static unsigned ceiling_log2(uint64_t number)
{
    return 64 - __builtin_clzll(number - 1);
}

/* These three take the dividend in r11, keep it there, and leave the quotient in rax. */

/* The high half of a product with 2^64 / divisor, rounded up, is exact for 32 bits. A negative
 * dividend gives one too few. */
static void divide_32_bits(struct assembler *as, uint32_t divisor, bool is_unsigned)
{
    if (is_unsigned) {
        asm_load_number(as, RAX, (int64_t)(UINT64_MAX / divisor + 1));
        asm_op(as, OP_UNARY | WIDE, UNARY_MUL, in_register(R11));
        asm_op(as, OP_LOAD, RAX, in_register(RDX));
        return;
    }
    unsigned shift = 31 + ceiling_log2(divisor);
    asm_op(as, OP_MOVSXD, RDX, in_register(R11));
    asm_load_number(as, RAX, (int64_t)((1ULL << shift) / divisor + 1));
    asm_op(as, OP_IMUL | WIDE, RAX, in_register(RDX));
    asm_shift(as, SHIFT_SAR, WIDE, RAX, shift);
    asm_shift(as, SHIFT_SAR, 0, RDX, 31);
    asm_alu(as, ALU_SUB, 0, RAX, in_register(RDX));
}

static void divide_signed_64_bits(struct assembler *as, uint64_t divisor)
{
    unsigned bits = ceiling_log2(divisor);
    asm_load_number(as, RAX, (int64_t)(((uint128)1 << (63 + bits)) / divisor + 1));
    asm_op(as, OP_UNARY | WIDE, UNARY_IMUL, in_register(R11));
    asm_alu(as, ALU_ADD, WIDE, RDX, in_register(R11));
    asm_shift(as, SHIFT_SAR, WIDE, RDX, bits - 1);
    asm_op(as, OP_LOAD | WIDE, RAX, in_register(R11));
    asm_shift(as, SHIFT_SHR, WIDE, RAX, 63);
    asm_alu(as, ALU_ADD, WIDE, RAX, in_register(RDX));
}

static void divide_unsigned_64_bits(struct assembler *as, uint64_t divisor)
{
    unsigned bits = ceiling_log2(divisor);
    asm_load_number(as, RAX, (int64_t)(((((uint128)1 << bits) - divisor) << 64) / divisor + 1));
    asm_op(as, OP_UNARY | WIDE, UNARY_MUL, in_register(R11));
    asm_op(as, OP_LOAD | WIDE, RAX, in_register(R11));
    asm_alu(as, ALU_SUB, WIDE, RAX, in_register(RDX));
    asm_shift(as, SHIFT_SHR, WIDE, RAX, 1);
    asm_alu(as, ALU_ADD, WIDE, RAX, in_register(RDX));
    asm_shift(as, SHIFT_SHR, WIDE, RAX, bits - 1);
}

/* A shift rounds down, so a negative dividend is first raised by the divisor less one. */
static void divide_signed_by_power(struct assembler *as, unsigned width, unsigned bits)
{
    asm_op(as, OP_LOAD | width, RAX, in_register(R11));
    if (bits > 1)
        asm_shift(as, SHIFT_SAR, width, RAX, -1);
    asm_shift(as, SHIFT_SHR, width, RAX, -(int)bits);
    asm_alu(as, ALU_ADD, width, RAX, in_register(R11));
    asm_shift(as, SHIFT_SAR, width, RAX, bits);
}

static void divide_by_constant(struct generator *g, const struct ir_instruction *instruction,
                               int64_t divisor)
{
    struct assembler *as = &g->as;
    unsigned width = width_of(instruction->type);
    bool is_unsigned = instruction->flags & IR_UNSIGNED, is_power = !(divisor & (divisor - 1));
    gen_load_value(g, R11, instruction->a);
    if (is_power && !is_unsigned)
        divide_signed_by_power(as, width, ceiling_log2(divisor));
    else if (!width)
        divide_32_bits(as, divisor, is_unsigned);
    else if (is_unsigned)
        divide_unsigned_64_bits(as, divisor);
    else
        divide_signed_64_bits(as, divisor);
    if (instruction->op == IR_DIV) {
        gen_set_result(g, instruction->result, RAX);
        return;
    }
    if (is_power)
        asm_shift(as, SHIFT_SHL, width, RAX, ceiling_log2(divisor));
    else if (fits_32_bits(divisor))
        asm_multiply_number(as, width, RAX, in_register(RAX), divisor);
    else
        asm_op(as, OP_IMUL | width, RAX, gen_operand(g, instruction->b, RDX));
    asm_alu(as, ALU_SUB, width, R11, in_register(RAX));
    gen_set_result(g, instruction->result, R11);
}

/* The least number over -1 overflows, and so does its remainder. */
static void check_operands(struct generator *g, unsigned width, bool is_unsigned)
{
    struct assembler *as = &g->as;
    asm_op(as, OP_TEST | width, R11, in_register(R11));
    x64_throw_if(g, CC_E, IR_THROW_DIVIDE_BY_ZERO);
    if (is_unsigned)
        return;
    uint32_t safe = asm_label(as);
    asm_alu_number(as, ALU_CMP, width, in_register(R11), -1);
    asm_jump(as, CC_NE, safe);
    asm_alu_number(as, ALU_CMP, width, in_register(RAX), 1);
    x64_throw_if(g, CC_O, IR_THROW_OVERFLOW);
    asm_place(as, safe);
}

void x64_divide(struct generator *g, const struct ir_instruction *instruction)
{
    unsigned width = width_of(instruction->type);
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    if (ir_is_constant(g->function, instruction->b) && ir_bits(g->function, instruction->b) > 1) {
        divide_by_constant(g, instruction, ir_bits(g->function, instruction->b));
        return;
    }
    gen_load_value(g, R11, instruction->b);
    gen_load_value(g, RAX, instruction->a);
    check_operands(g, width, is_unsigned);
    if (is_unsigned)
        asm_load_number(&g->as, RDX, 0);
    else
        asm_plain(&g->as, OP_SIGN_TO_RDX | width, 0);
    asm_op(&g->as, OP_UNARY | width, is_unsigned ? UNARY_DIV : UNARY_IDIV, in_register(R11));
    gen_set_result(g, instruction->result, instruction->op == IR_DIV ? RAX : RDX);
}
