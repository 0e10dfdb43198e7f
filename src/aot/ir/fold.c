#include "aot/ir/fold.h"

#include "aot/ir/build.h"
#include "aot/ir/walk.h"

enum { FARTHEST_SLOT_OFFSET = 1 << 24 };

static void become_constant(struct ir_function *function, struct ir_instruction *instruction,
                            uint64_t bits)
{
    become_move(instruction, ir_constant(function, instruction->type, (int64_t)bits));
}

static uint64_t unsigned_bits(const struct ir_function *function, ir_value value)
{
    uint64_t bits = ir_bits(function, value);
    return ir_type_of(function, value) == IR_I32 ? (uint32_t)bits : bits;
}

/* Extending the sign of an IR_I32 keeps both orders. */
static bool holds(enum ir_condition condition, int64_t a, int64_t b)
{
    int order = condition >= IR_LT_UN ? ORDER_OF((uint64_t)a, (uint64_t)b) : ORDER_OF(a, b);
    const bool results[] = {order == 0, order != 0, order<0, order <= 0, order> 0, order >= 0};
    return results[condition >= IR_LT_UN ? condition - IR_LT_UN + IR_LT : condition];
}

static void fold_comparison(struct ir_function *function, struct ir_instruction *instruction)
{
    int64_t a = ir_bits(function, instruction->a), b = ir_bits(function, instruction->b);
    if (instruction->op == IR_COMPARE) {
        become_constant(function, instruction, holds(instruction->condition, a, b));
    } else if (instruction->op == IR_BRANCH) {
        instruction->targets[0] = instruction->targets[!holds(instruction->condition, a, b)];
        instruction->op = IR_JUMP;
        instruction->a = instruction->b = 0;
    } else if (holds(IR_LT_UN, a, b)) {
        *instruction = (struct ir_instruction){IR_NOP};
    }
}

static uint64_t high_product(uint64_t a, uint64_t b, bool is_unsigned)
{
    uint64_t high = __extension__(unsigned __int128) a * b >> 64;
    return is_unsigned ? high : high - (a >> 63 ? b : 0) - (b >> 63 ? a : 0);
}

static void fold_constants(struct ir_function *function, struct ir_instruction *instruction)
{
    uint64_t a = unsigned_bits(function, instruction->a),
             b = unsigned_bits(function, instruction->b);
    int64_t signed_a = ir_bits(function, instruction->a),
            signed_b = ir_bits(function, instruction->b);
    unsigned mask = ir_size_of(instruction->type) * 8 - 1, count = b & mask;
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    bool divides = instruction->op == IR_DIV || instruction->op == IR_REM;
    bool is_less = holds(is_unsigned ? IR_LT_UN : IR_LT, signed_a, signed_b);
    if (divides && signed_b <= 0)
        return;
    const uint64_t results[] = {
        [IR_ADD] = a + b,
        [IR_SUB] = a - b,
        [IR_MUL] = a * b,
        [IR_DIV] = !divides      ? 0
                   : is_unsigned ? a / b
                                 : (uint64_t)(signed_a / signed_b),
        [IR_REM] = !divides      ? 0
                   : is_unsigned ? a % b
                                 : (uint64_t)(signed_a % signed_b),
        [IR_AND] = a & b,
        [IR_OR] = a | b,
        [IR_XOR] = a ^ b,
        [IR_SHL] = a << count,
        [IR_SHR] = is_unsigned ? a >> count : (uint64_t)(signed_a >> count),
        [IR_ROTATE_LEFT] = a << count | a >> (-count & mask),
        [IR_MIN] = is_less ? a : b,
        [IR_MAX] = is_less ? b : a,
        [IR_MULTIPLY_HIGH] = high_product(a, b, is_unsigned),
        [IR_NEG] = -a,
        [IR_NOT] = ~a,
        [IR_COUNT_ONES] = __builtin_popcountll(a),
        [IR_LEADING_ZEROS] = a ? __builtin_clzll(a) - (63 - mask) : mask + 1,
        [IR_TRAILING_ZEROS] = a ? (unsigned)__builtin_ctzll(a) : mask + 1,
        [IR_SWAP_BYTES] = __builtin_bswap64(a) >> (63 - mask),
    };
    become_constant(function, instruction, results[instruction->op]);
}

