/* Arrays: the instructions for those of one dimension, and the methods that the runtime gives the
 * others. Those keep their lengths, then their lower bounds, in front of their elements. */
#include "aot/lower/state.h"

struct ir_address checked_element(struct lowering *lowering, ir_value base, ir_value length,
                                  struct value index, uint32_t size)
{
    struct ir_function *function = &lowering->function;
    if (index.type != IR_I32) {
        index.ir = lower_coerce(lowering, index, IR_I64);
        length = ir_convert(function, IR_I64, length, IR_UNSIGNED | IR_TO_UNSIGNED);
    }
    ir_range_check(function, index.ir, length);
    return (struct ir_address){base, index.ir, 0, size};
}

static ir_value length_of(struct lowering *lowering, ir_value array)
{
    return ir_load(&lowering->function, IR_I32, ir_at(array, LENGTH_OFFSET), IR_INVARIANT);
}

static struct ir_address pop_element(struct lowering *lowering, struct ir_parameter shape)
{
    struct value index = lower_pop(lowering);
    ir_value array = lower_pop_as(lowering, IR_REF);
    struct ir_address at =
        checked_element(lowering, array, length_of(lowering, array), index, lower_size(shape));
    at.offset = ELEMENTS_OFFSET;
    return at;
}

static void push_length(struct lowering *lowering)
{
    ir_value length = length_of(lowering, lower_pop_as(lowering, IR_REF));
    struct il_instruction next;
    if (!lower_next_is(lowering, IL_CONV_I4, &next))
        length = ir_convert(&lowering->function, IR_I64, length, IR_UNSIGNED | IR_TO_UNSIGNED);
    lower_push(lowering, length);
}

/* An array of references may be one of a derived type, so what goes in is checked. */
static void push_element_address(struct lowering *lowering, struct ir_parameter shape)
{
    if (shape.type != IR_REF || lowering->frame->is_readonly) {
        lower_push(lowering, ir_address_of(&lowering->function, pop_element(lowering, shape)));
        return;
    }
    ir_value type = lower_type_handle(
        lowering, lower_token_type(lowering, lowering->frame->instruction.operand));
    ir_value index = lower_pop_as(lowering, IR_I64), array = lower_pop_as(lowering, IR_REF);
    ir_null_check(&lowering->function, array);
    lower_push(lowering,
               LOWER_ROUTINE(lowering, ROUTINE_ELEMENT_ADDRESS, IR_BYREF, array, index, type));
}

/* The type of array that the instruction expects, if a test for that is worth it; else NULL. */
static const struct type *likely_vector(struct lowering *lowering)
{
    const struct il_instruction *instruction = &lowering->frame->instruction;
    if (!lowering->is_hot || lowering->is_cold || lowering->target->whole_program ||
        instruction->opcode != IL_STELEM)
        return NULL;
    const struct type *element = lower_token_type(lowering, instruction->operand);
    return can_name(lowering, element) ? type_vector(element) : NULL;
}

/* Null suits any array, and what the instruction names suits an array of exactly that. */
static void store_unless_covariant(struct lowering *lowering, const struct type *vector,
                                   ir_value array, struct value index, ir_value object)
{
    struct ir_function *function = &lowering->function;
    ir_label plain = ir_new_label(function), filled = ir_new_label(function),
             other = ir_new_label(function), after = ir_new_label(function);
    struct ir_address at =
        checked_element(lowering, array, length_of(lowering, array), index, IR_WORD);
    at.offset = ELEMENTS_OFFSET;
    ir_branch(function, IR_EQ, object, lower_integer(lowering, IR_REF, 0), plain, filled);
    lower_begin_block(lowering, filled);
    ir_branch(function, IR_EQ, ir_load(function, IR_I64, ir_at(array, 0), IR_INVARIANT),
              lower_type_handle(lowering, vector), plain, other);
    bool was_rare = lowering->is_rare;
    lowering->is_rare = true;
    lower_begin_block(lowering, other);
    LOWER_ROUTINE(lowering, ROUTINE_STORE_ELEMENT, IR_VOID, array,
                  lower_coerce(lowering, index, IR_I64), object);
    ir_jump(function, after);
    lowering->is_rare = was_rare;
    lower_begin_block(lowering, plain);
    ir_store(function, IR_REF, at, object, IR_IN_HEAP);
    lower_end_if(lowering, after);
}

static void store_element(struct lowering *lowering, struct ir_parameter shape)
{
    struct value value = lower_pop(lowering);
    int64_t bits;
    if (shape.type != IR_REF || lower_is_constant(lowering, value.ir, &bits)) {
        lower_store(lowering, shape, pop_element(lowering, shape), value, IR_IN_HEAP);
        return;
    }
    struct value index = lower_pop(lowering);
    ir_value array = lower_pop_as(lowering, IR_REF), object = lower_coerce(lowering, value, IR_REF);
    lower_settle_stack(lowering);
    const struct type *vector = likely_vector(lowering);
    if (vector) {
        store_unless_covariant(lowering, vector, array, index, object);
        return;
    }
    ir_value position = lower_coerce(lowering, index, IR_I64);
    ir_null_check(&lowering->function, array);
    LOWER_ROUTINE(lowering, ROUTINE_STORE_ELEMENT, IR_VOID, array, position, object);
}

