#include "model/ingest.h"

#include "base/text.h"
#include "model/process.h"
#include "model/shelf.h"
#include "trace/payload.h"

struct thread_name {
    uint64_t thread;
    uint32_t process;
    text_id name;
};

/* Where a writer makes its own kind of note, on_note picks its handler. */
struct handling {
    note_writer *write;
    unsigned part; /* 0: always */
    event_handler *on_event;
    method_handler *on_method;
};

#define PLAIN(handler, part)                                                                       \
    {                                                                                              \
        note_event, part, .on_event = (handler)                                                    \
    }
#define WITH_STACK(handler, part)                                                                  \
    {                                                                                              \
        note_event_with_stack, part, .on_event = (handler)                                         \
    }
#define METHOD(writer, handler)                                                                    \
    {                                                                                              \
        writer, MODEL_METHODS, .on_method = (handler)                                              \
    }

struct handled_type {
    struct handling handling;
    const char *name;
};

struct ingest {
    struct model *model;
    struct event_stream *stream;
    unsigned parts;
    bool has_exact_samples;
    VEC(struct handled_type) types; /* by the stream's index */

    /* The reading thread uses one of the next two parts, and the interpreting thread the other. */
    char before_taker[CACHE_LINE_SIZE];
    struct note_taker taker;
    char after_taker[CACHE_LINE_SIZE];

    struct model_trace *trace;
    VEC(struct process *) processes;
    struct map process_ids;
    struct process *latest;
    VEC(struct thread_name) thread_names;
    known_stack_vec known_stacks;
};

static const struct handling HANDLING[KNOWN_EVENT_COUNT] = {
    [EVENT_RuntimeInformationStart] = PLAIN(on_runtime_information, 0),
    [EVENT_RuntimeInformationDCStart] = PLAIN(on_runtime_information, 0),
    [EVENT_ProcessInfo] = PLAIN(on_process_info, 0),

    [EVENT_AssemblyLoad] = PLAIN(on_assembly, MODEL_METHODS),
    [EVENT_AssemblyUnload] = PLAIN(on_assembly, MODEL_METHODS),
    [EVENT_AssemblyDCStart] = PLAIN(on_assembly, MODEL_METHODS),
    [EVENT_AssemblyDCEnd] = PLAIN(on_assembly, MODEL_METHODS),
    [EVENT_ModuleLoad] = PLAIN(on_module, MODEL_METHODS),
    [EVENT_ModuleUnload] = PLAIN(on_module, MODEL_METHODS),
    [EVENT_ModuleDCStart] = PLAIN(on_module, MODEL_METHODS),
    [EVENT_ModuleDCEnd] = PLAIN(on_module, MODEL_METHODS),

    [EVENT_BulkType] = {note_bulk_type, MODEL_METHODS},
    [EVENT_MethodDetails] = {note_method_details, MODEL_METHODS},
    [EVENT_MethodJittingStarted] = METHOD(note_jitting_started, on_jitting_started),
    [EVENT_R2RGetEntryPoint] = METHOD(note_entry_point, on_entry_point),
    [EVENT_MethodLoad] = METHOD(note_method_code, on_method_code),
    [EVENT_MethodUnload] = METHOD(note_method_code, on_method_code),
    [EVENT_MethodLoadVerbose] = METHOD(note_method_code, on_method_code),
    [EVENT_MethodUnloadVerbose] = METHOD(note_method_code, on_method_code),
    [EVENT_MethodDCStart] = METHOD(note_method_code, on_method_code),
    [EVENT_MethodDCEnd] = METHOD(note_method_code, on_method_code),
    [EVENT_MethodDCStartVerbose] = METHOD(note_method_code, on_method_code),
    [EVENT_MethodDCEndVerbose] = METHOD(note_method_code, on_method_code),

    [EVENT_JitInstrumentationData] = {note_counts, MODEL_COUNTS},
    [EVENT_JitInstrumentationDataVerbose] = {note_counts, MODEL_COUNTS},

    [EVENT_MethodILToNativeMap] = PLAIN(on_il_map, MODEL_COUNTS),
    [EVENT_MethodDCEndILToNativeMap] = PLAIN(on_il_map, MODEL_COUNTS),

    [EVENT_ThreadSample] = WITH_STACK(on_thread_sample, MODEL_SAMPLES),
    [EVENT_DCEndInit] = PLAIN(on_rundown, MODEL_SAMPLES),
    [EVENT_ThreadCreated] = PLAIN(on_thread, MODEL_SAMPLES),
    [EVENT_ThreadDC] = PLAIN(on_thread, MODEL_SAMPLES),
    [EVENT_GCSuspendEEBegin] = PLAIN(on_suspend, MODEL_PAUSES),
    [EVENT_GCStart] = PLAIN(on_gc_start, MODEL_PAUSES),
    [EVENT_GCRestartEEEnd] = PLAIN(on_restart, MODEL_PAUSES),
    [EVENT_GCBridgeStart] = PLAIN(on_bridge, MODEL_PAUSES),
    [EVENT_GCBridgeStop] = PLAIN(on_bridge, MODEL_PAUSES),

    [EVENT_ExceptionThrown] = WITH_STACK(on_exception, MODEL_INCIDENTS),
    [EVENT_GCAllocationTick] = WITH_STACK(on_allocation_tick, MODEL_INCIDENTS),
    [EVENT_AllocationSampled] = WITH_STACK(on_allocation_sampled, MODEL_INCIDENTS),
    [EVENT_ContentionStart] = WITH_STACK(on_lock_wait, MODEL_INCIDENTS),
    [EVENT_ContentionStop] = PLAIN(on_lock_wait, MODEL_INCIDENTS),
    [EVENT_AssemblyLoadStart] = WITH_STACK(on_assembly_load, MODEL_INCIDENTS),
    [EVENT_AssemblyLoadStop] = PLAIN(on_assembly_load, MODEL_INCIDENTS),
    [EVENT_TypeLoadStart] = PLAIN(on_type_load, MODEL_INCIDENTS),
    [EVENT_TypeLoadStop] = PLAIN(on_type_load, MODEL_INCIDENTS),
};

