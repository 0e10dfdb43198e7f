#include "model/ingest.h"

#include "base/text.h"
#include "model/process.h"
#include "trace/payload.h"

struct thread_name {
    uint64_t thread;
    uint32_t process;
    text_id name;
};

struct ingest {
    struct model *model;
    struct event_stream *stream;
    unsigned parts;
    struct model_trace *trace;
    VEC(struct process *) processes;
    struct map process_ids;
    struct process *latest;
    VEC(struct thread_name) thread_names;
    uint32_t latest_epoch;
};

struct handling {
    event_handler *handler;
    unsigned part; /* 0: always */
};

static const struct handling HANDLING[KNOWN_EVENT_COUNT] = {
    [EVENT_RuntimeInformationStart] = {on_runtime_information},
    [EVENT_RuntimeInformationDCStart] = {on_runtime_information},
    [EVENT_ProcessInfo] = {on_process_info},

    [EVENT_AssemblyLoad] = {on_assembly, MODEL_METHODS},
    [EVENT_AssemblyUnload] = {on_assembly, MODEL_METHODS},
    [EVENT_AssemblyDCStart] = {on_assembly, MODEL_METHODS},
    [EVENT_AssemblyDCEnd] = {on_assembly, MODEL_METHODS},
    [EVENT_ModuleLoad] = {on_module, MODEL_METHODS},
    [EVENT_ModuleUnload] = {on_module, MODEL_METHODS},
    [EVENT_ModuleDCStart] = {on_module, MODEL_METHODS},
    [EVENT_ModuleDCEnd] = {on_module, MODEL_METHODS},

    [EVENT_BulkType] = {on_bulk_type, MODEL_METHODS},
    [EVENT_MethodDetails] = {on_method_details, MODEL_METHODS},
    [EVENT_MethodJittingStarted] = {on_jitting_started, MODEL_METHODS},
    [EVENT_R2RGetEntryPoint] = {on_entry_point, MODEL_METHODS},
    [EVENT_MethodLoad] = {on_method_code, MODEL_METHODS},
    [EVENT_MethodUnload] = {on_method_code, MODEL_METHODS},
    [EVENT_MethodLoadVerbose] = {on_method_code, MODEL_METHODS},
    [EVENT_MethodUnloadVerbose] = {on_method_code, MODEL_METHODS},
    [EVENT_MethodDCStart] = {on_method_code, MODEL_METHODS},
    [EVENT_MethodDCEnd] = {on_method_code, MODEL_METHODS},
    [EVENT_MethodDCStartVerbose] = {on_method_code, MODEL_METHODS},
    [EVENT_MethodDCEndVerbose] = {on_method_code, MODEL_METHODS},

    [EVENT_JitInstrumentationData] = {on_counts, MODEL_COUNTS},
    [EVENT_JitInstrumentationDataVerbose] = {on_counts, MODEL_COUNTS},

    [EVENT_ThreadSample] = {on_thread_sample, MODEL_SAMPLES},
    [EVENT_ThreadCreated] = {on_thread, MODEL_SAMPLES},
    [EVENT_ThreadDC] = {on_thread, MODEL_SAMPLES},
    [EVENT_GCSuspendEEBegin] = {on_suspend, MODEL_PAUSES},
    [EVENT_GCStart] = {on_gc_start, MODEL_PAUSES},
    [EVENT_GCRestartEEEnd] = {on_restart, MODEL_PAUSES},
    [EVENT_GCBridgeStart] = {on_bridge, MODEL_PAUSES},
    [EVENT_GCBridgeStop] = {on_bridge, MODEL_PAUSES},
    [EVENT_ExceptionThrown] = {on_exception, MODEL_EXCEPTIONS},
};

/* The universal providers keep their names from trace to trace, but not their ids. */
static const struct {
    const char *provider, *name;
    struct handling handling;
} HANDLING_BY_NAME[] = {
    {UNIVERSAL_SYSTEM_PROVIDER, "ProcessCreate", {on_universal_process}},
    {UNIVERSAL_SYSTEM_PROVIDER, "ExistingProcess", {on_universal_process}},
    {UNIVERSAL_SYSTEM_PROVIDER, "ProcessMapping", {on_universal_mapping, MODEL_SAMPLES}},
    {UNIVERSAL_SYSTEM_PROVIDER, "ProcessSymbol", {on_universal_symbol, MODEL_SAMPLES}},
    {UNIVERSAL_EVENTS_PROVIDER, "cpu", {on_universal_sample, MODEL_SAMPLES}},
};

static struct handling handling_of(const struct event_type *type)
{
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
    if (ingest->latest && ingest->latest->run->process == id)
        return ingest->latest;
    uint64_t *known = map_slot(&ingest->process_ids, id);
    if (!*known) {
        struct process *process = vec_push(&ingest->processes, NEW(struct process));
        process->model = ingest->model;
        process->run = model_add_run(ingest->trace, id);
        process->sampling.latest_epoch = &ingest->latest_epoch;
        process->sampling.epoch = ++ingest->latest_epoch;
        process->sampling.keeps_timeline = ingest->parts & MODEL_TIMELINE;
        process->sampling.keeps_whole_stacks = ingest->parts & MODEL_WHOLE_STACKS;
        *known = ingest->processes.count;
    }
    return ingest->latest = ingest->processes.items[*known - 1];
}

static bool wants(void *context, const struct event_type *type)
{
    const struct ingest *ingest = context;
    struct handling handling = handling_of(type);
    return handling.handler && (!handling.part || handling.part & ingest->parts);
}

static npgo_error *on_event(void *context, const struct event *event)
{
    struct ingest *ingest = context;
    struct cursor payload = event_payload(event);
    handling_of(event->type).handler(process_of(ingest, event->process), event, &payload);
    if (!cursor_ok(&payload))
        event_stream_note_bad_event(ingest->stream, cursor_error(&payload, event->type->name));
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
    *ingest = (struct ingest){model, stream, parts, NEW(struct model_trace)};
    event_stream_add_sink(stream, (struct event_sink){ingest, wants, on_event,
                                                      .on_thread_name = on_thread_name,
                                                      .wants_stacks = parts & MODEL_SAMPLES});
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
    if (!ingest->processes.count)
        process_of(ingest, ingest->stream->header.process);
    name_threads(ingest);
    VEC_EACH (process, &ingest->processes)
        process_link(*process);
    AUTO(buffer_free) struct buffer text = {0};
    text_from_utf8(&text, (struct bytes){(const uint8_t *)name, strlen(name)});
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
    map_free(&ingest->process_ids);
    if (ingest->trace)
        model_trace_free(ingest->trace);
    free(ingest);
}
