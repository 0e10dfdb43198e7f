#include "aot/ir/build.h"

#include "aot/ir/operations.h"

void ir_function_free(struct ir_function *function)
{
    arena_free(&function->arena);
    vec_free(&function->instructions);
    vec_free(&function->values);
    vec_free(&function->slots);
    vec_free(&function->blocks);
    vec_free(&function->regions);
    vec_free(&function->clauses);
}

static struct ir_signature copy_signature(struct ir_function *function, struct ir_signature from)
{
    if (from.count)
        from.parameters =
            arena_copy(&function->arena, from.parameters, from.count * sizeof *from.parameters);
    return from;
}

static ir_value add_value(struct ir_function *function, struct ir_value_info info)
{
    vec_push(&function->values, info);
    return function->values.count - 1;
}

static struct ir_instruction *append(struct ir_function *function, enum ir_op op, unsigned flags)
{
    vec_reserve(&function->instructions, function->instructions.count + 1);
    struct ir_instruction *added = &function->instructions.items[function->instructions.count++];
    *added = (struct ir_instruction){.op = op, .flags = flags, .il_offset = function->il_offset};
    function->blocks.items[function->current].count++;
    if (ir_ends_block(op, flags))
        function->current = 0;
    return added;
}

void ir_append(struct ir_function *function, const struct ir_instruction *instruction)
{
    *append(function, instruction->op, instruction->flags) = *instruction;
}

static ir_value give_result(struct ir_function *function, struct ir_instruction *instruction,
                            enum ir_type type)
{
    instruction->type = type;
    return instruction->result = ir_variable(function, type);
}

static void receive_parameters(struct ir_function *function)
{
    const struct ir_signature *signature = &function->signature;
    function->incoming = ARENA_ARRAY(&function->arena, struct ir_incoming, signature->count);
    for (uint32_t i = 0; i < signature->count; i++) {
        struct ir_parameter parameter = signature->parameters[i];
        if (parameter.type == IR_STRUCT) {
            function->incoming[i].slot = ir_new_slot(function, parameter.layout, 0);
            continue;
        }
        ir_value value = function->incoming[i].value = ir_variable(function, parameter.type);
        /* The upper bits of a small argument are undefined. */
        if (ir_is_small(parameter.type))
            ir_assign(function, value, ir_convert(function, parameter.type, value, 0));
    }
}

void ir_reserve(struct ir_function *function, size_t instructions)
{
    if (instructions <= function->instructions.capacity)
        return;
    vec_free(&function->instructions);
    vec_free(&function->values);
    vec_reserve(&function->instructions, 2 * instructions);
    vec_reserve(&function->values, 2 * instructions);
}

void ir_begin(struct ir_function *function, const struct ir_signature *signature)
{
    arena_reset(&function->arena);
    function->instructions.count = function->values.count = function->slots.count = 0;
    function->blocks.count = function->regions.count = function->clauses.count = 0;
    vec_resize(&function->values, 1);
    vec_resize(&function->slots, 1);
    vec_resize(&function->blocks, 1);
    vec_resize(&function->regions, 1);
    function->signature = copy_signature(function, *signature);
    function->reported_context = IR_NO_CONTEXT;
    function->stays = function->stops_anywhere = function->calls_native = false;
    function->argument_count = 0;
    function->il_offset = IR_NO_IL_OFFSET;
    ir_begin_block(function, ir_new_label(function), 0, 0);
    receive_parameters(function);
}

ir_value ir_variable(struct ir_function *function, enum ir_type type)
{
    return add_value(function, (struct ir_value_info){ir_widened(type), IR_REGISTER});
}

ir_value ir_constant(struct ir_function *function, enum ir_type type, int64_t bits)
{
    type = ir_widened(type);
    if (ir_size_of(type) < IR_WORD)
        bits = (int32_t)bits;
    return add_value(function, (struct ir_value_info){type, IR_CONSTANT, .bits = bits});
}

ir_value ir_float_constant(struct ir_function *function, enum ir_type type, double number)
{
    int64_t bits = 0;
    float single = (float)number;
    memcpy(&bits, type == IR_F32 ? (void *)&single : (void *)&number, ir_size_of(type));
    return ir_constant(function, type, bits);
}

