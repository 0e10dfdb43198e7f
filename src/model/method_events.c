/* Methods and their code. Each event tells a part: MethodDetails the type arguments, JittingStarted
 * the token and names, R2RGetEntryPoint only names, a load or rundown event where the code lies. */
#include "model/process.h"

enum { TIER_SHIFT = 7, TIER_MASK = 7 };
/* A method has a body for each tier and each loop that was replaced. Only a dynamic method that is
 * made over and over under one handle has more, and those are gone. */
enum { MOST_BODIES_IN_USE = 256 };

static struct method_record *record_at(const struct process *process, uint32_t number)
{
    return &process->methods.items[number - 1];
}

static struct compilation *compilation_at(const struct process *process, uint64_t number)
{
    return &process->run->compilations.items[number - 1];
}

uint32_t process_method(struct process *process, uint64_t handle)
{
    uint64_t *number = map_slot(&process->method_handles, handle);
    if (!*number) {
        vec_push(&process->methods, (struct method_record){0});
        *number = process->methods.count;
    }
    return (uint32_t)*number;
}

static uint32_t reuse_handle(struct process *process, uint64_t handle)
{
    map_remove(&process->method_handles, handle);
    return process_method(process, handle);
}

static bool differ(uint64_t known, uint64_t given)
{
    return known && given && known != given;
}

/* Most events repeat a method's names. Knowing them by their hash spares finding where each ends.
 */
static bool skip_known_names(const struct method_record *record, struct cursor *payload)
{
    if (!record->names_size || record->names_size > cursor_left(payload) ||
        hash_bytes(payload->at, record->names_size) != record->names_hash)
        return false;
    cursor_skip(payload, record->names_size);
    return true;
}

static void read_names(struct process *process, struct cursor *payload,
                       struct method_record *record)
{
    const uint8_t *start = payload->at;
    struct bytes type = cursor_utf16(payload);
    struct bytes name = cursor_utf16(payload);
    struct bytes signature = cursor_utf16(payload);
    if (!cursor_ok(payload) || !name.size)
        return;
    record->names_size = (uint32_t)(payload->at - start);
    record->names_hash = hash_bytes(start, record->names_size);
    record->method.type_name = process_text(process, type);
    record->method.name = process_text(process, name);
    record->method.signature = process_text(process, signature);
}

/* `names` stands at the event's three names, and is moved past them; NULL if it has none. */
static uint32_t identify(struct process *process, uint64_t handle, uint64_t module_handle,
                         uint32_t token, struct cursor *names)
{
    uint32_t module = process_module(process, module_handle);
    uint32_t number = process_method(process, handle);
    struct method_record *record = record_at(process, number);
    bool is_another =
        differ(record->method.assembly, module) || differ(record->method.token, token);
    bool has_new_names = names && (is_another || !skip_known_names(record, names));
    if (is_another || (has_new_names && record->names_size))
        record = record_at(process, number = reuse_handle(process, handle));
    if (module) {
        record->method.assembly = module;
        record->method.token = token;
    }
    if (has_new_names)
        read_names(process, names, record);
    return number;
}

/* Ties a handle to its token and type arguments. */
void on_method_details(struct process *process, const struct event *event, struct cursor *payload)
{
    uint64_t handle = cursor_u64(payload);
    uint64_t owner = cursor_u64(payload);
    struct model_method given = {.token = cursor_u32(payload)};
    uint32_t arity = cursor_u32(payload);
    cursor_skip(payload, sizeof(uint64_t)); /* the loader module is not the token's module */
    struct bytes arguments = cursor_bytes(payload, arity * sizeof(uint64_t));
    if (!cursor_ok(payload))
        return;
    /* The event comes again with each tier. It says nothing new unless a type handle was reused. */
    struct method_record *record = record_at(process, process_method(process, handle));
    uint64_t details_hash =
        hash_bytes(event->payload.data, event->payload.size) + process->type_epoch;
    if (record->details_hash == details_hash)
        return;
    process->scratch.size = 0;
    buffer_u64(&process->scratch, owner);
    buffer_append(&process->scratch, arguments.data, arguments.size);
    uint32_t handles =
        interner_add(&process->handle_lists, process->scratch.data, process->scratch.size);
    bool is_described = process_method_types(process, handles, &given);
    if (differ(record->method.token, given.token) || differ(record->detail_handles, handles) ||
        (is_described && record->method.owner &&
         (record->method.owner != given.owner || record->method.arguments != given.arguments)))
        record = record_at(process, reuse_handle(process, handle));
    record->detail_handles = handles;
    record->method.token = given.token;
    if (is_described) {
        record->details_hash = details_hash;
        record->method.owner = given.owner;
        record->method.arguments = given.arguments;
    }
}