static void reduce_strength(struct ir_function *function, struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (op == IR_MIN || op == IR_MAX || op == IR_MULTIPLY_HIGH)
        return;
    int64_t b = ir_bits(function, instruction->b);
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    bool is_neutral = op == IR_MUL || op == IR_DIV ? b == 1
                      : op == IR_AND               ? b == -1
                                                   : op != IR_REM && b == 0;
    if (is_neutral) {
        become_move(instruction, instruction->a);
    } else if (b > 0 && !(b & (b - 1)) &&
               (op == IR_MUL || (is_unsigned && (op == IR_DIV || op == IR_REM)))) {
        instruction->op = op == IR_MUL ? IR_SHL : op == IR_DIV ? IR_SHR : IR_AND;
        instruction->b =
            ir_constant(function, instruction->type, op == IR_REM ? b - 1 : __builtin_ctzll(b));
    } else if (b > 0 && (op == IR_DIV || op == IR_REM)) {
        instruction->flags |= IR_NO_FAULT;
    }
}

static void fold_conversion(struct ir_function *function, struct ir_instruction *instruction)
{
    enum ir_type from = ir_type_of(function, instruction->a), to = instruction->type;
    bool is_checked = instruction->flags & IR_CHECKED,
         is_unsigned = instruction->flags & IR_UNSIGNED;
    if (from == to && !is_checked) {
        become_move(instruction, instruction->a);
        return;
    }
    if (!ir_is_constant(function, instruction->a) || ir_is_float(from))
        return;
    int64_t number = is_unsigned ? (int64_t)unsigned_bits(function, instruction->a)
                                 : ir_bits(function, instruction->a);
    if (ir_is_float(to)) {
        if (number == (int32_t)number && (number >= 0 || !is_unsigned))
            become_move(instruction, ir_float_constant(function, to, (double)number));
        return;
    }
    const int64_t narrowed[] = {
        [IR_I8] = (int8_t)number,    [IR_U8] = (uint8_t)number,  [IR_I16] = (int16_t)number,
        [IR_U16] = (uint16_t)number, [IR_I32] = (int32_t)number, [IR_I64] = number};
    if (!is_checked || (number >= 0 && narrowed[to] == number))
        become_constant(function, instruction, narrowed[to]);
}

static void move_along_slot(struct ir_function *function, struct ir_instruction *instruction,
                            ir_value address, int64_t distance)
{
    int64_t offset = ir_bits(function, address);
    if (distance >= -offset && distance < FARTHEST_SLOT_OFFSET - offset)
        become_move(instruction, ir_slot_address(function, ir_slot_of(function, address),
                                                 (int32_t)(offset + distance)));
}

static void fold_arithmetic(struct ir_function *function, struct ir_instruction *instruction)
{
    if (instruction->op == IR_MUL && !ir_is_float(instruction->type) &&
        ir_is_constant(function, instruction->a)) {
        ir_value factor = instruction->a;
        instruction->a = instruction->b;
        instruction->b = factor;
    }
    bool knows_b = !instruction->b || ir_is_constant(function, instruction->b);
    if (!knows_b || ir_is_float(instruction->type) || instruction->flags & IR_CHECKED)
        return;
    if (ir_is_constant(function, instruction->a))
        fold_constants(function, instruction);
    else if (instruction->op == IR_ADD && ir_slot_of(function, instruction->a))
        move_along_slot(function, instruction, instruction->a, ir_bits(function, instruction->b));
    else if (instruction->b)
        reduce_strength(function, instruction);
}

void fold(struct ir_function *function, struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    ir_value a = instruction->a;
    if (ir_op_is(op, IR_ARITHMETIC)) {
        fold_arithmetic(function, instruction);
    } else if (op == IR_CONVERT) {
        fold_conversion(function, instruction);
    } else if (op == IR_BITCAST && ir_is_constant(function, a)) {
        become_constant(function, instruction, ir_bits(function, a));
    } else if (op == IR_COMPARE || op == IR_BRANCH || op == IR_RANGE_CHECK) {
        if (ir_is_constant(function, a) && ir_is_constant(function, instruction->b) &&
            !ir_is_float(ir_type_of(function, a)))
            fold_comparison(function, instruction);
    } else if (op == IR_ADDRESS && !instruction->at.index) {
        if (ir_slot_of(function, instruction->at.base))
            move_along_slot(function, instruction, instruction->at.base, instruction->at.offset);
        else if (!instruction->at.offset)
            become_move(instruction, instruction->at.base);
    }
}
