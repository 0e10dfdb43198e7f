/* Where a convention passes a struct by reference, the caller makes a copy that the callee may
 * change. This pass makes such a parameter a plain byref, before the optimiser runs, so that the
 * copies cost only what is used of them. */
#include "aot/codegen/generator.h"
#include "aot/ir/build.h"

/* A signature's parameters are the function's own copy. */
static void make_byref(const struct ir_signature *signature, uint32_t index)
{
    ((struct ir_parameter *)signature->parameters)[index] = (struct ir_parameter){IR_BYREF};
}

/* Reflection can pass an address in the heap, so the struct moves to its slot at once. */
static void receive_copies(struct ir_function *function)
{
    const struct ir_signature *signature = &function->signature;
    ir_set_il_offset(function, IR_NO_IL_OFFSET);
    for (uint32_t i = 0; i < signature->count; i++) {
        if (!ir_goes_by_reference(signature->parameters[i]))
            continue;
        ir_value slot = ir_slot_address(function, function->incoming[i].slot, 0);
        function->incoming[i] = (struct ir_incoming){ir_variable(function, IR_BYREF)};
        ir_copy(function, signature->parameters[i].layout, ir_at(slot, 0),
                ir_at(function->incoming[i].value, 0), IR_NOT_IN_HEAP | IR_NO_FAULT);
        make_byref(signature, i);
    }
}

/* Calls share their copies, but only within a region: a filter runs in the midst of other calls. */
static ir_value room_for_copy(struct generator *g, const struct ir_layout *layout,
                              const struct ir_call *call)
{
    struct ir_function *function = g->function;
    ir_region region = function->blocks.items[function->current].region;
    VEC_EACH (copy, &g->copies)
        if (copy->layout == layout && copy->region == region && copy->latest_call != call) {
            copy->latest_call = call;
            return copy->address;
        }
    ir_value address = ir_slot_address(function, ir_new_slot(function, layout, 0), 0);
    vec_push(&g->copies, (struct argument_copy){layout, call, region, address});
    return address;
}

static void pass_copies(struct generator *g, const struct ir_instruction *instruction)
{
    const struct ir_call *call = instruction->call;
    ir_set_il_offset(g->function, instruction->il_offset);
    for (uint32_t i = 0; i < call->signature.count; i++) {
        struct ir_parameter parameter = call->signature.parameters[i];
        if (!ir_goes_by_reference(parameter))
            continue;
        ir_value copy = room_for_copy(g, parameter.layout, call);
        ir_copy(g->function, parameter.layout, ir_at(copy, 0), ir_at(call->arguments[i], 0),
                IR_NOT_IN_HEAP);
        call->arguments[i] = copy;
        make_byref(&call->signature, i);
    }
}

static void rewrite_block(struct generator *g, ir_label label)
{
    struct ir_function *function = g->function;
    struct ir_block old = function->blocks.items[label];
    ir_begin_block(function, label, old.region, old.order);
    if (label == 1)
        receive_copies(function);
    for (uint32_t i = old.first; i < old.first + old.count; i++) {
        struct ir_instruction instruction = function->instructions.items[i];
        if (instruction.op == IR_CALL)
            pass_copies(g, &instruction);
        ir_append(function, &instruction);
    }
}

static bool passes_any(const struct ir_signature *signature)
{
    for (uint32_t i = 0; i < signature->count; i++)
        if (ir_goes_by_reference(signature->parameters[i]))
            return true;
    return false;
}

void gen_pass_by_reference(struct generator *g)
{
    struct ir_function *function = g->function;
    bool has_any = passes_any(&function->signature);
    VEC_EACH (instruction, &function->instructions)
        has_any |= instruction->op == IR_CALL && passes_any(&instruction->call->signature);
    if (!has_any)
        return;
    g->copies.count = 0;
    flow_order(&g->flow, function);
    VEC_EACH (label, &g->flow.order)
        rewrite_block(g, *label);
}
