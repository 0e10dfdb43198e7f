#include "model/notes.h"

#include "base/text.h"

/* Reserves a note up to its member `last`, and appends `tail` as that. */
#define NOTE_WITH_TAIL(out, type, last, tail)                                                      \
    ((type *)reserve_with_tail(out, offsetof(type, last), tail))

static void *reserve_with_tail(struct buffer *out, size_t size, struct bytes tail)
{
    uint8_t *note = buffer_extend(out, size + tail.size);
    memcpy(note + size, tail.data, tail.size);
    return note;
}

static struct event_note *add_event(const struct event *event, struct cursor *payload,
                                    struct buffer *out)
{
    struct event_note *note = NOTE_WITH_TAIL(out, struct event_note, payload, cursor_rest(payload));
    note->thread = event->thread;
    note->offset = event->offset;
    note->stack = NULL;
    return note;
}

void note_event(struct note_taker *taker, const struct event *event, struct cursor *payload,
                struct buffer *out)
{
    (void)taker;
    add_event(event, payload, out);
}

/* What is equal in two processes is still not the same. */
static uint64_t *find_in_process(struct map *known, const struct event *event, const void *data,
                                 size_t size)
{
    return map_slot(known, hash_bytes(data, size) + event->process);
}

static uint32_t number_stack(struct note_taker *taker, const struct event *event)
{
    struct event_stack *stack = event->stack;
    if (!stack->memo || stack->memo >> 32 != event->process) {
        size_t depth = MIN_OF(stack->depth, taker->deepest_frame);
        uint64_t *number = find_in_process(&taker->known_stacks, event, stack->addresses,
                                           depth * sizeof *stack->addresses);
        if (!*number)
            *number = ++taker->stack_count;
        stack->memo = (uint64_t)event->process << 32 | *number;
    }
    return (uint32_t)stack->memo;
}

void note_event_with_stack(struct note_taker *taker, const struct event *event,
                           struct cursor *payload, struct buffer *out)
{
    struct event_note *note = add_event(event, payload, out);
    note->stack = event->stack;
    note->stack_number = event->stack ? number_stack(taker, event) : 0;
}

/* NULL if it is malformed. */
static struct type_description *read_type(struct note_taker *taker, const struct event *event,
                                          struct cursor *payload)
{
    const uint8_t *start = payload->at;
    struct type_description type = {.handle = cursor_u64(payload)};
    type.module = cursor_u64(payload);
    type.token = cursor_u32(payload);
    type.flags = cursor_u32(payload);
    type.element = cursor_u8(payload);
    cursor_utf16(payload); /* a name, which is empty unless a GC keyword asks for it */
    type.arity = cursor_u32(payload);
    struct bytes arguments = cursor_bytes(payload, type.arity * sizeof(uint64_t));
    if (!cursor_ok(payload))
        return NULL;
    uint64_t *known =
        find_in_process(&taker->known_types, event, start, (size_t)(payload->at - start));
    if (!*known) {
        struct type_description *kept = arena_take(&taker->types, sizeof type + arguments.size);
        *kept = type;
        memcpy(kept->arguments, arguments.data, arguments.size);
        *known = (uintptr_t)kept;
    }
    return (struct type_description *)*known;
}

static struct type_descriptions *read_types(struct note_taker *taker, const struct event *event,
                                            struct cursor *payload)
{
    struct type_descriptions list = {0};
    uint32_t count = cursor_u32(payload);
    cursor_skip(payload, sizeof(uint16_t)); /* the instance */
    taker->scratch.size = 0;
    buffer_append(&taker->scratch, &list, sizeof list);
    for (struct type_description *type;
         list.count < count && (type = read_type(taker, event, payload)); list.count++)
        *BUFFER_NEW(&taker->scratch, struct type_description *) = type;
    memcpy(taker->scratch.data, &list, sizeof list);
    return arena_copy(&taker->types, taker->scratch.data, taker->scratch.size);
}

void note_bulk_type(struct note_taker *taker, const struct event *event, struct cursor *payload,
                    struct buffer *out)
{
    uint64_t *known =
        find_in_process(&taker->known_type_lists, event, event->payload.data, event->payload.size);
    if (!*known)
        *known = (uintptr_t)read_types(taker, event, payload);
    BUFFER_NEW(out, struct types_note)->types = (struct type_descriptions *)*known;
}

void note_method_details(struct note_taker *taker, const struct event *event,
                         struct cursor *payload, struct buffer *out)
{
    (void)taker, (void)event;
    uint64_t handle = cursor_u64(payload);
    struct bytes owner = cursor_bytes(payload, sizeof(uint64_t));
    uint32_t token = cursor_u32(payload);
    uint32_t arity = cursor_u32(payload);
    cursor_skip(payload, sizeof(uint64_t)); /* the loader module is not the token's module */
    struct bytes arguments = cursor_bytes(payload, arity * sizeof(uint64_t));
    if (!cursor_ok(payload))
        return;
    struct details_note *note = NOTE_WITH_TAIL(out, struct details_note, type_handles, owner);
    note->handle = handle;
    note->token = token;
    buffer_append(out, arguments.data, arguments.size);
}

static name_id add_name(struct note_taker *taker, struct bytes utf16)
{
    taker->scratch.size = 0;
    text_from_utf16(&taker->scratch, utf16);
    return model_add_name(taker->model, buffer_string(&taker->scratch));
}

