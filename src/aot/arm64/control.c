/* Comparisons, branches and calls. */
#include "aot/arm64/emitter.h"

void arm64_throw_if(struct generator *g, enum cc cc, enum ir_helper helper)
{
    a64_jump(&g->as, OP_B_IF | cc, gen_throw_label(g, helper));
}

static void compare_with_number(struct generator *g, uint32_t width, machine_reg reg,
                                int64_t number)
{
    if (a64_add_number(&g->as, OP_SUB | SETS_FLAGS | width, ZR, reg, number))
        return;
    a64_load_number(&g->as, width, X12, number);
    a64_op(&g->as, OP_SUB | SETS_FLAGS | width, ZR, reg, X12);
}

enum cc arm64_compare(struct generator *g, enum ir_condition condition, ir_value a, ir_value b)
{
    static const uint8_t FLOATS[] = {CC_EQ, CC_NE, CC_MI, CC_LS, CC_GT,
                                     CC_GE, CC_LT, CC_LE, CC_HI, CC_HS};
    static const uint8_t INTEGERS[] = {CC_EQ, CC_NE, CC_LT, CC_LE, CC_GT,
                                       CC_GE, CC_LO, CC_LS, CC_HI, CC_HS};
    enum ir_type type = type_of(g, a);
    if (ir_is_constant(g->function, a) && !ir_is_constant(g->function, b))
        return arm64_compare(g, ir_swapped(condition), b, a);
    machine_reg left = gen_in_register(g, a, scratch_for(g, type));
    if (ir_is_float(type)) {
        a64_op(&g->as, OP_FCMP | precision_of(type), 0, left,
               gen_in_register(g, b, second_float_scratch(g)));
        return FLOATS[condition];
    }
    if (ir_is_constant(g->function, b))
        compare_with_number(g, width_of(type), left, ir_bits(g->function, b));
    else
        a64_op(&g->as, OP_SUB | SETS_FLAGS | width_of(type), ZR, left, gen_in_register(g, b, X17));
    return INTEGERS[condition];
}

/* Gives the jump that is taken if the branch's condition holds, or with `is_negated` if not. */
static uint32_t test(struct generator *g, const struct ir_instruction *branch, bool is_negated)
{
    enum ir_type type = type_of(g, branch->a);
    if (!ir_tests_equality(branch->condition) || ir_is_float(type) ||
        !ir_is_constant(g->function, branch->b) || ir_bits(g->function, branch->b))
        return OP_B_IF | (arm64_compare(g, branch->condition, branch->a, branch->b) ^ is_negated);
    machine_reg reg = gen_in_register(g, branch->a, X16);
    if (branch->type == IR_U8) {
        arm64_load(g, IR_U8, X16, in_register(reg));
        reg = X16;
    }
    return ((branch->condition == IR_EQ) != is_negated ? OP_CBZ : OP_CBNZ) | width_of(type) | reg;
}

static void branch_on_condition(struct generator *g, const struct ir_instruction *branch,
                                ir_label next)
{
    bool is_negated = branch->targets[0] == next;
    a64_jump(&g->as, test(g, branch, is_negated), branch->targets[is_negated]);
    gen_go_to(g, branch->targets[!is_negated], next);
}

/* The table is made of jumps, so the code holds no data. */
static void branch_by_index(struct generator *g, const struct ir_instruction *instruction,
                            ir_label next)
{
    struct assembler *as = &g->as;
    const struct ir_switch *table = instruction->table;
    machine_reg index = gen_in_register(g, instruction->a, X16);
    uint32_t width = width_of(type_of(g, instruction->a));
    if (table->count <= MOST_COMPARED_CASES) {
        for (uint32_t i = 0; i < table->count; i++) {
            compare_with_number(g, width, index, i);
            a64_jump(as, OP_B_IF | CC_EQ, table->labels[i]);
        }
        gen_go_to(g, table->labels[table->count], next);
        return;
    }
    uint32_t entries = asm_label(as);
    compare_with_number(g, width, index, table->count);
    a64_jump(as, OP_B_IF | CC_HS, table->labels[table->count]);
    a64_label_address(as, X17, entries);
    a64_op(as, OP_ADD | WIDE | extended(UXTW, 2), X17, X17, index);
    a64_op(as, OP_BR, 0, X17, 0);
    asm_place(as, entries);
    for (uint32_t i = 0; i < table->count; i++)
        a64_jump(as, OP_B, table->labels[i]);
}

void arm64_branch(struct generator *g, const struct ir_instruction *instruction, ir_label next)
{
    (instruction->op == IR_SWITCH ? branch_by_index : branch_on_condition)(g, instruction, next);
}

/* Gives the register that holds the code's address. A cell that is resolved at its first call
 * learns from x11 which one it is; those of the helpers are filled when the image loads. */
static machine_reg load_callee(struct generator *g, ir_symbol symbol, unsigned flags)
{
    if (!symbol && !(flags & IR_DISPATCH))
        return X11;
    gen_hold(g, X16, IR_I64);
    if (symbol && symbol < IR_FIRST_SYMBOL) {
        a64_use_cell(&g->as, X16, symbol, true);
        return X16;
    }
    if (symbol)
        a64_use_cell(&g->as, X11, symbol, false);
    a64_access(&g->as, LOAD, IR_I64, X16, place_at(X11, 0));
    return X16;
}

void arm64_call(struct generator *g, ir_symbol symbol, unsigned flags)
{
    a64_op(&g->as, OP_BLR, 0, load_callee(g, symbol, flags), 0);
    gen_allow_stops(g, asm_offset(&g->as));
}

void arm64_tail_call(struct generator *g, ir_symbol symbol, unsigned flags)
{
    arm64_leave_with(g, a64_encode(OP_BR, 0, load_callee(g, symbol, flags), 0));
}