/* The universal providers keep their names from trace to trace, but not their ids. */
static const struct {
    const char *provider, *name;
    struct handling handling;
} HANDLING_BY_NAME[] = {
    {UNIVERSAL_SYSTEM_PROVIDER, "ProcessCreate", PLAIN(on_universal_process, 0)},
    {UNIVERSAL_SYSTEM_PROVIDER, "ExistingProcess", PLAIN(on_universal_process, 0)},
    {UNIVERSAL_SYSTEM_PROVIDER, "ProcessMapping", PLAIN(on_universal_mapping, MODEL_SAMPLES)},
    {UNIVERSAL_SYSTEM_PROVIDER, "ProcessSymbol", PLAIN(on_universal_symbol, MODEL_SAMPLES)},
    {UNIVERSAL_EVENTS_PROVIDER, "cpu", WITH_STACK(on_universal_sample, MODEL_SAMPLES)},
};

static struct handling handling_of(const struct event_type *type)
{
    if (type->known == EVENT_ThreadSample && type->version == KERNEL_SAMPLE_VERSION)
        return (struct handling)WITH_STACK(on_kernel_sample, MODEL_SAMPLES);
    for (size_t i = 0; !type->known && i < COUNT_OF(HANDLING_BY_NAME); i++)
        if (strcmp(type->name, HANDLING_BY_NAME[i].name) == 0 &&
            strcmp(type->provider, HANDLING_BY_NAME[i].provider) == 0)
            return HANDLING_BY_NAME[i].handling;
    return HANDLING[type->known];
}

text_id process_text(struct process *process, struct bytes utf16)
{
    process->scratch.size = 0;
    text_from_utf16(&process->scratch, utf16);
    return model_add_text(process->model, buffer_string(&process->scratch));
}

