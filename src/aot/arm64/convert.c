/* Conversions between number types. The processor saturates as .NET does. */
#include "aot/arm64/emitter.h"

static void widen(struct generator *g, machine_reg to, machine_reg from, bool is_unsigned)
{
    if (is_unsigned)
        a64_op(&g->as, OP_ORR, to, ZR, from);
    else
        a64_bit_field(&g->as, OP_SBFM | WIDE, to, from, 0, 31);
}

/* A number fits if narrowing and extending it gives it back. */
static void check_integer(struct generator *g, const struct ir_instruction *instruction,
                          machine_reg number)
{
    static const uint8_t EXTENSIONS[] = {
        [IR_I8] = SXTB, [IR_U8] = UXTB, [IR_I16] = SXTH, [IR_U16] = UXTH, [IR_I32] = SXTW};
    enum ir_type to = instruction->type;
    bool from_unsigned = instruction->flags & IR_UNSIGNED;
    bool to_unsigned = instruction->flags & IR_TO_UNSIGNED;
    uint32_t compare = OP_SUB | SETS_FLAGS | WIDE;
    if (type_of(g, instruction->a) == IR_I32) {
        widen(g, X17, number, from_unsigned);
        number = X17;
    }
    if (from_unsigned != (to == IR_I64 && to_unsigned)) {
        a64_add_number(&g->as, compare, ZR, number, 0);
        arm64_throw_if(g, CC_LT, IR_THROW_OVERFLOW);
    }
    if (to == IR_I64)
        return;
    enum extension extension = to == IR_I32 && to_unsigned ? UXTW : EXTENSIONS[to];
    a64_op(&g->as, compare | extended(extension, 0), ZR, number, number);
    arm64_throw_if(g, CC_NE, IR_THROW_OVERFLOW);
}

static void integer_to_integer(struct generator *g, const struct ir_instruction *instruction,
                               machine_reg work, machine_reg from)
{
    if (instruction->flags & IR_CHECKED)
        check_integer(g, instruction, from);
    if (instruction->type == IR_I64 && type_of(g, instruction->a) == IR_I32)
        widen(g, work, from, instruction->flags & IR_UNSIGNED);
    else
        arm64_load(g, instruction->type, work, in_register(from));
}

static void throw_if_beyond(struct generator *g, machine_reg number, enum cc cc, double limit)
{
    arm64_load_bits(g, IR_F64, second_float_scratch(g), bits_of_double(limit));
    a64_op(&g->as, OP_FCMP | DOUBLE, 0, number, second_float_scratch(g));
    arm64_throw_if(g, cc, IR_THROW_OVERFLOW);
}

static void float_to_integer(struct generator *g, const struct ir_instruction *instruction,
                             machine_reg work, machine_reg from)
{
    uint32_t precision = precision_of(type_of(g, instruction->a));
    if (instruction->flags & IR_CHECKED) {
        if (!precision) {
            a64_op(&g->as, OP_FCVT_TO_DOUBLE, float_scratch(g), from, 0);
            from = float_scratch(g);
            precision = DOUBLE;
        }
        struct float_limits limits = gen_float_limits(instruction);
        throw_if_beyond(g, from, CC_LE, limits.too_low); /* NaN too */
        throw_if_beyond(g, from, CC_GE, limits.too_high);
    }
    uint32_t opcode = instruction->flags & IR_TO_UNSIGNED ? OP_FCVTZU : OP_FCVTZS;
    a64_op(&g->as, opcode | width_of(instruction->type) | precision, work, from, 0);
}

void arm64_convert(struct generator *g, const struct ir_instruction *instruction)
{
    struct assembler *as = &g->as;
    enum ir_type to = instruction->type, source = type_of(g, instruction->a);
    machine_reg work = gen_work_register(g, instruction->result);
    machine_reg from = gen_in_register(g, instruction->a, scratch_for(g, source));
    if (instruction->op == IR_BITCAST)
        a64_op(as,
               (ir_is_float(to) ? OP_FMOV_FROM_INTEGER : OP_FMOV_TO_INTEGER) |
                   (width_of(to) ? WIDE | DOUBLE : 0),
               work, from, 0);
    else if (ir_is_float(source) && source == to)
        arm64_load(g, to, work, in_register(from));
    else if (ir_is_float(source) && ir_is_float(to))
        a64_op(as, to == IR_F64 ? OP_FCVT_TO_DOUBLE : OP_FCVT_TO_SINGLE, work, from, 0);
    else if (ir_is_float(source))
        float_to_integer(g, instruction, work, from);
    else if (ir_is_float(to))
        a64_op(as,
               (instruction->flags & IR_UNSIGNED ? OP_UCVTF : OP_SCVTF) | width_of(source) |
                   precision_of(to),
               work, from, 0);
    else
        integer_to_integer(g, instruction, work, from);
    gen_set_result(g, instruction->result, work);
}
