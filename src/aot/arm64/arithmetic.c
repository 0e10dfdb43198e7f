/* Integer and floating-point arithmetic. */
#include "aot/arm64/emitter.h"

static bool with_number(struct generator *g, uint32_t opcode, machine_reg d, machine_reg n,
                        ir_value value, bool is_logical)
{
    return ir_is_constant(g->function, value) &&
           (is_logical ? a64_logical_number : a64_add_number)(&g->as, opcode, d, n,
                                                              ir_bits(g->function, value));
}

/* These give the register in which they leave the result. */

static machine_reg binary(struct generator *g, const struct ir_instruction *instruction,
                          machine_reg work)
{
    static const uint32_t OPCODES[] = {[IR_ADD] = OP_ADD, [IR_SUB] = OP_SUB, [IR_MUL] = OP_MUL,
                                       [IR_AND] = OP_AND, [IR_OR] = OP_ORR,  [IR_XOR] = OP_EOR};
    enum ir_op op = instruction->op;
    bool is_checked = instruction->flags & IR_CHECKED;
    bool swaps = ir_op_is(op, IR_COMMUTES) && ir_is_constant(g->function, instruction->a);
    ir_value a = swaps ? instruction->b : instruction->a;
    ir_value b = swaps ? instruction->a : instruction->b;
    uint32_t opcode = OPCODES[op] | width_of(instruction->type) | (is_checked ? SETS_FLAGS : 0);
    machine_reg first = gen_in_register(g, a, X16);
    if (op == IR_MUL || !with_number(g, opcode, work, first, b, op != IR_ADD && op != IR_SUB))
        a64_op(&g->as, opcode, work, first, gen_in_register(g, b, X17));
    gen_hold(g, work, instruction->type);
    if (is_checked)
        arm64_throw_if(g,
                       !(instruction->flags & IR_UNSIGNED) ? CC_VS
                       : op == IR_ADD                      ? CC_HS
                                                           : CC_LO,
                       IR_THROW_OVERFLOW);
    return work;
}

/* The upper half of the whole product must be only the extension of the lower. */
static machine_reg multiply_checked(struct generator *g, const struct ir_instruction *instruction)
{
    struct assembler *as = &g->as;
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    machine_reg a = gen_in_register(g, instruction->a, X16);
    machine_reg b = gen_in_register(g, instruction->b, X17);
    uint32_t compare = OP_SUB | SETS_FLAGS | WIDE;
    if (width_of(instruction->type)) {
        a64_op(as, OP_MUL | WIDE, X14, a, b);
        a64_op(as, (is_unsigned ? OP_UMULH : OP_SMULH) | WIDE, X15, a, b);
        a64_op(as, compare | shifted(ASR, 63), ZR, X15, is_unsigned ? ZR : X14);
    } else {
        a64_op(as, (is_unsigned ? OP_UMULL : OP_SMULL) | WIDE, X14, a, b);
        a64_op(as, compare | extended(is_unsigned ? UXTW : SXTW, 0), ZR, X14, X14);
    }
    arm64_throw_if(g, CC_NE, IR_THROW_OVERFLOW);
    return X14;
}

/* The processor raises nothing: not for zero, and not for the least number over -1. */
static machine_reg divide(struct generator *g, const struct ir_instruction *instruction,
                          machine_reg work)
{
    struct assembler *as = &g->as;
    uint32_t width = width_of(instruction->type);
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    bool is_known = ir_is_constant(g->function, instruction->b);
    int64_t divisor = ir_bits(g->function, instruction->b);
    machine_reg a = gen_in_register(g, instruction->a, X16);
    machine_reg b = gen_in_register(g, instruction->b, X17);
    if (!is_known || !divisor)
        a64_jump(as, OP_CBZ | width | b, gen_throw_label(g, IR_THROW_DIVIDE_BY_ZERO));
    if (!is_unsigned && (!is_known || divisor == -1)) {
        a64_add_number(as, OP_SUB | SETS_FLAGS | width, ZR, b, -1);
        a64_op(as, OP_CCMP_NUMBER | width | CC_EQ << 12, 0, a, 1); /* or else clears the flags */
        arm64_throw_if(g, CC_VS, IR_THROW_OVERFLOW);
    }
    bool wants_rest = instruction->op == IR_REM;
    a64_op(as, (is_unsigned ? OP_UDIV : OP_SDIV) | width, wants_rest ? X15 : work, a, b);
    if (wants_rest)
        a64_op(as, OP_MSUB | width | a << 10, work, X15, b);
    return work;
}