static struct process *process_of(struct ingest *ingest, uint32_t id)
{
    if (ingest->latest && ingest->latest->run->facts.process == id)
        return ingest->latest;
    uint64_t *known = map_slot(&ingest->process_ids, id);
    if (!*known) {
        struct process *process = vec_push(&ingest->processes, NEW(struct process));
        process->model = ingest->model;
        process->run = model_add_run(ingest->trace, id);
        process->type_epoch = 1;
        process->pointer_size = ingest->stream->header.pointer_size;
        process->sampling.known_stacks = &ingest->known_stacks;
        process->sampling.keeps_timeline = ingest->parts & MODEL_TIMELINE;
        process->sampling.deepest_frame = ingest->taker.deepest_frame;
        *known = ingest->processes.count;
    }
    return ingest->latest = ingest->processes.items[*known - 1];
}

static bool wants(void *context, const struct event_type *type)
{
    struct ingest *ingest = context;
    struct handling handling = handling_of(type);
    vec_resize(&ingest->types, type->index + 1);
    ingest->types.items[type->index] = (struct handled_type){handling, type->name};
    /* IL maps are needed only for the kernel's samples, whose metadata comes first in a trace. */
    ingest->has_exact_samples |=
        handling.on_event == on_kernel_sample || handling.on_event == on_universal_sample;
    if (handling.on_event == on_il_map && !ingest->has_exact_samples)
        return false;
    return handling.write && (!handling.part || handling.part & ingest->parts);
}

static void condense(void *context, const struct event *event, struct buffer *out)
{
    struct ingest *ingest = context;
    struct cursor payload = event_payload(event);
    ingest->types.items[event->type->index].handling.write(&ingest->taker, event, &payload, out);
    if (!cursor_ok(&payload))
        event_stream_note_bad_event(ingest->stream, STAGE_CONDENSING,
                                    cursor_error(&payload, event->type->name));
}

static npgo_error *take_event(struct process *process, const struct handled_type *type,
                              const struct event_note *note)
{
    struct cursor payload = cursor_over(note_tail(&note->head, note->payload), note->offset);
    type->handling.on_event(process, note, &payload);
    return cursor_ok(&payload) ? NULL : cursor_error(&payload, type->name);
}

static npgo_error *take_counts(struct process *process, const struct handled_type *type,
                               const struct counts_note *note)
{
    struct cursor place = cursor_over((struct bytes){0}, note->offset);
    return process_add_counts(process, note) ? NULL : cursor_error(&place, type->name);
}

static npgo_error *on_note(void *context, const struct note *note)
{
    struct ingest *ingest = context;
    const struct handled_type *type = &ingest->types.items[note->type_index];
    struct process *process = process_of(ingest, note->process);
    npgo_error *damage = NULL;
    if (type->handling.on_event)
        damage = take_event(process, type, (const struct event_note *)note);
    else if (type->handling.on_method)
        type->handling.on_method(process, (const struct method_note *)note);
    else if (note->known == EVENT_BulkType)
        on_bulk_type(process, (const struct types_note *)note);
    else if (note->known == EVENT_MethodDetails)
        on_method_details(process, (const struct details_note *)note);
    else
        damage = take_counts(process, type, (const struct counts_note *)note);
    if (damage)
        event_stream_note_bad_event(ingest->stream, STAGE_DELIVERY, damage);
    return NULL;
}

static void on_thread_name(void *context, uint32_t process, uint64_t thread, const char *name)
{
    struct ingest *ingest = context;
    text_id text = model_add_text(ingest->model, name);
    if (ingest->parts & MODEL_SAMPLES)
        vec_push(&ingest->thread_names, (struct thread_name){thread, process, text});
}

/* A name alone does not make a run, or the runs would depend on the parts that are read. */
static void name_threads(struct ingest *ingest)
{
    VEC_EACH (named, &ingest->thread_names)
        if (map_get(&ingest->process_ids, named->process))
            process_name_thread(process_of(ingest, named->process), named->thread,
                                model_text(ingest->model, named->name));
}

