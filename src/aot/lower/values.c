/* The evaluation stack, and how values of each type are held. */
#include "aot/lower/state.h"

enum {
    MOST_STRUCT_SIZE = 1 << 16,
    /* Smaller temporaries are not reused, since each on its own can move into registers. */
    LEAST_REUSED_SIZE = 2 * IR_WORD + 1,
};

const struct type *concrete(struct lowering *lowering, const struct type *type)
{
    if (type->primitive)
        return type;
    if (type->traits & HAS_VARIABLES)
        type = type_substitute(type, &lowering->shared);
    if (!lowering->target->whole_program)
        type = type_canonical(type);
    if (!type || (type->traits & HAS_VARIABLES))
        lower_decline(lowering, MALFORMED);
    return type;
}

const struct layout *lower_layout(struct lowering *lowering, const struct type *type)
{
    const struct layout *layout = layout_of(lowering->target->layouts, type);
    if (layout->problem)
        lower_decline(lowering, layout->problem);
    return layout;
}

static const struct ir_layout *struct_layout(struct lowering *lowering, const struct type *type)
{
    const struct ir_layout *known = (void *)map_get(&lowering->struct_layouts, type->id);
    if (known)
        return known;
    const struct layout *layout = lower_layout(lowering, type);
    if (layout->size > MOST_STRUCT_SIZE)
        lower_decline(lowering, "a struct is too large");
    struct ir_layout *made = ARENA_NEW(&lowering->lasting, struct ir_layout);
    made->size = layout->size;
    lowering->target->machine->convention->classify(lowering->runtime, lowering->target->layouts,
                                                    type, made);
    if (layout->words) {
        static const uint8_t TYPES[] = {[WORD_REFERENCE] = IR_REF, [WORD_BYREF] = IR_BYREF};
        size_t count = align_up(layout->size, IR_WORD) / IR_WORD;
        uint8_t *words = ARENA_ARRAY(&lowering->lasting, uint8_t, count);
        for (size_t i = 0; i < count; i++)
            words[i] = TYPES[layout->words[i]];
        made->words = words;
    }
    *map_slot(&lowering->struct_layouts, type->id) = (uintptr_t)made;
    return made;
}

struct ir_parameter lower_shape(struct lowering *lowering, const struct type *type)
{
    static const uint8_t TYPES[] = {
        [ELEMENT_BOOLEAN] = IR_U8,
        [ELEMENT_CHAR] = IR_U16,
        [ELEMENT_I1] = IR_I8,
        [ELEMENT_U1] = IR_U8,
        [ELEMENT_I2] = IR_I16,
        [ELEMENT_U2] = IR_U16,
        [ELEMENT_I4] = IR_I32,
        [ELEMENT_U4] = IR_I32,
        [ELEMENT_I8] = IR_I64,
        [ELEMENT_U8] = IR_I64,
        [ELEMENT_R4] = IR_F32,
        [ELEMENT_R8] = IR_F64,
        [ELEMENT_I] = IR_I64,
        [ELEMENT_U] = IR_I64,
        [ELEMENT_CLASS] = IR_REF,
        [ELEMENT_BYREF] = IR_BYREF,
        [ELEMENT_VALUETYPE] = IR_STRUCT,
    };
    enum element storage = storage_of(type);
    if (type->primitive ? storage == ELEMENT_VALUETYPE
                        : storage == ELEMENT_NONE || type_is_value(type)) {
        note_type(lowering, type, USE_DECLARES);
        type = concrete(lowering, type);
        if (type_definition(type) == lowering->variable_vector)
            type = simd_sized_type(lowering, type);
        storage = storage_of(type);
        if (storage == ELEMENT_NONE)
            lower_decline(lowering, LOWER_MISSING);
        if (type_is_value(type))
            assume_layout(lowering, type);
    }
    return (struct ir_parameter){
        TYPES[storage], storage == ELEMENT_VALUETYPE ? struct_layout(lowering, type) : NULL};
}

uint32_t lower_size(struct ir_parameter shape)
{
    return shape.layout ? shape.layout->size : ir_size_of(shape.type);
}

static enum type_use use_by(enum il_opcode opcode)
{
    switch (opcode) {
    case IL_BOX:
    case IL_LDTOKEN:
    case IL_CONSTRAINED:
        return USE_ACTIVATES;
    case IL_INITOBJ:
    case IL_LDOBJ:
    case IL_STOBJ:
    case IL_SIZEOF:
    case IL_LDELEM:
    case IL_STELEM:
        return USE_DECLARES;
    default:
        return USE_TESTS;
    }
}

