/* Conversions between number types. */
#include "aot/x64/emitter.h"

/* Extends the low bits of `from` that `type` covers to all 64. */
static void extend(struct generator *g, enum ir_type type, bool is_unsigned, machine_reg reg,
                   struct operand from)
{
    if (type == IR_I8 || type == IR_I16)
        asm_op(&g->as, (type == IR_I8 ? OP_MOVSX_BYTE : OP_MOVSX_HALF) | WIDE, reg, from);
    else if (type == IR_I32 && !is_unsigned)
        asm_op(&g->as, OP_MOVSXD, reg, from);
    else
        x64_load(g, type, reg, from);
}

/* A number fits if narrowing and extending it gives it back. */
static void check_integer(struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_type from = type_of(g, instruction->a), to = instruction->type;
    bool from_unsigned = instruction->flags & IR_UNSIGNED;
    bool to_unsigned = instruction->flags & IR_TO_UNSIGNED;
    extend(g, from, from_unsigned, RAX, gen_operand(g, instruction->a, RAX));
    gen_hold(g, RAX, IR_I64);
    if (from_unsigned != (to == IR_I64 && to_unsigned)) {
        asm_op(&g->as, OP_TEST | WIDE, RAX, in_register(RAX));
        x64_throw_if(g, CC_S, IR_THROW_OVERFLOW);
    }
    if (to != IR_I64) {
        extend(g, to, to_unsigned, R11, in_register(RAX));
        asm_alu(&g->as, ALU_CMP, WIDE, RAX, in_register(R11));
        x64_throw_if(g, CC_NE, IR_THROW_OVERFLOW);
    }
}

static void integer_to_integer(struct generator *g, const struct ir_instruction *instruction)
{
    if (instruction->flags & IR_CHECKED)
        check_integer(g, instruction);
    machine_reg work = gen_work_register(g, instruction->result);
    struct operand from = gen_operand(g, instruction->a, RAX);
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    if (instruction->type != IR_I64)
        x64_load(g, instruction->type, work, from);
    else if (!is_unsigned || work == RAX || !is_register(from, work)) /* or it has its zeros */
        extend(g, type_of(g, instruction->a), is_unsigned, work, from);
    gen_set_result(g, instruction->result, work);
}

static void integer_to_float(struct generator *g, const struct ir_instruction *instruction)
{
    struct assembler *as = &g->as;
    machine_reg work = gen_work_register(g, instruction->result);
    unsigned precision = precision_of(instruction->type);
    unsigned width = width_of(type_of(g, instruction->a));
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    machine_reg from = gen_in_register(g, instruction->a, RAX);
    x64_load_bits(g, instruction->type, work, 0); /* or it would wait for the old contents */
    asm_op(as, OP_INT_TO_FLOAT | precision | (is_unsigned ? WIDE : width), work, in_register(from));
    if (is_unsigned && width) {
        /* With the top bit set, convert half, keeping the lowest bit for rounding, and double it.
         */
        uint32_t done = asm_label(as);
        asm_op(as, OP_TEST | WIDE, from, in_register(from));
        asm_jump(as, CC_NS, done);
        x64_load(g, IR_I64, R11, in_register(from));
        x64_load(g, IR_I32, RAX, in_register(from));
        asm_shift(as, SHIFT_SHR, WIDE, R11, 1);
        asm_alu_number(as, ALU_AND, 0, in_register(RAX), 1);
        asm_alu(as, ALU_OR, WIDE, RAX, in_register(R11));
        asm_op(as, OP_INT_TO_FLOAT | precision | WIDE, work, in_register(RAX));
        asm_op(as, OP_FLOAT_ADD | precision, work, in_register(work));
        asm_place(as, done);
    }
    gen_set_result(g, instruction->result, work);
}

/* Applies `opcode` to the first scratch float and a number, which stays in the second. */
static void with_double(struct generator *g, unsigned opcode, double number)
{
    x64_load_bits(g, IR_F64, second_float_scratch(g), bits_of_double(number));
    asm_op(&g->as, opcode, float_scratch(g), in_register(second_float_scratch(g)));
}