const struct ir_layout *ir_scalar_layout(enum ir_type type)
{
    static const uint8_t REF[] = {IR_REF}, BYREF[] = {IR_BYREF};
    static const struct ir_layout LAYOUTS[IR_STRUCT] = {
        [IR_I8] = {1, NULL, {IR_I64}},
        [IR_U8] = {1, NULL, {IR_I64}},
        [IR_I16] = {2, NULL, {IR_I64}},
        [IR_U16] = {2, NULL, {IR_I64}},
        [IR_I32] = {4, NULL, {IR_I64}},
        [IR_I64] = {8, NULL, {IR_I64}},
        [IR_REF] = {8, REF, {IR_I64}},
        [IR_BYREF] = {8, BYREF, {IR_I64}},
        [IR_F32] = {4, NULL, {IR_F64}},
        [IR_F64] = {8, NULL, {IR_F64}},
        [IR_V128] = {IR_VECTOR_SIZE, NULL, {IR_V128}},
    };
    return &LAYOUTS[type];
}

ir_slot ir_new_slot(struct ir_function *function, const struct ir_layout *layout, unsigned flags)
{
    vec_push(&function->slots, (struct ir_slot_info){layout, flags});
    return function->slots.count - 1;
}

ir_value ir_slot_address(struct ir_function *function, ir_slot slot, int32_t offset)
{
    return add_value(function, (struct ir_value_info){IR_BYREF, IR_SLOT_ADDRESS, slot, offset});
}

ir_label ir_new_label(struct ir_function *function)
{
    vec_push(&function->blocks, (struct ir_block){0});
    return function->blocks.count - 1;
}

void ir_begin_block(struct ir_function *function, ir_label label, ir_region region, uint32_t order)
{
    struct ir_block *block = &function->blocks.items[label];
    *block = (struct ir_block){function->instructions.count, 0, region, order, block->runs};
    function->current = label;
}

ir_region ir_new_region(struct ir_function *function, enum ir_region_kind kind, ir_region parent,
                        ir_label entry)
{
    vec_push(&function->regions, (struct ir_region_info){kind, parent, entry});
    return function->regions.count - 1;
}

void ir_add_clause(struct ir_function *function, struct ir_clause clause)
{
    vec_push(&function->clauses, clause);
}

void ir_assign(struct ir_function *function, ir_value variable, ir_value value)
{
    struct ir_instruction *move = append(function, IR_MOVE, 0);
    move->type = ir_type_of(function, variable);
    move->result = variable;
    move->a = value;
}

ir_value ir_move(struct ir_function *function, enum ir_type type, ir_value value)
{
    ir_value copy = ir_variable(function, type);
    ir_assign(function, copy, value);
    return copy;
}

ir_value ir_binary(struct ir_function *function, enum ir_op op, enum ir_type type, ir_value a,
                   ir_value b, unsigned flags)
{
    struct ir_instruction *instruction = append(function, op, flags);
    instruction->a = a;
    instruction->b = b;
    return give_result(function, instruction, type);
}

ir_value ir_unary(struct ir_function *function, enum ir_op op, ir_value a)
{
    static const uint8_t SAME_BITS[IR_STRUCT] = {
        [IR_I32] = IR_F32, [IR_I64] = IR_F64, [IR_F32] = IR_I32, [IR_F64] = IR_I64};
    enum ir_type type = ir_type_of(function, a);
    return ir_binary(function, op, op == IR_BITCAST ? SAME_BITS[type] : type, a, 0, 0);
}

ir_value ir_convert(struct ir_function *function, enum ir_type type, ir_value a, unsigned flags)
{
    /* A small target is reached through IR_I32, and only that first step saturates. */
    if (ir_is_small(type) && ir_is_float(ir_type_of(function, a))) {
        flags &= IR_CHECKED;
        a = ir_binary(function, IR_CONVERT, IR_I32, a, 0, flags);
    }
    return ir_binary(function, IR_CONVERT, type, a, 0, flags);
}

ir_value ir_compare(struct ir_function *function, enum ir_condition condition, ir_value a,
                    ir_value b)
{
    ir_value result = ir_binary(function, IR_COMPARE, IR_I32, a, b, 0);
    vec_last(&function->instructions)->condition = condition;
    return result;
}

