/* Methods and their code. Each event tells a part: MethodDetails the type arguments, JittingStarted
 * the token and names, R2RGetEntryPoint only names, a load or rundown event where the code lies. */
#include "model/process.h"

enum { TIER_SHIFT = 7, TIER_MASK = 7 };

struct names {
    struct bytes type, name, signature;
};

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

static struct names read_names(struct cursor *payload)
{
    struct names names = {.type = cursor_utf16(payload)};
    names.name = cursor_utf16(payload);
    names.signature = cursor_utf16(payload);
    return names;
}

/* The three strings lie side by side. Their hash spares converting them at every event. */
static uint64_t hash_names(const struct names *names)
{
    size_t size = (size_t)(names->signature.data - names->type.data) + names->signature.size;
    return names->name.size ? hash_bytes(names->type.data, size) : 0;
}

static uint32_t identify(struct process *process, uint64_t handle, uint64_t module_handle,
                         uint32_t token, const struct names *names)
{
    uint32_t module = process_module(process, module_handle);
    uint64_t names_hash = names ? hash_names(names) : 0;
    uint32_t number = process_method(process, handle);
    struct method_record *record = record_at(process, number);
    if (differ(record->method.assembly, module) || differ(record->method.token, token) ||
        differ(record->names_hash, names_hash))
        record = record_at(process, number = reuse_handle(process, handle));
    if (module) {
        record->method.assembly = module;
        record->method.token = token;
    }
    if (names_hash && !record->names_hash) {
        record->names_hash = names_hash;
        record->method.type_name = process_text(process, names->type);
        record->method.name = process_text(process, names->name);
        record->method.signature = process_text(process, names->signature);
    }
    return number;
}

/* Ties a handle to its token and type arguments. */
void on_method_details(struct process *process, const struct event *event, struct cursor *payload)
{
    (void)event;
    uint64_t handle = cursor_u64(payload);
    uint64_t owner = cursor_u64(payload);
    struct model_method given = {.token = cursor_u32(payload)};
    uint32_t arity = cursor_u32(payload);
    cursor_skip(payload, sizeof(uint64_t)); /* the loader module is not the token's module */
    struct bytes arguments = cursor_bytes(payload, arity * sizeof(uint64_t));
    if (!cursor_ok(payload))
        return;
    process->scratch.size = 0;
    buffer_u64(&process->scratch, owner);
    buffer_append(&process->scratch, arguments.data, arguments.size);
    uint32_t handles =
        interner_add(&process->handle_lists, process->scratch.data, process->scratch.size);
    bool is_described = process_method_types(process, handles, &given);

    struct method_record *record = record_at(process, process_method(process, handle));
    if (differ(record->method.token, given.token) || differ(record->detail_handles, handles) ||
        (is_described && record->method.owner &&
         (record->method.owner != given.owner || record->method.arguments != given.arguments)))
        record = record_at(process, reuse_handle(process, handle));
    record->detail_handles = handles;
    record->method.token = given.token;
    if (is_described) {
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
    return (uint32_t)process->run->compilations.count;
}

static void stamp(struct compilation *compilation, const struct event *event)
{
    compilation->time = event->time;
    compilation->thread = event->thread;
}

/* Two threads may compile one method at once, for different tiers. */
static uint64_t jitting_key(uint32_t record, const struct event *event)
{
    return event->thread ^ (uint64_t)record << 32;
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
    struct names names = read_names(payload);
    uint16_t clr_instance = read_clr_instance(payload);
    if (!cursor_ok(payload))
        return;
    uint32_t record = identify(process, handle, module, token, &names);
    uint32_t number = record_at(process, record)->missed;
    record_at(process, record)->missed = 0;
    if (!number)
        number = add_compilation(process, handle, record, clr_instance);
    stamp(compilation_at(process, number), event);
    compilation_at(process, number)->il_size = il_size;
    *map_slot(&process->jitting, jitting_key(record, event)) = number;
}

/* The compilation whose code starts at this address, if it is this method's. */
static uint32_t find_code(const struct process *process, uint64_t address, uint32_t record)
{
    uint64_t number = address ? map_get(&process->compilation_at, address) : 0;
    return number && compilation_at(process, number)->method == record ? (uint32_t)number : 0;
}

static void place_code(struct process *process, uint32_t number, uint64_t address)
{
    compilation_at(process, number)->address = address;
    *map_slot(&process->compilation_at, address) = number;
}

/* A look-up of precompiled code. Threads that race for a method each report theirs. */
void on_entry_point(struct process *process, const struct event *event, struct cursor *payload)
{
    uint64_t handle = cursor_u64(payload);
    struct names names = read_names(payload);
    uint64_t address = cursor_u64(payload);
    uint16_t clr_instance = read_clr_instance(payload);
    if (!cursor_ok(payload))
        return;
    uint32_t record = identify(process, handle, 0, 0, &names);
    if (address ? find_code(process, address, record) : record_at(process, record)->has_missed)
        return;
    uint32_t number = add_compilation(process, handle, record, clr_instance);
    stamp(compilation_at(process, number), event);
    if (address) {
        compilation_at(process, number)->is_precompiled = true;
        place_code(process, number, address);
    } else {
        compilation_at(process, number)->missed_precompiled = true;
        record_at(process, record)->missed = number;
        record_at(process, record)->has_missed = true;
    }
}

/* The compilation that a load event completes, or 0. */
static uint32_t end_jitting(struct process *process, const struct event *event, uint32_t record)
{
    uint32_t number = (uint32_t)map_get(&process->jitting, jitting_key(record, event));
    map_remove(&process->jitting, jitting_key(record, event));
    if (number)
        compilation_at(process, number)->duration =
            (int64_t)((uint64_t)event->time - (uint64_t)compilation_at(process, number)->time);
    return number;
}

static uint32_t compilation_for_code(struct process *process, const struct event *event,
                                     const struct compilation *code, bool is_load)
{
    uint32_t number = is_load ? end_jitting(process, event, code->method) : 0;
    if (!number)
        number = find_code(process, code->address, code->method);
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
    struct names names = has_names ? read_names(payload) : (struct names){0};
    code.clr_instance = read_clr_instance(payload);
    if (!cursor_ok(payload) || flags & CODE_IS_HELPER)
        return;
    code.method = identify(process, code.handle, module, token, has_names ? &names : NULL);
    code.is_precompiled = !(flags & CODE_IS_JITTED);
    record_at(process, code.method)->flags |= flags;

    bool is_load = kind == EVENT_MethodLoad || kind == EVENT_MethodLoadVerbose;
    uint32_t number = compilation_for_code(process, event, &code, is_load);
    place_code(process, number, code.address);
    if (is_load && !code.is_precompiled)
        process_replace_code(process, code.address, size);
    struct compilation *compilation = compilation_at(process, number);
    compilation->size = size;
    compilation->is_precompiled = code.is_precompiled;
    if (!compilation->tier)
        compilation->tier = flags >> TIER_SHIFT & TIER_MASK;
    if (kind == EVENT_MethodUnload || kind == EVENT_MethodUnloadVerbose) {
        compilation->unload_time = event->time;
        process_replace_code(process, code.address, size);
    }
}
