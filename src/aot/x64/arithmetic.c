/* Arithmetic and comparisons, but for integer division. */
#include "aot/x64/emitter.h"

/* Loads `a` into a register that may be overwritten and does not hold `b`. */
static machine_reg load_first(struct generator *g, ir_value result, ir_value a, ir_value b)
{
    machine_reg work = gen_work_register(g, result);
    if (work == reg_of(g, b) && a != b)
        work = scratch_for(g, type_of(g, result));
    gen_load_value(g, work, a);
    return work;
}

static void check_overflow(struct generator *g, const struct ir_instruction *instruction)
{
    if (instruction->flags & IR_CHECKED)
        x64_throw_if(g, instruction->flags & IR_UNSIGNED ? CC_B : CC_O, IR_THROW_OVERFLOW);
}

static void multiply_unsigned_checked(struct generator *g, const struct ir_instruction *instruction)
{
    struct operand factor = gen_operand(g, instruction->b, R11);
    gen_load_value(g, RAX, instruction->a);
    asm_op(&g->as, OP_UNARY | width_of(instruction->type), UNARY_MUL, factor);
    check_overflow(g, instruction);
    gen_set_result(g, instruction->result, RAX);
}

/* lea adds into a third register. */
static bool add_by_address(struct generator *g, const struct ir_instruction *instruction,
                           ir_value a, ir_value b)
{
    machine_reg work = gen_work_register(g, instruction->result);
    struct operand sum = in_memory(reg_of(g, a), 0);
    if (instruction->op != IR_ADD || instruction->flags & IR_CHECKED || sum.base == NO_REG ||
        sum.base == work)
        return false;
    if (x64_is_immediate(g, b))
        sum.offset = ir_bits(g->function, b);
    else if ((sum.index = reg_of(g, b)) == NO_REG)
        return false;
    asm_op(&g->as, (OP_LEA & ~WIDE) | width_of(instruction->type), work, sum);
    gen_set_result(g, instruction->result, work);
    return true;
}

static void integer_binary(struct generator *g, const struct ir_instruction *instruction)
{
    static const uint8_t ALUS[] = {[IR_ADD] = ALU_ADD,
                                   [IR_SUB] = ALU_SUB,
                                   [IR_AND] = ALU_AND,
                                   [IR_OR] = ALU_OR,
                                   [IR_XOR] = ALU_XOR};
    struct assembler *as = &g->as;
    enum ir_op op = instruction->op;
    unsigned width = width_of(instruction->type);
    ir_value a = instruction->a, b = instruction->b, result = instruction->result;
    if (ir_op_is(op, IR_COMMUTES) &&
        (x64_is_immediate(g, a) || reg_of(g, b) == gen_work_register(g, result))) {
        a = instruction->b;
        b = instruction->a;
    }
    if (add_by_address(g, instruction, a, b))
        return;
    machine_reg work = gen_work_register(g, result);
    int32_t number = (int32_t)ir_bits(g->function, b);
    bool multiplies_by_number = op == IR_MUL && x64_is_immediate(g, b);
    if (multiplies_by_number && !(instruction->flags & IR_CHECKED) &&
        (number == 3 || number == 5 || number == 9)) {
        machine_reg reg = gen_in_register(g, a, RAX);
        asm_op(as, (OP_LEA & ~WIDE) | width, work,
               (struct operand){IN_MEMORY, reg, reg, number - 1});
    } else if (multiplies_by_number) {
        asm_multiply_number(as, width, work, gen_operand(g, a, RAX), number);
    } else {
        work = load_first(g, result, a, b);
        if (x64_is_immediate(g, b))
            asm_alu_number(as, ALUS[op], width, in_register(work), number);
        else if (op == IR_MUL)
            asm_op(as, OP_IMUL | width, work, gen_operand(g, b, R11));
        else
            asm_alu(as, ALUS[op], width, work, gen_operand(g, b, R11));
    }
    gen_hold(g, work, instruction->type);
    check_overflow(g, instruction);
    gen_set_result(g, result, work);
}