ir_value ir_vector(struct ir_function *function, enum ir_vector_op op, enum ir_lanes lanes,
                   enum ir_type result, ir_value a, ir_value b)
{
    ir_value made = ir_binary(function, IR_VECTOR, result, a, b, 0);
    vec_last(&function->instructions)->condition = op;
    vec_last(&function->instructions)->lanes = lanes;
    return made;
}

static struct ir_address with_plain_scale(struct ir_function *function, struct ir_address at)
{
    if (!at.index || at.scale == 1 || at.scale == 2 || at.scale == 4 || at.scale == 8)
        return at;
    if (ir_type_of(function, at.index) == IR_I32)
        at.index = ir_convert(function, IR_I64, at.index, IR_UNSIGNED);
    ir_value size = ir_constant(function, IR_I64, at.scale);
    at.index = ir_binary(function, IR_MUL, IR_I64, at.index, size, 0);
    at.scale = 1;
    return at;
}

static struct ir_instruction *append_access(struct ir_function *function, enum ir_op op,
                                            struct ir_address at, unsigned flags)
{
    at = with_plain_scale(function, at);
    struct ir_instruction *access = append(function, op, flags);
    access->at = at;
    return access;
}

ir_value ir_address_of(struct ir_function *function, struct ir_address at)
{
    enum ir_type type = ir_is_pointer(ir_type_of(function, at.base)) ? IR_BYREF : IR_I64;
    return give_result(function, append_access(function, IR_ADDRESS, at, 0), type);
}

ir_value ir_load(struct ir_function *function, enum ir_type type, struct ir_address at,
                 unsigned flags)
{
    return give_result(function, append_access(function, IR_LOAD, at, flags), type);
}

void ir_store(struct ir_function *function, enum ir_type type, struct ir_address at, ir_value value,
              unsigned flags)
{
    struct ir_instruction *store = append_access(function, IR_STORE, at, flags);
    store->type = type;
    store->a = value;
}

static struct ir_address without_index(struct ir_function *function, struct ir_address at)
{
    return at.index ? ir_at(ir_address_of(function, at), 0) : at;
}

void ir_copy(struct ir_function *function, const struct ir_layout *layout, struct ir_address to,
             struct ir_address from, unsigned flags)
{
    from = without_index(function, from);
    struct ir_instruction *copy =
        append_access(function, IR_COPY, without_index(function, to), flags);
    copy->layout = layout;
    copy->a = from.base;
    copy->source_offset = from.offset;
}

void ir_zero(struct ir_function *function, const struct ir_layout *layout, struct ir_address at)
{
    append_access(function, IR_ZERO, without_index(function, at), 0)->layout = layout;
}

void ir_null_check(struct ir_function *function, ir_value pointer)
{
    append_access(function, IR_NULL_CHECK, ir_at(pointer, 0), 0);
}

void ir_range_check(struct ir_function *function, ir_value index, ir_value length)
{
    struct ir_instruction *check = append(function, IR_RANGE_CHECK, 0);
    check->a = index;
    check->b = length;
}

ir_value ir_atomic(struct ir_function *function, enum ir_op op, enum ir_type type, ir_value address,
                   ir_value value, ir_value expected)
{
    struct ir_instruction *atomic = append_access(function, op, ir_at(address, 0), 0);
    atomic->a = value;
    atomic->b = expected;
    return give_result(function, atomic, type);
}

void ir_fence(struct ir_function *function)
{
    append(function, IR_FENCE, 0);
}

void ir_forbid_stops(struct ir_function *function)
{
    append(function, IR_FENCE, IR_NO_FAULT);
}

ir_value ir_allocate(struct ir_function *function, ir_value size)
{
    return ir_binary(function, IR_ALLOCATE, IR_I64, size, 0, 0);
}

void ir_keep_alive(struct ir_function *function, ir_value value)
{
    append(function, IR_KEEP_ALIVE, 0)->a = value;
}

static ir_value symbol_operation(struct ir_function *function, enum ir_op op, ir_symbol symbol)
{
    struct ir_instruction *instruction = append(function, op, 0);
    instruction->symbol = symbol;
    return give_result(function, instruction, IR_I64);
}