const struct type *lower_token_type(struct lowering *lowering, uint32_t token)
{
    const struct type *type =
        resolve_type(lowering->frame->scope, token, &lowering->frame->context);
    if (!type || type_missing_part(type))
        lower_decline(lowering, LOWER_MISSING);
    note_type(lowering, type, use_by(lowering->frame->instruction.opcode));
    check_type_access(lowering, token);
    return type;
}

bool lower_is_constant(struct lowering *lowering, ir_value value, int64_t *bits)
{
    const struct ir_value_info *info = &lowering->function.values.items[value];
    *bits = info->bits;
    return info->kind == IR_CONSTANT && !ir_is_float(info->type);
}

ir_value lower_integer(struct lowering *lowering, enum ir_type type, int64_t bits)
{
    return ir_constant(&lowering->function, type, bits);
}

ir_value lower_temporary(struct lowering *lowering, struct ir_parameter shape)
{
    struct ir_function *function = &lowering->function;
    const struct ir_layout *layout = shape.layout ? shape.layout : ir_scalar_layout(shape.type);
    /* A filter runs in the middle of another statement, and a handler is rare. */
    bool is_reused = layout->size >= LEAST_REUSED_SIZE && !in_handler(lowering);
    for (size_t i = 0; is_reused && i < lowering->temporaries.count; i++) {
        struct temporary *temporary = &lowering->temporaries.items[i];
        if (temporary->layout == layout && temporary->statement != lowering->statement) {
            temporary->statement = lowering->statement;
            return temporary->address;
        }
    }
    ir_value address = ir_slot_address(function, ir_new_slot(function, layout, 0), 0);
    if (is_reused)
        vec_push(&lowering->temporaries, (struct temporary){layout, address, lowering->statement});
    return address;
}

void lower_push_value(struct lowering *lowering, struct value value)
{
    vec_push(&lowering->stack, value);
}

void lower_push(struct lowering *lowering, ir_value scalar)
{
    lower_push_value(lowering, (struct value){scalar, ir_type_of(&lowering->function, scalar)});
}

void lower_push_int(struct lowering *lowering, int32_t number)
{
    lower_push(lowering, lower_integer(lowering, IR_I32, number));
}

struct value *lower_peek(struct lowering *lowering, size_t depth)
{
    if (lowering->stack.count - lowering->frame->stack_base <= depth)
        lower_decline(lowering, MALFORMED);
    return vec_last(&lowering->stack) - depth;
}

void lower_insert(struct lowering *lowering, size_t depth, struct value value)
{
    lower_push_value(lowering, value);
    struct value *place = lower_peek(lowering, depth);
    memmove(place + 1, place, depth * sizeof value);
    *place = value;
}

void lower_drop(struct lowering *lowering, size_t count)
{
    if (count)
        lower_peek(lowering, count - 1);
    lowering->stack.count -= count;
}

const struct value *take_arguments(struct lowering *lowering, size_t count)
{
    lower_drop(lowering, count);
    return arena_copy(&lowering->arena,
                      count ? lowering->stack.items + lowering->stack.count : (void *)"",
                      count * sizeof(struct value));
}

/* RuntimeTypeHandle and its like are structs of one reference. */
struct value handle_struct(struct lowering *lowering, ir_value object)
{
    static const uint8_t WORDS[] = {IR_REF};
    static const struct ir_layout LAYOUT = {IR_WORD, WORDS, {IR_I64}};
    ir_value address = lower_temporary(lowering, (struct ir_parameter){IR_STRUCT, &LAYOUT});
    ir_store(&lowering->function, IR_REF, ir_at(address, 0), object, IR_NOT_IN_HEAP);
    return (struct value){address, IR_STRUCT, .layout = &LAYOUT};
}

void lower_realize(struct lowering *lowering, struct value *value)
{
    ir_value made;
    switch (value->form) {
    case FORM_TYPE_TOKEN:
    case FORM_TYPE_OBJECT:
        made = LOWER_ROUTINE(lowering, ROUTINE_TYPE_OBJECT, IR_REF,
                             lower_type_handle(lowering, value->named_type));
        break;
    case FORM_FIELD_TOKEN:
        made = need_value(lowering, (struct need){NEED_FIELD_HANDLE, .field = value->named_field});
        made = LOWER_ROUTINE(lowering, ROUTINE_FIELD_OBJECT, IR_REF, made);
        break;
    case FORM_FUNCTION:
        made = need_value(lowering, (struct need){NEED_ENTRY_POINT, .method = value->named_method});
        break;
    default:
        return;
    }
    *value = value->type == IR_STRUCT ? handle_struct(lowering, made)
                                      : (struct value){made, value->type};
}

struct value lower_pop(struct lowering *lowering)
{
    struct value value = *lower_peek(lowering, 0);
    lowering->stack.count--;
    lower_realize(lowering, &value);
    return value;
}