static machine_reg shift(struct generator *g, const struct ir_instruction *instruction,
                         machine_reg work)
{
    struct assembler *as = &g->as;
    enum ir_op op = instruction->op;
    uint32_t width = width_of(instruction->type), top = width ? 63 : 31;
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    machine_reg a = gen_in_register(g, instruction->a, X16);
    if (!ir_is_constant(g->function, instruction->b)) {
        machine_reg count = gen_in_register(g, instruction->b, X17);
        if (op == IR_ROTATE_LEFT)
            a64_op(as, OP_SUB, X15, ZR, count);
        uint32_t opcode = op == IR_SHL           ? OP_LSLV
                          : op == IR_ROTATE_LEFT ? OP_RORV
                          : is_unsigned          ? OP_LSRV
                                                 : OP_ASRV;
        a64_op(as, opcode | width, work, a, op == IR_ROTATE_LEFT ? X15 : count);
        return work;
    }
    uint32_t count = ir_bits(g->function, instruction->b) & top;
    if (op == IR_SHL)
        a64_bit_field(as, OP_UBFM | width, work, a, -count & top, top - count);
    else if (op == IR_ROTATE_LEFT)
        a64_bit_field(as, OP_EXTR | width, work, a, a, -count & top);
    else
        a64_bit_field(as, (is_unsigned ? OP_UBFM : OP_SBFM) | width, work, a, count, top);
    return work;
}

static machine_reg floating(struct generator *g, const struct ir_instruction *instruction,
                            machine_reg work)
{
    static const uint32_t OPCODES[] = {
        [IR_ADD] = OP_FADD, [IR_SUB] = OP_FSUB,   [IR_MUL] = OP_FMUL, [IR_DIV] = OP_FDIV,
        [IR_NEG] = OP_FNEG, [IR_SQRT] = OP_FSQRT, [IR_ABS] = OP_FABS};
    machine_reg a = gen_in_register(g, instruction->a, float_scratch(g));
    machine_reg b =
        instruction->b ? gen_in_register(g, instruction->b, second_float_scratch(g)) : 0;
    a64_op(&g->as, OPCODES[instruction->op] | precision_of(instruction->type), work, a, b);
    return work;
}

static machine_reg on_bits(struct generator *g, const struct ir_instruction *instruction,
                           machine_reg work)
{
    struct assembler *as = &g->as;
    uint32_t width = width_of(instruction->type);
    machine_reg a = gen_in_register(g, instruction->a, X16), vector = float_scratch(g);
    if (instruction->op == IR_SWAP_BYTES) {
        a64_op(as, width ? OP_REV_64 | WIDE : OP_REV, work, a, 0);
    } else if (instruction->op == IR_COUNT_ONES) {
        a64_op(as, OP_FMOV_FROM_INTEGER | (width ? WIDE | DOUBLE : 0), vector, a, 0);
        a64_op(as, OP_CNT, vector, vector, 0);
        a64_op(as, OP_ADDV, vector, vector, 0);
        a64_op(as, OP_FMOV_TO_INTEGER, work, vector, 0);
    } else if (instruction->op == IR_TRAILING_ZEROS) {
        a64_op(as, OP_RBIT | width, X17, a, 0);
        a64_op(as, OP_CLZ | width, work, X17, 0);
    } else {
        a64_op(as, OP_CLZ | width, work, a, 0);
    }
    return work;
}

static machine_reg multiply_high(struct generator *g, const struct ir_instruction *instruction,
                                 machine_reg work)
{
    machine_reg a = gen_in_register(g, instruction->a, X16);
    a64_op(&g->as, (instruction->flags & IR_UNSIGNED ? OP_UMULH : OP_SMULH) | WIDE, work, a,
           gen_in_register(g, instruction->b, X17));
    return work;
}

static machine_reg integer(struct generator *g, const struct ir_instruction *instruction,
                           machine_reg work)
{
    switch (instruction->op) {
    case IR_NEG:
    case IR_NOT:
        a64_op(&g->as, (instruction->op == IR_NEG ? OP_SUB : OP_ORN) | width_of(instruction->type),
               work, ZR, gen_in_register(g, instruction->a, X16));
        return work;
    case IR_COUNT_ONES:
    case IR_LEADING_ZEROS:
    case IR_TRAILING_ZEROS:
    case IR_SWAP_BYTES:
        return on_bits(g, instruction, work);
    case IR_MULTIPLY_HIGH:
        return multiply_high(g, instruction, work);
    case IR_DIV:
    case IR_REM:
        return divide(g, instruction, work);
    case IR_SHL:
    case IR_SHR:
    case IR_ROTATE_LEFT:
        return shift(g, instruction, work);
    default:
        return instruction->op == IR_MUL && instruction->flags & IR_CHECKED
                   ? multiply_checked(g, instruction)
                   : binary(g, instruction, work);
    }
}

void arm64_arithmetic(struct generator *g, const struct ir_instruction *instruction)
{
    machine_reg work = gen_work_register(g, instruction->result);
    work = (ir_is_float(instruction->type) ? floating : integer)(g, instruction, work);
    gen_set_result(g, instruction->result, work);
}
