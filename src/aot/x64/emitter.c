#include "aot/x64/emitter.h"

static uint32_t clobbered_by(const struct ir_function *function,
                             const struct ir_instruction *instruction)
{
    switch (instruction->op) {
    case IR_DIV:
    case IR_REM:
        return ir_is_float(instruction->type) ? 0 : REG_BIT(RDX);
    case IR_MULTIPLY_HIGH:
        return REG_BIT(RDX);
    case IR_MUL:
        return instruction->flags & IR_CHECKED ? REG_BIT(RDX) : 0;
    case IR_SHL:
    case IR_SHR:
    case IR_ROTATE_LEFT:
        return ir_is_constant(function, instruction->b) ? 0 : REG_BIT(RCX);
    case IR_COPY:
    case IR_COMPARE_EXCHANGE:
        return REG_BIT(R10);
    default:
        return 0;
    }
}

static bool reads_from_rax(const struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    bool converts = op == IR_CONVERT && !instruction->flags && !ir_is_float(instruction->type);
    return converts || op == IR_MOVE || op == IR_RETURN ||
           (op == IR_BRANCH && x64_is_immediate(g, instruction->b));
}

static void nop(struct generator *g)
{
    asm_plain(&g->as, OP_NOP, 0);
}

static void trap(struct generator *g)
{
    asm_plain(&g->as, OP_INT3, 0);
}

static void jump(struct generator *g, uint32_t label)
{
    asm_jump(&g->as, CC_ALWAYS, label);
}

static void call_label(struct generator *g, uint32_t label)
{
    asm_call_label(&g->as, label);
}

static void load_label(struct generator *g, machine_reg reg, uint32_t label)
{
    asm_op(&g->as, OP_LEA, reg, at_label(label));
}

static void emit(struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if ((op == IR_DIV || op == IR_REM) && !ir_is_float(instruction->type))
        x64_divide(g, instruction);
    else if (op == IR_MULTIPLY_HIGH)
        x64_multiply_high(g, instruction);
    else if (op == IR_SELECT)
        x64_select(g, instruction);
    else if (ir_op_is(op, IR_ARITHMETIC))
        x64_arithmetic(g, instruction);
    else if (op == IR_CONVERT || op == IR_BITCAST)
        x64_convert(g, instruction);
    else if (op == IR_COMPARE)
        x64_compare_to_value(g, instruction);
    else if (op == IR_RANGE_CHECK)
        x64_throw_if(g, x64_compare(g, IR_GE_UN, instruction->a, instruction->b), IR_THROW_RANGE);
    else if (op == IR_VECTOR)
        x64_vector(g, instruction);
    else if (op == IR_ALLOCATE)
        x64_allocate_stack(g, instruction);
    else
        x64_memory(g, instruction);
}

const struct emitter X64_EMITTER = {
    .clobbered_by = clobbered_by,
    .reads_from_scratch = reads_from_rax,
    .begin_frame = x64_begin_frame,
    .end_frame = x64_end_frame,
    .enter = x64_enter,
    .leave = x64_leave,
    .load = x64_load,
    .load_bits = x64_load_bits,
    .load_address = x64_load_address,
    .store = x64_store,
    .store_bits = x64_store_bits,
    .copy_bytes = x64_copy_bytes,
    .nop = nop,
    .trap = trap,
    .jump = jump,
    .call_label = call_label,
    .load_label = load_label,
    .call = x64_call,
    .tail_call = x64_tail_call,
    .branch = x64_branch,
    .instruction = emit,
    .align_loop = asm_align_loop,
    .put_data = asm_put_data,
    .finish = asm_finish,
};