static bool is_word(enum ir_type type)
{
    return type == IR_I64 || ir_is_pointer(type);
}

/* IL converts silently between int32 and native int, among pointers, and between the floats. */
ir_value lower_coerce(struct lowering *lowering, struct value value, enum ir_type type)
{
    struct ir_function *function = &lowering->function;
    lower_realize(lowering, &value);
    type = ir_widened(type);
    if (value.type == type)
        return value.ir;
    if (ir_is_float(value.type) && ir_is_float(type))
        return ir_convert(function, type, value.ir, 0);
    int64_t bits;
    if (value.type == IR_I32 && is_word(type) && type != IR_REF) {
        if (lower_is_constant(lowering, value.ir, &bits))
            return lower_integer(lowering, type, bits);
        value = (struct value){ir_convert(function, IR_I64, value.ir, 0), IR_I64};
    }
    if (value.type == IR_I64 && type == IR_I32)
        return ir_convert(function, IR_I32, value.ir, 0);
    if (!is_word(value.type) || !is_word(type))
        lower_decline(lowering, MALFORMED);
    return value.type == type ? value.ir : ir_move(function, type, value.ir);
}

ir_value lower_argument(struct lowering *lowering, struct value value, struct ir_parameter shape)
{
    lower_realize(lowering, &value);
    if (shape.type != IR_STRUCT)
        return lower_coerce(lowering, value, shape.type);
    if (value.type != IR_STRUCT || value.layout->size != shape.layout->size)
        lower_decline(lowering, MALFORMED);
    return value.ir;
}

ir_value lower_pop_as(struct lowering *lowering, enum ir_type type)
{
    return lower_coerce(lowering, lower_pop(lowering), type);
}

ir_value lower_pop_pointer(struct lowering *lowering)
{
    struct value value = lower_pop(lowering);
    return is_word(value.type) ? value.ir : lower_coerce(lowering, value, IR_I64);
}

void lower_settle_stack(struct lowering *lowering)
{
    for (size_t i = lowering->frame->stack_base; i < lowering->stack.count; i++) {
        struct value *value = &lowering->stack.items[i];
        if (value->form != FORM_BORROWED)
            continue;
        ir_value copy = lower_temporary(lowering, (struct ir_parameter){IR_STRUCT, value->layout});
        ir_copy(&lowering->function, value->layout, ir_at(copy, 0), ir_at(value->ir, 0),
                IR_NOT_IN_HEAP);
        *value = (struct value){copy, IR_STRUCT, .layout = value->layout};
    }
}

static unsigned access_flags(const struct lowering *lowering)
{
    const struct frame *frame = lowering->frame;
    if (frame->is_volatile)
        return IR_VOLATILE | (frame->is_unaligned ? IR_UNALIGNED : 0);
    return frame->names_field ? IR_FIELD : 0;
}

struct value lower_load(struct lowering *lowering, struct ir_parameter shape, struct ir_address at)
{
    struct ir_function *function = &lowering->function;
    if (shape.type == IR_VOID)
        lower_decline(lowering, MALFORMED);
    if (shape.type != IR_STRUCT)
        return (struct value){ir_load(function, shape.type, at, access_flags(lowering)),
                              ir_widened(shape.type)};
    if (lowering->frame->is_volatile) {
        ir_value copy = lower_temporary(lowering, shape);
        ir_copy(function, shape.layout, ir_at(copy, 0), at, IR_NOT_IN_HEAP | IR_VOLATILE);
        return (struct value){copy, IR_STRUCT, .layout = shape.layout};
    }
    if (!at.index && function->values.items[at.base].kind != IR_SLOT_ADDRESS)
        ir_null_check(function, at.base);
    bool is_plain = !at.index && !at.offset && ir_type_of(function, at.base) != IR_REF;
    return (struct value){is_plain ? at.base : ir_address_of(function, at), IR_STRUCT,
                          FORM_BORROWED, .layout = shape.layout};
}

void lower_clear(struct lowering *lowering, struct ir_parameter shape, struct ir_address at)
{
    struct ir_function *function = &lowering->function;
    lower_settle_stack(lowering);
    if (shape.layout)
        ir_zero(function, shape.layout, at);
    else
        ir_store(function, shape.type, at, lower_integer(lowering, shape.type, 0), 0);
}

void lower_store(struct lowering *lowering, struct ir_parameter shape, struct ir_address at,
                 struct value value, unsigned flags)
{
    ir_value source = lower_argument(lowering, value, shape);
    lower_settle_stack(lowering);
    flags |= access_flags(lowering);
    if (shape.layout)
        ir_copy(&lowering->function, shape.layout, at, ir_at(source, 0), flags);
    else
        ir_store(&lowering->function, shape.type, at, source, flags);
}
