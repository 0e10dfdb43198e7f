/* Conversions between number types. */
#include "aot/x64/generator.h"

/* Extends the low bits of `from` that `type` covers to all 64. */
static void extend(struct x64 *x, enum ir_type type, bool is_unsigned, enum reg reg,
                   struct operand from)
{
    if (type == IR_I8 || type == IR_I16)
        asm_op(&x->as, (type == IR_I8 ? OP_MOVSX_BYTE : OP_MOVSX_HALF) | WIDE, reg, from);
    else if (type == IR_I32 && !is_unsigned)
        asm_op(&x->as, OP_MOVSXD, reg, from);
    else
        x64_load(x, type, reg, from);
}

/* A number fits if narrowing and extending it gives it back. */
static void check_integer(struct x64 *x, const struct ir_instruction *instruction)
{
    enum ir_type from = type_of(x, instruction->a), to = instruction->type;
    bool from_unsigned = instruction->flags & IR_UNSIGNED;
    bool to_unsigned = instruction->flags & IR_TO_UNSIGNED;
    extend(x, from, from_unsigned, RAX, x64_operand(x, instruction->a, RAX));
    x64_hold(x, RAX, IR_I64);
    if (from_unsigned != (to == IR_I64 && to_unsigned)) {
        asm_op(&x->as, OP_TEST | WIDE, RAX, in_register(RAX));
        x64_throw_if(x, CC_S, IR_THROW_OVERFLOW);
    }
    if (to != IR_I64) {
        extend(x, to, to_unsigned, R11, in_register(RAX));
        asm_alu(&x->as, ALU_CMP, WIDE, RAX, in_register(R11));
        x64_throw_if(x, CC_NE, IR_THROW_OVERFLOW);
    }
}

static void integer_to_integer(struct x64 *x, const struct ir_instruction *instruction)
{
    if (instruction->flags & IR_CHECKED)
        check_integer(x, instruction);
    enum reg work = x64_work_register(x, instruction->result);
    struct operand from = x64_operand(x, instruction->a, RAX);
    if (instruction->type == IR_I64)
        extend(x, type_of(x, instruction->a), instruction->flags & IR_UNSIGNED, work, from);
    else
        x64_load(x, instruction->type, work, from);
    x64_set_result(x, instruction->result, work);
}

static void integer_to_float(struct x64 *x, const struct ir_instruction *instruction)
{
    struct assembler *as = &x->as;
    enum reg work = x64_work_register(x, instruction->result);
    unsigned precision = precision_of(instruction->type);
    unsigned width = width_of(type_of(x, instruction->a));
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    enum reg from = x64_in_register(x, instruction->a, RAX);
    x64_load_bits(x, instruction->type, work, 0); /* or it would wait for the old contents */
    asm_op(as, OP_INT_TO_FLOAT | precision | (is_unsigned ? WIDE : width), work, in_register(from));
    if (is_unsigned && width) {
        /* With the top bit set, convert half, keeping the lowest bit for rounding, and double it.
         */
        uint32_t done = asm_label(as);
        asm_op(as, OP_TEST | WIDE, from, in_register(from));
        asm_jump(as, CC_NS, done);
        x64_load(x, IR_I64, R11, in_register(from));
        x64_load(x, IR_I32, RAX, in_register(from));
        asm_shift(as, SHIFT_SHR, WIDE, R11, 1);
        asm_alu_number(as, ALU_AND, 0, in_register(RAX), 1);
        asm_alu(as, ALU_OR, WIDE, RAX, in_register(R11));
        asm_op(as, OP_INT_TO_FLOAT | precision | WIDE, work, in_register(RAX));
        asm_op(as, OP_FLOAT_ADD | precision, work, in_register(work));
        asm_place(as, done);
    }
    x64_set_result(x, instruction->result, work);
}

/* Applies `opcode` to xmm15 and a number, which stays in xmm14. */
static void with_double(struct x64 *x, unsigned opcode, double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    x64_load_bits(x, IR_F64, XMM14, bits);
    asm_op(&x->as, opcode, XMM15, in_register(XMM14));
}

