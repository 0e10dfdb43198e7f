/* Branches and calls. */
#include "aot/x64/emitter.h"

void x64_throw_if(struct generator *g, enum cc cc, enum ir_helper helper)
{
    asm_jump(&g->as, cc, gen_throw_label(g, helper));
}

static enum cc test_low_byte(struct generator *g, const struct ir_instruction *branch)
{
    machine_reg reg = gen_in_register(g, branch->a, RAX);
    asm_op(&g->as, OP_TEST_BYTE, reg, in_register(reg));
    return branch->condition == IR_EQ ? CC_E : CC_NE;
}

static void branch_on_condition(struct generator *g, const struct ir_instruction *branch,
                                ir_label next)
{
    ir_label taken = branch->targets[0], other = branch->targets[1];
    enum cc cc = branch->type == IR_U8 ? test_low_byte(g, branch)
                                       : x64_compare(g, branch->condition, branch->a, branch->b);
    if (ir_is_float(type_of(g, branch->a)) && ir_tests_equality(branch->condition))
        asm_jump(&g->as, CC_P, branch->condition == IR_NE ? taken : other);
    if (taken == next) {
        asm_jump(&g->as, cc ^ 1, other);
        return;
    }
    asm_jump(&g->as, cc, taken);
    gen_go_to(g, other, next);
}

static void branch_by_index(struct generator *g, const struct ir_instruction *instruction,
                            ir_label next)
{
    struct assembler *as = &g->as;
    const struct ir_switch *table = instruction->table;
    machine_reg index = gen_in_register(g, instruction->a, RAX);
    unsigned width = width_of(type_of(g, instruction->a));
    if (table->count <= MOST_COMPARED_CASES) {
        for (uint32_t i = 0; i < table->count; i++) {
            asm_alu_number(as, ALU_CMP, width, in_register(index), i);
            asm_jump(as, CC_E, table->labels[i]);
        }
        gen_go_to(g, table->labels[table->count], next);
        return;
    }
    asm_alu_number(as, ALU_CMP, width, in_register(index), table->count);
    asm_jump(as, CC_AE, table->labels[table->count]);
    asm_op(as, OP_LEA, R11, asm_table(as, table));
    int32_t size = sizeof(int32_t);
    asm_op(as, OP_LEA, R11, (struct operand){IN_MEMORY, R11, index, size, size});
    asm_op(as, OP_MOVSXD, RAX, in_memory(R11, -size));
    asm_alu(as, ALU_ADD, WIDE, RAX, in_register(R11));
    asm_op(as, OP_INDIRECT, INDIRECT_JUMP, in_register(RAX));
}

void x64_branch(struct generator *g, const struct ir_instruction *instruction, ir_label next)
{
    (instruction->op == IR_SWITCH ? branch_by_index : branch_on_condition)(g, instruction, next);
}

void x64_call(struct generator *g, ir_symbol symbol, unsigned flags)
{
    struct operand target = symbol ? in_cell(symbol) : in_register(R11);
    if (flags & IR_DISPATCH) {
        if (symbol)
            asm_op(&g->as, OP_LEA, R11, target);
        target = in_memory(R11, 0);
    }
    /* From inside the call instruction: its return address, but not its start. */
    gen_allow_stops(g, asm_offset(&g->as) + 1);
    asm_op(&g->as, OP_INDIRECT, INDIRECT_CALL, target);
}

void x64_tail_call(struct generator *g, ir_symbol symbol, unsigned flags)
{
    if (symbol)
        asm_op(&g->as, OP_LEA, R11, in_cell(symbol));
    x64_leave_frame(g, RAX);
    /* The unwinder knows a jump for the end of an epilog by its REX.W prefix. */
    bool is_cell = symbol || (flags & IR_DISPATCH);
    asm_op(&g->as, OP_INDIRECT | WIDE, INDIRECT_JUMP,
           is_cell ? in_memory(R11, 0) : in_register(R11));
}

void x64_call_barrier(struct generator *g, const struct ir_instruction *store)
{
    machine_reg first = g->convention->barrier_address;
    gen_keep_across_call(g, SAVE);
    machine_reg address = reg_of(g, store->a) == first ? R11 : first;
    struct operand place = x64_address(g, store->at);
    asm_op(&g->as, OP_LEA, address, place);
    gen_hold(g, address, IR_BYREF);
    gen_load_value(g, g->convention->barrier_value, store->a);
    x64_load(g, IR_BYREF, first, in_register(address));
    gen_call_helper(g, store->flags & IR_IN_HEAP ? IR_STORE_HEAP_REF : IR_STORE_ANY_REF);
    gen_keep_across_call(g, RESTORE);
}
