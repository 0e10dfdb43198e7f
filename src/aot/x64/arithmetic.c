/* Arithmetic and comparisons, but for integer division. */
#include "aot/x64/generator.h"

static bool is_commutative(enum ir_op op)
{
    return op == IR_ADD || op == IR_MUL || op == IR_AND || op == IR_OR || op == IR_XOR;
}

/* Loads `a` into a register that may be overwritten and does not hold `b`. */
static enum reg load_first(struct x64 *x, ir_value result, ir_value a, ir_value b)
{
    enum reg work = x64_work_register(x, result);
    if (work == reg_of(x, b) && a != b)
        work = work < XMM0 ? RAX : XMM15;
    x64_load_value(x, work, a);
    return work;
}

static void check_overflow(struct x64 *x, const struct ir_instruction *instruction)
{
    if (instruction->flags & IR_CHECKED)
        x64_throw_if(x, instruction->flags & IR_UNSIGNED ? CC_B : CC_O, IR_THROW_OVERFLOW);
}

static void multiply_unsigned_checked(struct x64 *x, const struct ir_instruction *instruction)
{
    struct operand factor = x64_operand(x, instruction->b, R11);
    x64_load_value(x, RAX, instruction->a);
    asm_op(&x->as, OP_UNARY | width_of(instruction->type), UNARY_MUL, factor);
    check_overflow(x, instruction);
    x64_set_result(x, instruction->result, RAX);
}

/* lea adds into a third register. */
static bool add_by_address(struct x64 *x, const struct ir_instruction *instruction, ir_value a,
                           ir_value b)
{
    enum reg work = x64_work_register(x, instruction->result);
    struct operand sum = in_memory(reg_of(x, a), 0);
    if (instruction->op != IR_ADD || instruction->flags & IR_CHECKED || sum.base == NO_REG ||
        sum.base == work)
        return false;
    if (x64_is_immediate(x, b))
        sum.offset = ir_bits(x->function, b);
    else if ((sum.index = reg_of(x, b)) == NO_REG)
        return false;
    asm_op(&x->as, (OP_LEA & ~WIDE) | width_of(instruction->type), work, sum);
    x64_set_result(x, instruction->result, work);
    return true;
}

static void integer_binary(struct x64 *x, const struct ir_instruction *instruction)
{
    static const uint8_t ALUS[] = {[IR_ADD] = ALU_ADD,
                                   [IR_SUB] = ALU_SUB,
                                   [IR_AND] = ALU_AND,
                                   [IR_OR] = ALU_OR,
                                   [IR_XOR] = ALU_XOR};
    struct assembler *as = &x->as;
    enum ir_op op = instruction->op;
    unsigned width = width_of(instruction->type);
    ir_value a = instruction->a, b = instruction->b, result = instruction->result;
    if (is_commutative(op) &&
        (x64_is_immediate(x, a) || reg_of(x, b) == x64_work_register(x, result))) {
        a = instruction->b;
        b = instruction->a;
    }
    if (add_by_address(x, instruction, a, b))
        return;
    enum reg work = x64_work_register(x, result);
    int32_t number = (int32_t)ir_bits(x->function, b);
    if (op == IR_MUL && x64_is_immediate(x, b)) {
        asm_multiply_number(as, width, work, x64_operand(x, a, RAX), number);
    } else {
        work = load_first(x, result, a, b);
        if (x64_is_immediate(x, b))
            asm_alu_number(as, ALUS[op], width, in_register(work), number);
        else if (op == IR_MUL)
            asm_op(as, OP_IMUL | width, work, x64_operand(x, b, R11));
        else
            asm_alu(as, ALUS[op], width, work, x64_operand(x, b, R11));
    }
    x64_hold(x, work, instruction->type);
    check_overflow(x, instruction);
    x64_set_result(x, result, work);
}

static void shift(struct x64 *x, const struct ir_instruction *instruction)
{
    enum shift kind = instruction->op == IR_SHL           ? SHIFT_SHL
                      : instruction->op == IR_ROTATE_LEFT ? SHIFT_ROL
                      : instruction->flags & IR_UNSIGNED  ? SHIFT_SHR
                                                          : SHIFT_SAR;
    unsigned width = width_of(instruction->type);
    ir_value count = instruction->b;
    enum reg work = x64_work_register(x, instruction->result);
    if (ir_is_constant(x->function, count)) {
        x64_load_value(x, work, instruction->a);
        asm_shift(&x->as, kind, width, work, (uint8_t)ir_bits(x->function, count));
    } else {
        if (work == RCX || work == reg_of(x, count))
            work = RAX;
        x64_load_value(x, work, instruction->a);
        x64_load_value(x, RCX, count);
        asm_op(&x->as, OP_SHIFT_BY_CL | width, kind, in_register(work));
    }
    x64_set_result(x, instruction->result, work);
}