static void check_float(struct generator *g, struct float_limits limits)
{
    with_double(g, OP_UCOMIS | HALF, limits.too_low);
    x64_throw_if(g, CC_BE, IR_THROW_OVERFLOW); /* NaN too */
    with_double(g, OP_UCOMIS | HALF, limits.too_high);
    x64_throw_if(g, CC_AE, IR_THROW_OVERFLOW);
}

static void truncate_to_rax(struct generator *g, unsigned width)
{
    asm_op(&g->as, OP_FLOAT_TO_INT | DOUBLE | width, RAX, in_register(float_scratch(g)));
}

/* The processor gives the least integer for all that does not fit. */
static void saturate_signed(struct generator *g, unsigned width)
{
    struct assembler *as = &g->as;
    uint32_t done = asm_label(as), not_a_number = asm_label(as);
    truncate_to_rax(g, width);
    asm_alu_number(as, ALU_CMP, width, in_register(RAX), 1);
    asm_jump(as, CC_NO, done);
    with_double(g, OP_UCOMIS | HALF, 0);
    asm_jump(as, CC_P, not_a_number);
    asm_jump(as, CC_B, done);
    asm_op(as, OP_UNARY | width, UNARY_NOT, in_register(RAX));
    asm_jump(as, CC_ALWAYS, done);
    asm_place(as, not_a_number);
    asm_load_number(as, RAX, 0);
    asm_place(as, done);
}

static void saturate_unsigned(struct generator *g, unsigned width)
{
    struct assembler *as = &g->as;
    with_double(g, OP_FLOAT_MAX | DOUBLE, 0); /* which also replaces NaN */
    if (!width) {
        with_double(g, OP_FLOAT_MIN | DOUBLE, UINT32_MAX);
        truncate_to_rax(g, WIDE);
        return;
    }
    uint32_t done = asm_label(as);
    truncate_to_rax(g, WIDE);
    asm_op(as, OP_TEST | WIDE, RAX, in_register(RAX));
    asm_jump(as, CC_NS, done);
    /* From 2^63 on: convert the excess, and give all ones if that does not fit either. */
    x64_load(g, IR_I64, R11, in_register(RAX));
    with_double(g, OP_FLOAT_SUB | DOUBLE, 0x1p63);
    truncate_to_rax(g, WIDE);
    asm_alu(as, ALU_OR, WIDE, R11, in_register(RAX));
    asm_shift(as, SHIFT_SAR, WIDE, RAX, 63);
    asm_alu(as, ALU_OR, WIDE, RAX, in_register(R11));
    asm_place(as, done);
}

static void resize_float(struct generator *g, enum ir_type type, machine_reg reg, ir_value value)
{
    gen_load_value(g, reg, value);
    if (type != type_of(g, value))
        asm_op(&g->as, OP_FLOAT_RESIZE | precision_of(type_of(g, value)), reg, in_register(reg));
}

static void float_to_integer(struct generator *g, const struct ir_instruction *instruction)
{
    unsigned width = width_of(instruction->type);
    bool is_unsigned = instruction->flags & IR_TO_UNSIGNED;
    resize_float(g, IR_F64, float_scratch(g), instruction->a);
    if (instruction->flags & IR_CHECKED)
        check_float(g, gen_float_limits(instruction));
    if (is_unsigned)
        saturate_unsigned(g, width);
    else
        saturate_signed(g, width);
    gen_set_result(g, instruction->result, RAX);
}

void x64_convert(struct generator *g, const struct ir_instruction *instruction)
{
    bool from_float = ir_is_float(type_of(g, instruction->a));
    bool to_float = ir_is_float(instruction->type);
    machine_reg work = gen_work_register(g, instruction->result);
    if (instruction->op == IR_BITCAST) {
        machine_reg from = gen_in_register(g, instruction->a, from_float ? float_scratch(g) : RAX);
        unsigned opcode = to_float ? OP_BITS_TO_FLOAT : OP_FLOAT_TO_BITS;
        asm_op(&g->as, opcode | width_of(instruction->type), to_float ? work : from,
               in_register(to_float ? from : work));
        gen_set_result(g, instruction->result, work);
    } else if (from_float && to_float) {
        resize_float(g, instruction->type, work, instruction->a);
        gen_set_result(g, instruction->result, work);
    } else if (from_float) {
        float_to_integer(g, instruction);
    } else if (to_float) {
        integer_to_float(g, instruction);
    } else {
        integer_to_integer(g, instruction);
    }
}