void lower_vector(struct lowering *lowering)
{
    const struct il_instruction *instruction = &lowering->frame->instruction;
    enum il_opcode opcode = instruction->opcode;
    if (opcode == IL_NEWARR) {
        const struct type *element = lower_token_type(lowering, instruction->operand);
        lower_push(lowering, lower_new_vector(lowering, element, lower_pop_as(lowering, IR_I64)));
        return;
    }
    if (opcode == IL_LDLEN) {
        push_length(lowering);
        return;
    }
    struct ir_parameter shape = shape_of_opcode(lowering);
    if (opcode == IL_LDELEMA)
        push_element_address(lowering, shape);
    else if (opcode <= IL_LDELEM_REF || opcode == IL_LDELEM)
        lower_push_value(lowering, lower_load(lowering, shape, pop_element(lowering, shape)));
    else
        store_element(lowering, shape);
}

static void new_array(struct lowering *lowering, const struct type *type, uint32_t count)
{
    struct ir_function *function = &lowering->function;
    struct ir_layout *layout = ARENA_NEW(&lowering->arena, struct ir_layout);
    layout->size = count * sizeof(int32_t);
    ir_value numbers = ir_slot_address(function, ir_new_slot(function, layout, 0), 0);
    for (uint32_t i = count; i--;)
        ir_store(function, IR_I32, ir_at(numbers, i * sizeof(int32_t)),
                 lower_pop_as(lowering, IR_I32), 0);
    ir_value handle = lower_type_handle(lowering, type);
    lower_push(lowering, LOWER_ROUTINE(lowering, ROUTINE_NEW_ARRAY, IR_REF, handle,
                                       lower_integer(lowering, IR_I32, count), numbers));
}

static struct ir_address pop_array_element(struct lowering *lowering, uint32_t rank, uint32_t size)
{
    struct ir_function *function = &lowering->function;
    ir_value array = lower_coerce(lowering, *lower_peek(lowering, rank), IR_REF), position = 0;
    for (uint32_t i = 0; i < rank; i++) {
        int32_t offset = ELEMENTS_OFFSET + i * sizeof(int32_t);
        ir_value length = ir_load(function, IR_I32, ir_at(array, offset), IR_INVARIANT);
        ir_value least =
            ir_load(function, IR_I32, ir_at(array, offset + rank * sizeof(int32_t)), IR_FIELD);
        ir_value index = lower_coerce(lowering, *lower_peek(lowering, rank - 1 - i), IR_I32);
        index = ir_binary(function, IR_SUB, IR_I32, index, least, 0);
        ir_range_check(function, index, length);
        if (position)
            position = ir_binary(function, IR_MUL, IR_I32, position, length, 0);
        position = position ? ir_binary(function, IR_ADD, IR_I32, position, index, 0) : index;
    }
    lower_drop(lowering, rank + 1);
    position = ir_convert(function, IR_I64, position, IR_UNSIGNED | IR_TO_UNSIGNED);
    return (struct ir_address){array, position, ELEMENTS_OFFSET + 2 * rank * sizeof(int32_t), size};
}

/* All arrays of references of one rank share the runtime's Set, which checks what goes in. */
static void store_checked(struct lowering *lowering, const struct method *set)
{
    const struct type *object = type_primitive(lowering->system, ELEMENT_OBJECT);
    uint32_t rank = set->owner->number;
    const struct type *parameters[ARRAY_MOST_RANK + 1];
    for (uint32_t i = 0; i <= rank; i++)
        parameters[i] = i < rank ? type_primitive(lowering->system, ELEMENT_I4) : object;
    struct signature parts = *set->declared;
    parts.parameters = type_list_of(lowering->system, parameters, rank + 1);
    set = method_named(type_array(object, rank), set->name, signature_of(parts));
    struct call_site site = {set->declared, IR_REF};
    site.symbol = need_symbol(lowering, (struct need){NEED_CALL, .method = set});
    ir_null_check(&lowering->function,
                  lower_coerce(lowering, *lower_peek(lowering, rank + 1), IR_REF));
    lower_call_site(lowering, &site);
}

void lower_array_method(struct lowering *lowering, const struct method *method)
{
    const struct type *type = method->owner;
    uint32_t rank = type->kind == TYPE_ARRAY ? type->number : 1;
    uint32_t count = method->declared->parameters->count;
    if (rank == 1)
        lower_decline(lowering, "it calls a method of an array of one dimension");
    if (lowering->frame->instruction.opcode == IL_NEWOBJ && (count == rank || count == 2 * rank)) {
        new_array(lowering, type, count);
        return;
    }
    struct ir_parameter shape = lower_shape(lowering, type->element);
    bool sets = !strcmp(method->name, "Set"), gets = !strcmp(method->name, "Get");
    if (count != rank + sets || !(sets || gets || !strcmp(method->name, "Address")))
        lower_decline(lowering, MALFORMED);
    if (sets && shape.type == IR_REF) {
        store_checked(lowering, method);
        return;
    }
    if (!gets && shape.type == IR_REF && !lowering->frame->is_readonly)
        lower_decline(lowering, "it takes the address of a reference in a multidimensional array");
    struct value value = sets ? lower_pop(lowering) : (struct value){0};
    struct ir_address at = pop_array_element(lowering, rank, lower_size(shape));
    if (sets)
        lower_store(lowering, shape, at, value, IR_IN_HEAP);
    else if (gets)
        lower_push_value(lowering, lower_load(lowering, shape, at));
    else
        lower_push(lowering, ir_address_of(&lowering->function, at));
}