ir_value ir_symbol_value(struct ir_function *function, ir_symbol symbol)
{
    return symbol_operation(function, IR_SYMBOL, symbol);
}

ir_value ir_symbol_address(struct ir_function *function, ir_symbol symbol)
{
    return symbol_operation(function, IR_SYMBOL_ADDRESS, symbol);
}

static ir_value narrowed(struct ir_function *function, enum ir_type type, ir_value value)
{
    return ir_is_small(type) ? ir_convert(function, type, value, 0) : value;
}

/* With its parameters and its narrowed arguments behind it. */
static struct ir_call *copy_call(struct ir_function *function, const struct ir_call *call)
{
    uint32_t count = call->signature.count;
    struct ir_call *copy =
        arena_take(&function->arena, sizeof *copy + count * sizeof(struct ir_parameter) +
                                         (count + 1) * sizeof(ir_value));
    struct ir_parameter *parameters = (struct ir_parameter *)(copy + 1);
    *copy = *call;
    copy->signature.parameters = parameters;
    copy->arguments = (ir_value *)(parameters + count);
    for (uint32_t i = 0; i < count; i++) {
        parameters[i] = call->signature.parameters[i];
        copy->arguments[i] = narrowed(function, parameters[i].type, call->arguments[i]);
    }
    copy->arguments[count] = call->target;
    function->argument_count += count;
    return copy;
}

ir_value ir_call(struct ir_function *function, const struct ir_call *call, unsigned flags)
{
    struct ir_call *copy = copy_call(function, call);
    if (flags & IR_DISPATCH)
        ir_null_check(function, call->arguments[0]);
    /* Tail calls can make a loop in which nothing ever returns. */
    function->stops_anywhere |= (flags & IR_TAIL) != 0;
    struct ir_instruction *instruction = append(function, IR_CALL, flags);
    instruction->call = copy;
    enum ir_type type = call->signature.result.type;
    if (type == IR_VOID || type == IR_STRUCT || (flags & IR_NO_RETURN))
        return 0;
    return narrowed(function, type, give_result(function, instruction, ir_widened(type)));
}

ir_value ir_caught(struct ir_function *function)
{
    return give_result(function, append(function, IR_CAUGHT, 0), IR_REF);
}

void ir_jump(struct ir_function *function, ir_label target)
{
    append(function, IR_JUMP, 0)->targets[0] = target;
}

void ir_branch(struct ir_function *function, enum ir_condition condition, ir_value a, ir_value b,
               ir_label if_true, ir_label if_false)
{
    struct ir_instruction *branch = append(function, IR_BRANCH, 0);
    branch->condition = condition;
    branch->a = a;
    branch->b = b;
    branch->targets[0] = if_true;
    branch->targets[1] = if_false;
}

void ir_switch(struct ir_function *function, ir_value index, const ir_label *labels, uint32_t count,
               ir_label otherwise)
{
    struct ir_switch *table =
        arena_new(&function->arena, 1, sizeof *table + (count + 1) * sizeof(ir_label));
    table->count = count;
    for (uint32_t i = 0; i < count; i++)
        table->labels[i] = labels[i];
    table->labels[count] = otherwise;
    struct ir_instruction *instruction = append(function, IR_SWITCH, 0);
    instruction->a = index;
    instruction->table = table;
}

void ir_return(struct ir_function *function, ir_value value)
{
    value = narrowed(function, function->signature.result.type, value);
    append(function, IR_RETURN, 0)->a = value;
}

void ir_call_finally(struct ir_function *function, ir_region handler, ir_label next)
{
    struct ir_instruction *call = append(function, IR_CALL_FINALLY, 0);
    call->targets[0] = next;
    call->targets[1] = function->regions.items[handler].entry;
}

void ir_end_catch(struct ir_function *function, ir_label next)
{
    append(function, IR_END_CATCH, 0)->targets[0] = next;
}

void ir_end_finally(struct ir_function *function)
{
    append(function, IR_END_FINALLY, 0);
}

void ir_end_filter(struct ir_function *function, ir_value verdict)
{
    append(function, IR_END_FILTER, 0)->a = verdict;
}

void ir_unreachable(struct ir_function *function)
{
    append(function, IR_UNREACHABLE, 0);
}