static void floating(struct x64 *x, const struct ir_instruction *instruction)
{
    static const unsigned OPCODES[] = {[IR_ADD] = OP_FLOAT_ADD,
                                       [IR_SUB] = OP_FLOAT_SUB,
                                       [IR_MUL] = OP_FLOAT_MUL,
                                       [IR_DIV] = OP_FLOAT_DIV};
    enum ir_type type = instruction->type;
    enum ir_op op = instruction->op;
    enum reg work = load_first(x, instruction->result, instruction->a, instruction->b);
    if (op == IR_SQRT) {
        asm_op(&x->as, OP_SQRT | precision_of(type), work, in_register(work));
    } else if (op == IR_NEG || op == IR_ABS) {
        int64_t sign = type == IR_F32 ? INT32_MIN : INT64_MIN;
        x64_load_bits(x, type, XMM14, op == IR_NEG ? sign : ~sign);
        asm_op(&x->as, op == IR_NEG ? OP_XORPS : OP_ANDPS, work, in_register(XMM14));
    } else {
        asm_op(&x->as, OPCODES[op] | precision_of(type), work,
               x64_operand(x, instruction->b, XMM14));
    }
    x64_set_result(x, instruction->result, work);
}

void x64_arithmetic(struct x64 *x, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (ir_is_float(instruction->type)) {
        floating(x, instruction);
    } else if (op == IR_NEG || op == IR_NOT) {
        enum reg work = load_first(x, instruction->result, instruction->a, 0);
        asm_op(&x->as, OP_UNARY | width_of(instruction->type), op == IR_NEG ? UNARY_NEG : UNARY_NOT,
               in_register(work));
        x64_set_result(x, instruction->result, work);
    } else if (op >= IR_SHL) {
        shift(x, instruction);
    } else if (op == IR_MUL && instruction->flags & IR_CHECKED &&
               instruction->flags & IR_UNSIGNED) {
        multiply_unsigned_checked(x, instruction);
    } else {
        integer_binary(x, instruction);
    }
}

/* NaN sets the carry and zero flags, so "above" is false for it and "below" true. */
static enum cc compare_floats(struct x64 *x, enum ir_condition condition, ir_value a, ir_value b)
{
    static const uint8_t CODES[] = {[IR_EQ] = CC_E,  [IR_NE] = CC_NE,   [IR_GT] = CC_A,
                                    [IR_GE] = CC_AE, [IR_LT_UN] = CC_B, [IR_LE_UN] = CC_BE};
    if (condition == IR_LT || condition == IR_LE || condition >= IR_GT_UN)
        return compare_floats(x, ir_swapped(condition), b, a);
    enum reg left = x64_in_register(x, a, XMM15);
    asm_op(&x->as, OP_UCOMIS | (type_of(x, a) == IR_F64 ? HALF : 0), left,
           x64_operand(x, b, XMM14));
    return CODES[condition];
}

enum cc x64_compare(struct x64 *x, enum ir_condition condition, ir_value a, ir_value b)
{
    static const uint8_t CODES[] = {CC_E,  CC_NE, CC_L,  CC_LE, CC_G,
                                    CC_GE, CC_B,  CC_BE, CC_A,  CC_AE};
    if (ir_is_float(type_of(x, a)))
        return compare_floats(x, condition, a, b);
    if (x64_is_immediate(x, a) && !x64_is_immediate(x, b))
        return x64_compare(x, ir_swapped(condition), b, a);
    unsigned width = width_of(type_of(x, a));
    if (!x64_is_immediate(x, b)) {
        enum reg left = x64_in_register(x, a, RAX);
        asm_alu(&x->as, ALU_CMP, width, left, x64_operand(x, b, R11));
        return CODES[condition];
    }
    struct operand left = x64_operand(x, a, RAX);
    if (left.kind == IN_REGISTER && !ir_bits(x->function, b))
        asm_op(&x->as, OP_TEST | width, left.base, left);
    else
        asm_alu_number(&x->as, ALU_CMP, width, left, ir_bits(x->function, b));
    return CODES[condition];
}

void x64_compare_to_value(struct x64 *x, const struct ir_instruction *instruction)
{
    struct assembler *as = &x->as;
    enum cc cc = x64_compare(x, instruction->condition, instruction->a, instruction->b);
    x64_hold(x, RAX, IR_I32);
    asm_op(as, OP_SET | cc, 0, in_register(RAX));
    if (ir_is_float(type_of(x, instruction->a)) && instruction->condition <= IR_NE) {
        asm_op(as, OP_SET | (cc == CC_E ? CC_NP : CC_P), 0, in_register(R11));
        asm_alu(as, cc == CC_E ? ALU_AND : ALU_OR, 0, RAX, in_register(R11));
    }
    enum reg work = x64_work_register(x, instruction->result);
    x64_load(x, IR_U8, work, in_register(RAX));
    x64_set_result(x, instruction->result, work);
}