static void check_float(struct x64 *x, bool is_wide, bool is_unsigned)
{
    double too_high = (is_wide ? 0x1p63 : 0x1p31) * (is_unsigned ? 2 : 1);
    double too_low = is_unsigned ? -1 : is_wide ? -0x1.0000000000001p63 : -0x1p31 - 1;
    with_double(x, OP_UCOMIS | HALF, too_low);
    x64_throw_if(x, CC_BE, IR_THROW_OVERFLOW); /* NaN too */
    with_double(x, OP_UCOMIS | HALF, too_high);
    x64_throw_if(x, CC_AE, IR_THROW_OVERFLOW);
}

static void truncate_to_rax(struct x64 *x, unsigned width)
{
    asm_op(&x->as, OP_FLOAT_TO_INT | DOUBLE | width, RAX, in_register(XMM15));
}

/* The processor gives the least integer for all that does not fit. */
static void saturate_signed(struct x64 *x, unsigned width)
{
    struct assembler *as = &x->as;
    uint32_t done = asm_label(as), not_a_number = asm_label(as);
    truncate_to_rax(x, width);
    asm_alu_number(as, ALU_CMP, width, in_register(RAX), 1);
    asm_jump(as, CC_NO, done);
    with_double(x, OP_UCOMIS | HALF, 0);
    asm_jump(as, CC_P, not_a_number);
    asm_jump(as, CC_B, done);
    asm_op(as, OP_UNARY | width, UNARY_NOT, in_register(RAX));
    asm_jump(as, CC_ALWAYS, done);
    asm_place(as, not_a_number);
    asm_load_number(as, RAX, 0);
    asm_place(as, done);
}

static void saturate_unsigned(struct x64 *x, unsigned width)
{
    struct assembler *as = &x->as;
    with_double(x, OP_FLOAT_MAX | DOUBLE, 0); /* which also replaces NaN */
    if (!width) {
        with_double(x, OP_FLOAT_MIN | DOUBLE, UINT32_MAX);
        truncate_to_rax(x, WIDE);
        return;
    }
    uint32_t done = asm_label(as);
    truncate_to_rax(x, WIDE);
    asm_op(as, OP_TEST | WIDE, RAX, in_register(RAX));
    asm_jump(as, CC_NS, done);
    /* From 2^63 on: convert the excess, and give all ones if that does not fit either. */
    x64_load(x, IR_I64, R11, in_register(RAX));
    with_double(x, OP_FLOAT_SUB | DOUBLE, 0x1p63);
    truncate_to_rax(x, WIDE);
    asm_alu(as, ALU_OR, WIDE, R11, in_register(RAX));
    asm_shift(as, SHIFT_SAR, WIDE, RAX, 63);
    asm_alu(as, ALU_OR, WIDE, RAX, in_register(R11));
    asm_place(as, done);
}

static void resize_float(struct x64 *x, enum ir_type type, enum reg reg, ir_value value)
{
    x64_load_value(x, reg, value);
    if (type != type_of(x, value))
        asm_op(&x->as, OP_FLOAT_RESIZE | precision_of(type_of(x, value)), reg, in_register(reg));
}

static void float_to_integer(struct x64 *x, const struct ir_instruction *instruction)
{
    unsigned width = width_of(instruction->type);
    bool is_unsigned = instruction->flags & IR_TO_UNSIGNED;
    resize_float(x, IR_F64, XMM15, instruction->a);
    if (instruction->flags & IR_CHECKED)
        check_float(x, width, is_unsigned);
    if (is_unsigned)
        saturate_unsigned(x, width);
    else
        saturate_signed(x, width);
    x64_set_result(x, instruction->result, RAX);
}

void x64_convert(struct x64 *x, const struct ir_instruction *instruction)
{
    bool from_float = ir_is_float(type_of(x, instruction->a));
    bool to_float = ir_is_float(instruction->type);
    enum reg work = x64_work_register(x, instruction->result);
    if (instruction->op == IR_BITCAST) {
        enum reg from = x64_in_register(x, instruction->a, from_float ? XMM15 : RAX);
        unsigned opcode = to_float ? OP_BITS_TO_FLOAT : OP_FLOAT_TO_BITS;
        asm_op(&x->as, opcode | width_of(instruction->type), to_float ? work : from,
               in_register(to_float ? from : work));
        x64_set_result(x, instruction->result, work);
    } else if (from_float && to_float) {
        resize_float(x, instruction->type, work, instruction->a);
        x64_set_result(x, instruction->result, work);
    } else if (from_float) {
        float_to_integer(x, instruction);
    } else if (to_float) {
        integer_to_float(x, instruction);
    } else {
        integer_to_integer(x, instruction);
    }
}