static void shift(struct generator *g, const struct ir_instruction *instruction)
{
    enum shift kind = instruction->op == IR_SHL           ? SHIFT_SHL
                      : instruction->op == IR_ROTATE_LEFT ? SHIFT_ROL
                      : instruction->flags & IR_UNSIGNED  ? SHIFT_SHR
                                                          : SHIFT_SAR;
    unsigned width = width_of(instruction->type);
    ir_value count = instruction->b;
    machine_reg work = gen_work_register(g, instruction->result);
    if (ir_is_constant(g->function, count)) {
        gen_load_value(g, work, instruction->a);
        asm_shift(&g->as, kind, width, work, (uint8_t)ir_bits(g->function, count));
    } else {
        if (work == RCX || work == reg_of(g, count))
            work = RAX;
        gen_load_value(g, work, instruction->a);
        gen_load_value(g, RCX, count);
        asm_op(&g->as, OP_SHIFT_BY_CL | width, kind, in_register(work));
    }
    gen_set_result(g, instruction->result, work);
}

static struct operand float_operand(struct generator *g, ir_value value)
{
    return ir_is_constant(g->function, value) && ir_bits(g->function, value)
               ? asm_constant(&g->as, ir_bits(g->function, value))
               : gen_operand(g, value, second_float_scratch(g));
}

static void floating(struct generator *g, const struct ir_instruction *instruction)
{
    static const unsigned OPCODES[] = {[IR_ADD] = OP_FLOAT_ADD,
                                       [IR_SUB] = OP_FLOAT_SUB,
                                       [IR_MUL] = OP_FLOAT_MUL,
                                       [IR_DIV] = OP_FLOAT_DIV};
    enum ir_type type = instruction->type;
    enum ir_op op = instruction->op;
    machine_reg work = load_first(g, instruction->result, instruction->a, instruction->b);
    if (op == IR_SQRT) {
        asm_op(&g->as, OP_SQRT | precision_of(type), work, in_register(work));
    } else if (op == IR_NEG || op == IR_ABS) {
        int64_t sign = type == IR_F32 ? INT32_MIN : INT64_MIN;
        x64_load_bits(g, type, second_float_scratch(g), op == IR_NEG ? sign : ~sign);
        asm_op(&g->as, op == IR_NEG ? OP_XORPS : OP_ANDPS, work,
               in_register(second_float_scratch(g)));
    } else {
        asm_op(&g->as, OPCODES[op] | precision_of(type), work, float_operand(g, instruction->b));
    }
    gen_set_result(g, instruction->result, work);
}

/* For zero, a scan leaves its target as it was. The others would wait for the old contents. */
static void count_bits(struct generator *g, const struct ir_instruction *instruction)
{
    struct assembler *as = &g->as;
    unsigned width = width_of(instruction->type), bits = width ? 64 : 32;
    struct operand from = gen_operand(g, instruction->a, R11);
    machine_reg work = gen_work_register(g, instruction->result);
    work = is_register(from, work) ? RAX : work;
    gen_hold(g, work, instruction->type);
    if (instruction->op == IR_COUNT_ONES) {
        asm_load_number(as, work, 0);
        asm_op(as, OP_POPCNT | width, work, from);
    } else if (instruction->op == IR_TRAILING_ZEROS) {
        asm_load_number(as, work, bits);
        asm_op(as, OP_TZCNT | width, work, from);
    } else {
        asm_load_number(as, work, 2 * bits - 1);
        asm_op(as, OP_BSR | width, work, from);
        asm_alu_number(as, ALU_XOR, 0, in_register(work), (int32_t)bits - 1);
    }
    gen_set_result(g, instruction->result, work);
}

static void unary(struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    unsigned width = width_of(instruction->type);
    machine_reg work = load_first(g, instruction->result, instruction->a, 0);
    if (op == IR_SWAP_BYTES)
        asm_plain(&g->as, OP_BSWAP | width, work);
    else
        asm_op(&g->as, OP_UNARY | width, op == IR_NEG ? UNARY_NEG : UNARY_NOT, in_register(work));
    gen_set_result(g, instruction->result, work);
}

