/* Methods and their code. Each event tells a part: MethodDetails the type arguments, JittingStarted
 * the token and names, R2RGetEntryPoint only names, a load or rundown event where the code lies. */
#include "model/process.h"

enum { TIER_SHIFT = 7, TIER_MASK = 7 };
/* A method has a body for each tier and each OSR entry. Only a dynamic method that is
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

static uint32_t record_of(struct process *process, uint64_t handle)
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
    return record_of(process, handle);
}

static bool differ(uint64_t known, uint64_t given)
{
    return known && given && known != given;
}

static bool names_differ(const struct model_method *known, struct method_names given)
{
    return known->name && given.name &&
           (known->name != given.name || known->type_name != given.type_name ||
            known->signature != given.signature);
}

uint32_t process_method(struct process *process, const struct method_note *note)
{
    uint32_t module = process_module(process, note->module);
    uint32_t number = record_of(process, note->handle);
    struct model_method *method = &record_at(process, number)->method;
    if (differ(method->assembly, module) || differ(method->token, note->token) ||
        names_differ(method, note->names))
        method = &record_at(process, number = reuse_handle(process, note->handle))->method;
    if (module) {
        method->assembly = module;
        method->token = note->token;
    }
    if (note->names.name) {
        method->type_name = note->names.type_name;
        method->name = note->names.name;
        method->signature = note->names.signature;
    }
    return number;
}

/* Ties a handle to its token and type arguments. */
void on_method_details(struct process *process, const struct details_note *note)
{
    /* The event comes again with each tier. It says nothing new unless a type handle was reused. */
    struct bytes types = note_tail(&note->head, note->type_handles);
    struct method_record *record = record_at(process, record_of(process, note->handle));
    uint64_t details_hash = hash_bytes(types.data, types.size) + process->type_epoch;
    if (record->details_hash == details_hash && record->method.token == note->token)
        return;
    struct model_method given = {.token = note->token};
    uint32_t handles = interner_add(&process->handle_lists, types.data, types.size);
    bool is_described = process_method_types(process, handles, &given);
    if (differ(record->method.token, given.token) || differ(record->detail_handles, handles) ||
        (is_described && record->method.owner &&
         (record->method.owner != given.owner || record->method.arguments != given.arguments)))
        record = record_at(process, reuse_handle(process, note->handle));
    record->detail_handles = handles;
    record->method.token = given.token;
    if (is_described) {
        record->method.owner = given.owner;
        record->method.arguments = given.arguments;
        record->details_hash = details_hash;
    }
}

static uint32_t add_compilation(struct process *process, const struct method_note *note,
                                uint32_t record)
{
    vec_push(&process->run->compilations,
             (struct compilation){NO_TIME, NO_TIME, NO_TIME, note->handle, .method = record,
                                  .clr_instance = note->clr_instance});
    vec_push(&process->earlier_compilation, record_at(process, record)->latest_compilation);
    return record_at(process, record)->latest_compilation =
               (uint32_t)process->run->compilations.count;
}

static void stamp(struct compilation *compilation, const struct method_note *note)
{
    compilation->time = note->head.time;
    compilation->thread = note->thread;
}

void on_jitting_started(struct process *process, const struct method_note *note)
{
    uint32_t record = process_method(process, note);
    uint32_t number = record_at(process, record)->missed;
    record_at(process, record)->missed = 0;
    if (!number)
        number = add_compilation(process, note, record);
    stamp(compilation_at(process, number), note);
    compilation_at(process, number)->il_size = note->size;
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
void on_entry_point(struct process *process, const struct method_note *note)
{
    uint32_t record = process_method(process, note);
    if (note->address ? find_compilation(process, record, note->address, 0)
                      : record_at(process, record)->has_missed)
        return;
    uint32_t number = add_compilation(process, note, record);
    stamp(compilation_at(process, number), note);
    if (note->address) {
        compilation_at(process, number)->is_precompiled = true;
        compilation_at(process, number)->address = note->address;
        record_at(process, record)->missed = 0; /* another image had it */
    } else {
        compilation_at(process, number)->missed_precompiled = true;
        record_at(process, record)->missed = number;
        record_at(process, record)->has_missed = true;
    }
}

static void end_work(struct compilation *compilation, const struct method_note *note)
{
    compilation->duration = (int64_t)((uint64_t)note->head.time - (uint64_t)compilation->time);
}

/* The compilation that a load event completes, or 0. */
static uint32_t end_jitting(struct process *process, const struct method_note *note,
                            uint32_t record)
{
    uint32_t number = find_compilation(process, record, 0, note->thread);
    if (number)
        end_work(compilation_at(process, number), note);
    return number;
}

static uint32_t compilation_for_code(struct process *process, const struct method_note *note,
                                     uint32_t record, bool is_load)
{
    uint32_t number = is_load ? end_jitting(process, note, record) : 0;
    if (!number && note->address)
        number = find_compilation(process, record, note->address, 0);
    if (number && is_load && compilation_at(process, number)->unload_time != NO_TIME)
        number = 0;
    if (!number && note->flags & CODE_IS_JITTED) { /* the JIT's own events were not collected */
        number = record_at(process, record)->missed;
        record_at(process, record)->missed = 0;
    }
    if (!number)
        number = add_compilation(process, note, record);
    if (is_load && compilation_at(process, number)->time == NO_TIME)
        stamp(compilation_at(process, number), note);
    return number;
}

/* Mono's JIT reports the end of its work on a wrapper, or on a method that it made one for, as the
 * load of a helper. The handle may be the wrapper's, so only the thread says which work it ends. */
static void end_wrapper(struct process *process, const struct method_note *note)
{
    size_t count = process->run->compilations.count;
    for (size_t number = count; number && count - number < MOST_BODIES_IN_USE; number--) {
        struct compilation *begun = compilation_at(process, number);
        if (!begun->address && begun->duration == 0 && begun->thread == note->thread) {
            end_work(begun, note);
            begun->address = note->address;
            begun->size = note->size;
            return;
        }
    }
}

/* A load, an unload, or a line of rundown. */
void on_method_code(struct process *process, const struct method_note *note)
{
    if (note->flags & CODE_IS_HELPER) {
        end_wrapper(process, note);
        return;
    }
    enum known_event kind = note->head.known;
    bool is_load = kind == EVENT_MethodLoad || kind == EVENT_MethodLoadVerbose;
    bool is_unload = kind == EVENT_MethodUnload || kind == EVENT_MethodUnloadVerbose;
    uint32_t record = process_method(process, note);
    record_at(process, record)->flags |= note->flags;
    process_place_il_map(process, record, note->address);
    struct compilation *compilation =
        compilation_at(process, compilation_for_code(process, note, record, is_load));
    compilation->address = note->address;
    compilation->size = note->size;
    compilation->is_precompiled = !(note->flags & CODE_IS_JITTED);
    if (!compilation->tier)
        compilation->tier = note->flags >> TIER_SHIFT & TIER_MASK;
    if (is_unload)
        compilation->unload_time = note->head.time;
    if (is_unload || (is_load && !compilation->is_precompiled))
        process_replace_code(process, note->address, note->size);
}
