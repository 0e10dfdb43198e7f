/* Types. A runtime describes a type and all its parts again before each event that needs it, so the
 * latest description of each handle is kept, and such an event takes a snapshot of its types. */
#include "model/process.h"

enum { TYPE_IS_ARRAY = 0x8, RANK_SHIFT = 8, RANK_MASK = 0x3F, TOKEN_ROW_MASK = 0xFFFFFF };

/* Ends the walk over a description that refers to itself. */
enum { MOST_DEPTH = 256 };

/* ECMA-335, II.23.1.16. */
enum {
    ELEMENT_POINTER = 0x0F,
    ELEMENT_BYREF = 0x10,
    ELEMENT_TYPE_VARIABLE = 0x13,
    ELEMENT_FUNCTION_POINTER = 0x1B,
    ELEMENT_VECTOR = 0x1D,
    ELEMENT_METHOD_VARIABLE = 0x1E,
};

/* Arrays, pointers and function pointers carry tokens that mean nothing, and an enum carries its
 * underlying type's element. So the element decides first, and only among these few. */
static struct model_type shape_of(uint32_t token, uint32_t flags, uint8_t element)
{
    if (flags & TYPE_IS_ARRAY && element == ELEMENT_VECTOR)
        return (struct model_type){MODEL_TYPE_VECTOR};
    if (flags & TYPE_IS_ARRAY)
        return (struct model_type){MODEL_TYPE_ARRAY, .rank = flags >> RANK_SHIFT & RANK_MASK};
    if (element == ELEMENT_POINTER || element == ELEMENT_BYREF)
        return (struct model_type){element == ELEMENT_BYREF ? MODEL_TYPE_BYREF
                                                            : MODEL_TYPE_POINTER};
    if (element == ELEMENT_FUNCTION_POINTER || element == ELEMENT_TYPE_VARIABLE ||
        element == ELEMENT_METHOD_VARIABLE || !(token & TOKEN_ROW_MASK))
        return (struct model_type){MODEL_TYPE_OPAQUE};
    return (struct model_type){MODEL_TYPE_DEFINITION, .token = token};
}

static void describe_type(struct process *process, uint64_t handle, struct model_type shape)
{
    uint64_t *number = map_slot(&process->type_handles, handle);
    if (!*number) {
        vec_push(&process->types, (struct type_record){shape});
        *number = process->types.count;
    }
    struct type_record *record = &process->types.items[*number - 1];
    if (memcmp(&record->shape, &shape, sizeof shape) != 0) {
        record->shape = shape;
        process->type_epoch++;
    }
}

static void take_type(struct process *process, const struct type_description *given)
{
    struct model_type shape = shape_of(given->token, given->flags, given->element);
    if (shape.kind == MODEL_TYPE_DEFINITION)
        shape.assembly = process_module(process, given->module);
    else if (given->arity != 1) /* Mono gives a pointer no element */
        shape = (struct model_type){MODEL_TYPE_OPAQUE};
    if (given->arity && shape.kind != MODEL_TYPE_OPAQUE)
        shape.arguments = interner_add(&process->handle_lists, given->arguments,
                                       given->arity * sizeof *given->arguments);
    describe_type(process, given->handle, shape);
}

/* A snapshot from the current epoch is still valid. */
static bool is_news(const struct process *process, uint64_t *epoch)
{
    bool is_due = *epoch != process->type_epoch;
    if (is_due)
        *epoch = process->type_epoch;
    return is_due;
}

void on_bulk_type(struct process *process, const struct types_note *note)
{
    if (!is_news(process, &note->types->epoch))
        return;
    for (size_t i = 0; i < note->types->count; i++)
        if (is_news(process, &note->types->items[i]->epoch))
            take_type(process, note->types->items[i]);
}

static uint32_t snapshot_type(struct process *process, uint64_t handle, unsigned depth);

static bool snapshot_list(struct process *process, struct cursor handles, unsigned depth,
                          uint32_t *list)
{
    AUTO_VEC u32_vec types = {0};
    while (cursor_left(&handles))
        if (!vec_push(&types, snapshot_type(process, cursor_u64(&handles), depth)))
            return false;
    *list = type_table_add_list(&process->snapshots, types.items, types.count);
    return true;
}

static struct cursor handles_in(const struct process *process, uint32_t list)
{
    return cursor_over(interner_bytes(&process->handle_lists, list), 0);
}

static uint32_t snapshot_type(struct process *process, uint64_t handle, unsigned depth)
{
    uint64_t number = map_get(&process->type_handles, handle);
    if (!number || depth == MOST_DEPTH)
        return 0;
    struct type_record *record = &process->types.items[number - 1];
    if (record->snapshot && record->snapshot_epoch == process->type_epoch)
        return record->snapshot;
    struct model_type type = record->shape;
    if (!snapshot_list(process, handles_in(process, type.arguments), depth + 1, &type.arguments))
        return 0;
    record->snapshot_epoch = process->type_epoch;
    return record->snapshot = type_table_add(&process->snapshots, type);
}

uint32_t process_type(struct process *process, uint64_t handle)
{
    return snapshot_type(process, handle, 0);
}

bool process_method_types(struct process *process, uint32_t handles, struct model_method *method)
{
    struct cursor list = handles_in(process, handles);
    uint32_t owner = process_type(process, cursor_u64(&list));
    if (!owner || !snapshot_list(process, list, 0, &method->arguments))
        return false;
    method->owner = owner;
    return true;
}
