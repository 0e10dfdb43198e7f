#include "aot/arm64/emitter.h"

static void copy_bytes(struct generator *g, struct operand to, struct operand from, uint32_t size)
{
    arm64_copy(g, place_at(to.base, to.offset), place_at(from.base, from.offset), size, NULL);
}

static void nop(struct generator *g)
{
    a64_plain(&g->as, OP_NOP);
}

static void trap(struct generator *g)
{
    a64_plain(&g->as, OP_BRK);
}

static void jump(struct generator *g, uint32_t label)
{
    a64_jump(&g->as, OP_B, label);
}

static void call_label(struct generator *g, uint32_t label)
{
    a64_jump(&g->as, OP_BL, label);
}

static void load_label(struct generator *g, machine_reg reg, uint32_t label)
{
    gen_hold(g, reg, IR_I64);
    a64_label_address(&g->as, reg, label);
}

static void compare_to_value(struct generator *g, const struct ir_instruction *instruction)
{
    enum cc cc = arm64_compare(g, instruction->condition, instruction->a, instruction->b);
    machine_reg work = gen_work_register(g, instruction->result);
    a64_op(&g->as, OP_CSINC | (cc ^ 1) << 12, work, ZR, ZR);
    gen_set_result(g, instruction->result, work);
}

static void choose(struct generator *g, const struct ir_instruction *select)
{
    enum cc cc = arm64_compare(g, select->condition, select->a, select->b);
    machine_reg work = gen_work_register(g, select->result);
    machine_reg if_true = gen_in_register(g, select->if_true, X14);
    a64_op(&g->as, OP_CSEL | width_of(select->type) | cc << 12, work, if_true,
           gen_in_register(g, select->if_false, X15));
    gen_set_result(g, select->result, work);
}

static void emit(struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (ir_op_is(op, IR_ARITHMETIC))
        arm64_arithmetic(g, instruction);
    else if (op == IR_CONVERT || op == IR_BITCAST)
        arm64_convert(g, instruction);
    else if (op == IR_COMPARE)
        compare_to_value(g, instruction);
    else if (op == IR_SELECT)
        choose(g, instruction);
    else if (op == IR_RANGE_CHECK)
        arm64_throw_if(g, arm64_compare(g, IR_GE_UN, instruction->a, instruction->b),
                       IR_THROW_RANGE);
    else if (op == IR_VECTOR)
        arm64_vector(g, instruction);
    else if (op == IR_ALLOCATE)
        arm64_allocate_stack(g, instruction);
    else
        arm64_memory(g, instruction);
}

const struct emitter ARM64_EMITTER = {
    .frame_ascends = true,
    .begin_frame = arm64_begin_frame,
    .end_frame = arm64_end_frame,
    .enter = arm64_enter,
    .leave = arm64_leave,
    .load = arm64_load,
    .load_bits = arm64_load_bits,
    .load_address = arm64_load_address,
    .store = arm64_store,
    .store_bits = arm64_store_bits,
    .copy_bytes = copy_bytes,
    .nop = nop,
    .trap = trap,
    .jump = jump,
    .call_label = call_label,
    .load_label = load_label,
    .call = arm64_call,
    .tail_call = arm64_tail_call,
    .branch = arm64_branch,
    .instruction = emit,
    .finish = a64_finish,
};
