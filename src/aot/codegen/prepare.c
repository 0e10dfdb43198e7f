/* Rewrites the blocks, in their final order, as one run that ends the instructions. Afterwards
 * a struct that is passed or returned is in a slot, a result buffer is a plain parameter, no
 * copy needs a barrier, a minimum or maximum is a select, and nothing divides by a constant
 * above 1. */
#include "aot/codegen/generator.h"
#include "aot/ir/build.h"

static bool may_be_in_heap(const struct ir_function *function, const struct ir_instruction *write)
{
    return !(write->flags & IR_NOT_IN_HEAP) && !ir_slot_of(function, write->at.base);
}

bool gen_needs_barrier(const struct ir_function *function, const struct ir_instruction *store)
{
    return store->op == IR_STORE && store->type == IR_REF && may_be_in_heap(function, store) &&
           !ir_is_constant(function, store->a);
}

static ir_value in_slot(struct ir_function *function, const struct ir_layout *layout,
                        ir_value address)
{
    if (ir_slot_of(function, address))
        return address;
    ir_value copy = ir_slot_address(function, ir_new_slot(function, layout, 0), 0);
    ir_copy(function, layout, ir_at(copy, 0), ir_at(address, 0), 0);
    return copy;
}

static void copy_by_words(struct ir_function *function, const struct ir_instruction *copy)
{
    for (uint32_t offset = 0; offset < copy->layout->size;) {
        uint32_t left = copy->layout->size - offset;
        enum ir_type type = left >= IR_WORD ? ir_word_type(copy->layout, offset / IR_WORD)
                            : left >= 4     ? IR_I32
                                            : IR_U8;
        ir_value word = ir_load(function, type, ir_at(copy->a, copy->source_offset + offset),
                                copy->flags & IR_VOLATILE);
        ir_store(function, type, ir_at(copy->at.base, copy->at.offset + offset), word, copy->flags);
        offset += ir_size_of(type);
    }
}

static bool is_extreme(const struct ir_instruction *instruction)
{
    return instruction->op == IR_MIN || instruction->op == IR_MAX;
}

static ir_value in_variable(struct ir_function *function, ir_value value, enum ir_type type)
{
    bool is_one = ir_is_register(function, value) && ir_type_of(function, value) == type;
    return is_one ? value : ir_move(function, type, value);
}

static void select_extreme(struct ir_function *function, struct ir_instruction select)
{
    enum ir_condition less = select.flags & IR_UNSIGNED ? IR_LT_UN : IR_LT;
    select.condition = select.op == IR_MIN ? less : ir_swapped(less);
    select.op = IR_SELECT;
    select.flags = 0;
    select.if_true = select.a = in_variable(function, select.a, select.type);
    select.if_false = select.b = in_variable(function, select.b, select.type);
    ir_append(function, &select);
}

static void prepare_return(struct generator *g, struct ir_instruction *instruction)
{
    struct ir_function *function = g->function;
    const struct ir_layout *layout = function->signature.result.layout;
    if (g->result_buffer) {
        ir_copy(function, layout, ir_at(g->result_buffer, 0), ir_at(instruction->a, 0),
                IR_NOT_IN_HEAP);
        instruction->a = g->convention->returns_buffer ? g->result_buffer : 0;
    } else if (function->signature.result.type == IR_STRUCT) {
        instruction->a = in_slot(function, layout, instruction->a);
    }
}

static bool is_tail_call(const struct ir_instruction *instruction)
{
    return instruction->op == IR_CALL && instruction->flags & IR_TAIL;
}

static void pass_on_result_buffer(struct generator *g, struct ir_call *call)
{
    struct ir_function *function = g->function;
    call->result_slot = ir_new_slot(function, ir_scalar_layout(IR_I64), 0);
    ir_store(function, IR_I64, ir_at(ir_slot_address(function, call->result_slot, 0), 0),
             g->result_buffer, 0);
}

static bool copies_by_words(const struct ir_function *function,
                            const struct ir_instruction *instruction)
{
    return instruction->op == IR_COPY && instruction->layout->words &&
           may_be_in_heap(function, instruction);
}

/* Whether preparing it can take more than one instruction. */
static bool may_grow(const struct ir_function *function, const struct ir_instruction *instruction)
{
    bool passes_struct = (instruction->op == IR_RETURN || is_tail_call(instruction)) &&
                         function->signature.result.type == IR_STRUCT;
    for (uint32_t i = 0; instruction->op == IR_CALL && i < instruction->call->signature.count; i++)
        passes_struct |= instruction->call->signature.parameters[i].type == IR_STRUCT &&
                         !ir_slot_of(function, instruction->call->arguments[i]);
    return passes_struct || is_extreme(instruction) || copies_by_words(function, instruction) ||
           gen_divides_by_constant(function, instruction);
}

/* The largest methods are mostly initializers without branches. Writing such a one over itself
 * spares the fresh memory for a copy. */
static bool fits_in_place(const struct generator *g)
{
    enum { LARGE = 1000 };
    const struct ir_function *function = g->function;
    if (function->instructions.count < LARGE)
        return false;
    uint32_t end = 0;
    VEC_EACH (label, &g->flow.order) {
        struct ir_block block = function->blocks.items[*label];
        if (block.first < end)
            return false;
        end = block.first + block.count;
        IR_EACH (instruction, function, *label)
            if (may_grow(function, instruction))
                return false;
    }
    return true;
}

static void prepare_instruction(struct generator *g, struct ir_instruction instruction)
{
    struct ir_function *function = g->function;
    ir_set_il_offset(function, instruction.il_offset);
    if (copies_by_words(function, &instruction)) {
        copy_by_words(function, &instruction);
        return;
    }
    if (gen_divides_by_constant(function, &instruction)) {
        gen_divide_by_constant(function, &instruction);
        return;
    }
    if (is_extreme(&instruction)) {
        select_extreme(function, instruction);
        return;
    }
    if (instruction.op == IR_RETURN)
        prepare_return(g, &instruction);
    if (is_tail_call(&instruction) && g->result_buffer)
        pass_on_result_buffer(g, instruction.call);
    for (uint32_t i = 0; instruction.op == IR_CALL && i < instruction.call->signature.count; i++) {
        struct ir_parameter parameter = instruction.call->signature.parameters[i];
        ir_value *argument = &instruction.call->arguments[i];
        if (parameter.type == IR_STRUCT)
            *argument = in_slot(function, parameter.layout, *argument);
    }
    ir_append(function, &instruction);
}

void gen_prepare(struct generator *g)
{
    struct ir_function *function = g->function;
    bool has_buffer = arguments_begin(g->convention, &function->signature).result_buffer != NO_REG;
    g->result_buffer = has_buffer ? ir_variable(function, IR_I64) : 0;
    if (fits_in_place(g))
        function->instructions.count = 0;
    g->first_instruction = function->instructions.count;
    VEC_EACH (label, &g->flow.order) {
        struct ir_block old = function->blocks.items[*label];
        ir_begin_block(function, *label, old.region, old.order);
        for (uint32_t i = old.first; i < old.first + old.count; i++)
            if (function->instructions.items[i].op != IR_NOP)
                prepare_instruction(g, function->instructions.items[i]);
    }
}