static uint32_t add_compilation(struct process *process, uint64_t handle, uint32_t record,
                                uint16_t clr_instance)
{
    vec_push(&process->run->compilations,
             (struct compilation){NO_TIME, NO_TIME, NO_TIME, handle, .method = record,
                                  .clr_instance = clr_instance});
    vec_push(&process->earlier_compilation, record_at(process, record)->latest_compilation);
    return record_at(process, record)->latest_compilation =
               (uint32_t)process->run->compilations.count;
}

static void stamp(struct compilation *compilation, const struct event *event)
{
    compilation->time = event->time;
    compilation->thread = event->thread;
}

static uint16_t read_clr_instance(struct cursor *payload)
{
    return cursor_left(payload) ? cursor_u16(payload) : 0;
}

void on_jitting_started(struct process *process, const struct event *event, struct cursor *payload)
{
    uint64_t handle = cursor_u64(payload);
    uint64_t module = cursor_u64(payload);
    uint32_t token = cursor_u32(payload);
    uint32_t il_size = cursor_u32(payload);
    if (!cursor_ok(payload))
        return;
    uint32_t record = identify(process, handle, module, token, payload);
    uint16_t clr_instance = read_clr_instance(payload);
    uint32_t number = record_at(process, record)->missed;
    record_at(process, record)->missed = 0;
    if (!number)
        number = add_compilation(process, handle, record, clr_instance);
    stamp(compilation_at(process, number), event);
    compilation_at(process, number)->il_size = il_size;
    compilation_at(process, number)->duration = 0; /* so far */
}

/* The method's compilation whose code starts at `address`. With no address, the one that the thread
 * is at: two threads may compile one method at once, for different tiers. */
static uint32_t find_compilation(const struct process *process, uint32_t record, uint64_t address,
                                 uint64_t thread)
{
    uint32_t number = record_at(process, record)->latest_compilation;
    for (unsigned looked = 0; number && looked < MOST_BODIES_IN_USE; looked++) {
        const struct compilation *known = compilation_at(process, number);
        if (known->address == address &&
            (address || (known->duration == 0 && known->thread == thread)))
            return number;
        number = process->earlier_compilation.items[number - 1];
    }
    return 0;
}

/* A look-up of precompiled code. Threads that race for a method each report theirs. */
void on_entry_point(struct process *process, const struct event *event, struct cursor *payload)
{
    uint64_t handle = cursor_u64(payload);
    uint32_t record = identify(process, handle, 0, 0, payload);
    uint64_t address = cursor_u64(payload);
    uint16_t clr_instance = read_clr_instance(payload);
    if (!cursor_ok(payload))
        return;
    if (address ? find_compilation(process, record, address, 0)
                : record_at(process, record)->has_missed)
        return;
    uint32_t number = add_compilation(process, handle, record, clr_instance);
    stamp(compilation_at(process, number), event);
    if (address) {
        compilation_at(process, number)->is_precompiled = true;
        compilation_at(process, number)->address = address;
    } else {
        compilation_at(process, number)->missed_precompiled = true;
        record_at(process, record)->missed = number;
        record_at(process, record)->has_missed = true;
    }
}