struct ingest *ingest_new(struct model *model, struct event_stream *stream, unsigned parts)
{
    struct ingest *ingest = NEW(struct ingest);
    *ingest = (struct ingest){model, stream, parts, .trace = NEW(struct model_trace)};
    ingest->taker =
        (struct note_taker){model, parts & MODEL_WHOLE_STACKS ? SIZE_MAX : TOPMOST_FRAMES};
    size_t frames = parts & MODEL_SAMPLES ? ingest->taker.deepest_frame : 0;
    event_stream_add_sink(stream,
                          (struct event_sink){ingest, wants, .on_thread_name = on_thread_name,
                                              frames, condense, on_note});
    return ingest;
}

static void count_events(struct model *model, const struct event_stream *stream,
                         struct model_trace *trace)
{
    AUTO(interner_free) struct interner kinds = {0};
    VEC_EACH (each, &stream->types) {
        const struct event_type *type = *each;
        if (!type->count)
            continue;
        uint32_t key[] = {model_add_text(model, type->provider), model_add_text(model, type->name),
                          type->id};
        uint32_t number = interner_add(&kinds, key, sizeof key);
        if (number > trace->counts.count)
            vec_push(&trace->counts, (struct event_count){key[0], key[1], type->id});
        trace->counts.items[number - 1].count += type->count;
        trace->counts.items[number - 1].kept += type->kept ? type->count : 0;
        trace->events += type->count;
    }
    model_sort_counts(model, trace);
}

static void describe_trace(struct model *model, const struct event_stream *stream,
                           struct model_trace *trace)
{
    const struct trace_header *header = &stream->header;
    trace->format = model_add_text(model, header->format);
    trace->version = header->version;
    trace->pointer_size = header->pointer_size;
    trace->processors = header->processors;
    trace->process = header->process;
    trace->start_time = header->start_time;
    trace->start_ticks = header->start_ticks;
    trace->sampling_interval = header->sampling_interval;
    trace->duration = stream->duration;
    trace->lost_events = stream->lost_events;
    trace->truncated = stream->truncated;
    trace->damage = model_add_text(model, stream->damage);
    count_events(model, stream, trace);
}

struct model_trace *ingest_finish(struct ingest *ingest, const char *name)
{
    note_taker_free(&ingest->taker); /* so that linking can use its memory */
    if (!ingest->processes.count)
        process_of(ingest, ingest->stream->header.process);
    name_threads(ingest);
    VEC_EACH (process, &ingest->processes) {
        process_end_waits(*process, ingest->stream->duration);
        process_link(*process);
    }
    AUTO(buffer_free) struct buffer text = {0};
    text_from_utf8(&text, bytes_of(name));
    ingest->trace->name = model_add_text(ingest->model, buffer_string(&text));
    describe_trace(ingest->model, ingest->stream, ingest->trace);
    return vec_push(&ingest->model->traces, TAKE(ingest->trace));
}

static void process_free(struct process *process)
{
    buffer_free(&process->scratch);
    map_free(&process->assembly_handles);
    map_free(&process->module_handles);
    map_free(&process->type_handles);
    map_free(&process->method_handles);
    vec_free(&process->assemblies);
    vec_free(&process->modules);
    vec_free(&process->types);
    vec_free(&process->methods);
    interner_free(&process->handle_lists);
    type_table_free(&process->snapshots);
    vec_free(&process->linked_types);
    vec_free(&process->earlier_compilation);
    sampling_free(&process->sampling);
    buffer_free(&process->joined_counts.data);
    free(process);
}

void ingest_free(struct ingest *ingest)
{
    VEC_EACH (process, &ingest->processes)
        process_free(*process);
    vec_free(&ingest->processes);
    vec_free(&ingest->thread_names);
    vec_free(&ingest->types);
    vec_free(&ingest->known_stacks);
    note_taker_free(&ingest->taker);
    map_free(&ingest->process_ids);
    if (ingest->trace)
        model_trace_free(ingest->trace);
    free(ingest);
}