/* 0 if there are none. */
static uint64_t number_names(struct note_taker *taker, struct cursor *payload)
{
    struct bytes type = cursor_utf16(payload);
    struct bytes name = cursor_utf16(payload);
    struct bytes signature = cursor_utf16(payload);
    if (!cursor_ok(payload) || !name.size)
        return 0;
    uint64_t *number =
        map_slot(&taker->known_names, hash_bytes(type.data, (size_t)(payload->at - type.data)));
    if (!*number) {
        struct method_names names = {add_name(taker, type)};
        names.name = add_name(taker, name);
        names.signature = add_name(taker, signature);
        vec_push(&taker->names, names);
        *number = taker->names.count;
    }
    return *number;
}

/* If the bytes up to a guessed end are known names, the guess was right, and there is no need to
 * look for where each name ends. */
static void read_names(struct note_taker *taker, struct cursor *payload, size_t guessed_rest,
                       struct method_names *names)
{
    size_t size = cursor_left(payload) - MIN_OF(guessed_rest, cursor_left(payload));
    uint64_t number = map_get(&taker->known_names, hash_bytes(payload->at, size));
    if (number)
        cursor_skip(payload, size);
    else
        number = number_names(taker, payload);
    if (number)
        *names = taker->names.items[number - 1];
}

static void read_usual_names(struct note_taker *taker, const struct event *event,
                             struct cursor *payload, struct method_note *note)
{
    uint16_t *rest = &taker->bytes_after_names[event->type->known];
    read_names(taker, payload, *rest, &note->names);
    *rest = (uint16_t)cursor_left(payload);
}

static uint16_t read_clr_instance(struct cursor *payload)
{
    return cursor_left(payload) ? cursor_u16(payload) : 0;
}

static struct method_note *begin_method(const struct event *event, struct cursor *payload,
                                        struct buffer *out)
{
    struct method_note *note = BUFFER_NEW(out, struct method_note);
    *note = (struct method_note){.thread = event->thread};
    note->handle = cursor_u64(payload);
    return note;
}

/* Takes back the method note that was begun, unless it is wanted. Returns whether it stays. */
static bool keep_if(bool is_wanted, struct buffer *out)
{
    out->size -= is_wanted ? 0 : sizeof(struct method_note);
    return is_wanted;
}

void note_jitting_started(struct note_taker *taker, const struct event *event,
                          struct cursor *payload, struct buffer *out)
{
    struct method_note *note = begin_method(event, payload, out);
    note->module = cursor_u64(payload);
    note->token = cursor_u32(payload);
    note->size = cursor_u32(payload);
    if (!keep_if(cursor_ok(payload), out))
        return;
    read_usual_names(taker, event, payload, note);
    note->clr_instance = read_clr_instance(payload);
}

void note_entry_point(struct note_taker *taker, const struct event *event, struct cursor *payload,
                      struct buffer *out)
{
    struct method_note *note = begin_method(event, payload, out);
    read_usual_names(taker, event, payload, note);
    note->address = cursor_u64(payload);
    note->clr_instance = read_clr_instance(payload);
    keep_if(cursor_ok(payload), out);
}

/* A load, an unload, or a line of rundown; with names if it is the verbose form. */
void note_method_code(struct note_taker *taker, const struct event *event, struct cursor *payload,
                      struct buffer *out)
{
    enum known_event kind = event->type->known;
    struct method_note *note = begin_method(event, payload, out);
    note->module = cursor_u64(payload);
    note->address = cursor_u64(payload);
    note->size = cursor_u32(payload);
    note->token = cursor_u32(payload);
    note->flags = (uint16_t)cursor_u32(payload); /* the rest tell hot from cold code */
    bool is_helper = note->flags & CODE_IS_HELPER;
    bool ends_jitting = note->flags & CODE_IS_JITTED &&
                        (kind == EVENT_MethodLoad || kind == EVENT_MethodLoadVerbose);
    if (!keep_if(cursor_ok(payload) && (!is_helper || ends_jitting), out) || is_helper)
        return;
    if (kind == EVENT_MethodLoadVerbose || kind == EVENT_MethodUnloadVerbose ||
        kind == EVENT_MethodDCStartVerbose || kind == EVENT_MethodDCEndVerbose)
        read_usual_names(taker, event, payload, note);
    note->clr_instance = read_clr_instance(payload);
}

/* A chunk of instrumentation data; with the method's token and names if it is the verbose form. */
void note_counts(struct note_taker *taker, const struct event *event, struct cursor *payload,
                 struct buffer *out)
{
    cursor_skip(payload, sizeof(uint16_t)); /* the instance */
    uint32_t chunk = cursor_u32(payload);
    uint32_t size = cursor_u32(payload);
    struct method_note method = {.handle = cursor_u64(payload)};
    if (event->type->known == EVENT_JitInstrumentationDataVerbose) {
        method.module = cursor_u64(payload);
        method.token = cursor_u32(payload);
        read_names(taker, payload, size, &method.names);
    }
    uint64_t offset = cursor_offset(payload);
    struct bytes data = cursor_bytes(payload, size);
    if (!cursor_ok(payload))
        return;
    struct counts_note *note = NOTE_WITH_TAIL(out, struct counts_note, data, data);
    note->method = method;
    note->offset = offset;
    note->chunk = chunk;
}

void note_taker_free(struct note_taker *taker)
{
    map_free(&taker->known_names);
    map_free(&taker->known_types);
    map_free(&taker->known_type_lists);
    map_free(&taker->known_stacks);
    vec_free(&taker->names);
    arena_free(&taker->types);
    buffer_free(&taker->scratch);
}