/* The compilation that a load event completes, or 0. */
static uint32_t end_jitting(struct process *process, const struct event *event, uint32_t record)
{
    uint32_t number = find_compilation(process, record, 0, event->thread);
    if (number)
        compilation_at(process, number)->duration =
            (int64_t)((uint64_t)event->time - (uint64_t)compilation_at(process, number)->time);
    return number;
}

static uint32_t compilation_for_code(struct process *process, const struct event *event,
                                     const struct compilation *code, bool is_load)
{
    uint32_t number = is_load ? end_jitting(process, event, code->method) : 0;
    if (!number && code->address)
        number = find_compilation(process, code->method, code->address, 0);
    if (number && is_load && compilation_at(process, number)->unload_time != NO_TIME)
        number = 0;
    struct method_record *record = record_at(process, code->method);
    if (!number && !code->is_precompiled) { /* the JIT's own events were not collected */
        number = record->missed;
        record->missed = 0;
    }
    if (!number)
        number = add_compilation(process, code->handle, code->method, code->clr_instance);
    if (is_load && compilation_at(process, number)->time == NO_TIME)
        stamp(compilation_at(process, number), event);
    return number;
}

/* A load, an unload, or a line of rundown; with names if it is the verbose form. */
void on_method_code(struct process *process, const struct event *event, struct cursor *payload)
{
    enum known_event kind = event->type->known;
    bool has_names = kind == EVENT_MethodLoadVerbose || kind == EVENT_MethodUnloadVerbose ||
                     kind == EVENT_MethodDCStartVerbose || kind == EVENT_MethodDCEndVerbose;
    struct compilation code = {.handle = cursor_u64(payload)};
    uint64_t module = cursor_u64(payload);
    code.address = cursor_u64(payload);
    uint32_t size = cursor_u32(payload);
    uint32_t token = cursor_u32(payload);
    uint32_t flags = cursor_u32(payload);
    if (!cursor_ok(payload) || flags & CODE_IS_HELPER)
        return;
    code.method = identify(process, code.handle, module, token, has_names ? payload : NULL);
    code.clr_instance = read_clr_instance(payload);
    code.is_precompiled = !(flags & CODE_IS_JITTED);
    record_at(process, code.method)->flags |= flags;

    bool is_load = kind == EVENT_MethodLoad || kind == EVENT_MethodLoadVerbose;
    uint32_t number = compilation_for_code(process, event, &code, is_load);
    if (is_load && !code.is_precompiled)
        process_replace_code(process, code.address, size);
    struct compilation *compilation = compilation_at(process, number);
    compilation->address = code.address;
    compilation->size = size;
    compilation->is_precompiled = code.is_precompiled;
    if (!compilation->tier)
        compilation->tier = flags >> TIER_SHIFT & TIER_MASK;
    if (kind == EVENT_MethodUnload || kind == EVENT_MethodUnloadVerbose) {
        compilation->unload_time = event->time;
        process_replace_code(process, code.address, size);
    }
}

/* A chunk of instrumentation data; with the method's token and names if it is the verbose form. */
void on_counts(struct process *process, const struct event *event, struct cursor *payload)
{
    bool has_names = event->type->known == EVENT_JitInstrumentationDataVerbose;
    cursor_skip(payload, sizeof(uint16_t)); /* the instance */
    uint32_t chunk = cursor_u32(payload);
    uint32_t size = cursor_u32(payload);
    uint64_t handle = cursor_u64(payload);
    uint64_t module = has_names ? cursor_u64(payload) : 0;
    uint32_t token = has_names ? cursor_u32(payload) : 0;
    if (!cursor_ok(payload))
        return;
    uint32_t record = identify(process, handle, module, token, has_names ? payload : NULL);
    struct bytes data = cursor_bytes(payload, size);
    if (cursor_ok(payload) && !process_add_counts(process, record, chunk, data))
        cursor_fail(payload);
}