void x64_arithmetic(struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (ir_is_float(instruction->type)) {
        floating(g, instruction);
    } else if (op == IR_NEG || op == IR_NOT || op == IR_SWAP_BYTES) {
        unary(g, instruction);
    } else if (op == IR_COUNT_ONES || op == IR_LEADING_ZEROS || op == IR_TRAILING_ZEROS) {
        count_bits(g, instruction);
    } else if (op == IR_SHL || op == IR_SHR || op == IR_ROTATE_LEFT) {
        shift(g, instruction);
    } else if (op == IR_MUL && instruction->flags & IR_CHECKED &&
               instruction->flags & IR_UNSIGNED) {
        multiply_unsigned_checked(g, instruction);
    } else {
        integer_binary(g, instruction);
    }
}

/* NaN sets the carry and zero flags, so "above" is false for it and "below" true. */
static enum cc compare_floats(struct generator *g, enum ir_condition condition, ir_value a,
                              ir_value b)
{
    static const uint8_t CODES[] = {[IR_EQ] = CC_E,  [IR_NE] = CC_NE,   [IR_GT] = CC_A,
                                    [IR_GE] = CC_AE, [IR_LT_UN] = CC_B, [IR_LE_UN] = CC_BE};
    if (condition == IR_LT || condition == IR_LE || condition >= IR_GT_UN)
        return compare_floats(g, ir_swapped(condition), b, a);
    machine_reg left = gen_in_register(g, a, float_scratch(g));
    asm_op(&g->as, OP_UCOMIS | (type_of(g, a) == IR_F64 ? HALF : 0), left, float_operand(g, b));
    return CODES[condition];
}

enum cc x64_compare(struct generator *g, enum ir_condition condition, ir_value a, ir_value b)
{
    static const uint8_t CODES[] = {CC_E,  CC_NE, CC_L,  CC_LE, CC_G,
                                    CC_GE, CC_B,  CC_BE, CC_A,  CC_AE};
    if (ir_is_float(type_of(g, a)))
        return compare_floats(g, condition, a, b);
    if (x64_is_immediate(g, a) && !x64_is_immediate(g, b))
        return x64_compare(g, ir_swapped(condition), b, a);
    unsigned width = width_of(type_of(g, a));
    if (!x64_is_immediate(g, b)) {
        machine_reg left = gen_in_register(g, a, RAX);
        asm_alu(&g->as, ALU_CMP, width, left, gen_operand(g, b, R11));
        return CODES[condition];
    }
    struct operand left = gen_operand(g, a, RAX);
    if (left.kind == IN_REGISTER && !ir_bits(g->function, b))
        asm_op(&g->as, OP_TEST | width, left.base, left);
    else
        asm_alu_number(&g->as, ALU_CMP, width, left, ir_bits(g->function, b));
    return CODES[condition];
}

void x64_compare_to_value(struct generator *g, const struct ir_instruction *instruction)
{
    struct assembler *as = &g->as;
    enum cc cc = x64_compare(g, instruction->condition, instruction->a, instruction->b);
    gen_hold(g, RAX, IR_I32);
    asm_op(as, OP_SET | cc, 0, in_register(RAX));
    if (ir_is_float(type_of(g, instruction->a)) && ir_tests_equality(instruction->condition)) {
        asm_op(as, OP_SET | (cc == CC_E ? CC_NP : CC_P), 0, in_register(R11));
        asm_alu(as, cc == CC_E ? ALU_AND : ALU_OR, 0, RAX, in_register(R11));
    }
    machine_reg work = gen_work_register(g, instruction->result);
    x64_load(g, IR_U8, work, in_register(RAX));
    gen_set_result(g, instruction->result, work);
}

void x64_select(struct generator *g, const struct ir_instruction *select)
{
    enum cc cc = x64_compare(g, select->condition, select->a, select->b);
    machine_reg work = gen_work_register(g, select->result);
    bool is_negated = work == reg_of(g, select->if_true);
    gen_load_value(g, work, is_negated ? select->if_true : select->if_false);
    asm_op(&g->as, OP_CMOV | (cc ^ is_negated) | width_of(select->type), work,
           gen_operand(g, is_negated ? select->if_false : select->if_true, R11));
    gen_set_result(g, select->result, work);
}
