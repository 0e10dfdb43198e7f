#include "workflow/trace.h"

#include "base/file.h"
#include "base/text.h"
#include "model/fitness.h"
#include "model/shelf.h"
#include "store/words.h"
#include "workflow/input.h"

#include <inttypes.h>
#include <strings.h>

static unsigned parts_for(enum npgo_purpose purpose)
{
    if (purpose == NPGO_FOR_SUMMARY)
        return 0;
    if (purpose == NPGO_FOR_TIMELINE)
        return MODEL_FOR_TIMELINE;
    if (purpose == NPGO_FOR_PROFILE_OF_SPAN)
        return MODEL_FOR_PROFILE_OF_SPAN;
    if (purpose == NPGO_FOR_HOT_METHODS)
        return MODEL_FOR_HOT_METHODS;
    if (purpose == NPGO_FOR_REPORT)
        return MODEL_FOR_REPORT;
    return purpose == NPGO_FOR_PROFILE ? MODEL_FOR_PROFILE : MODEL_EVERYTHING;
}

npgo_error *intake_begin(struct intake *intake, const char *path,
                         const struct npgo_read_options *options)
{
    if (options)
        intake->options = *options;
    if (intake->options.providers) {
        TRY(providers_parse(intake->options.providers, &intake->filter));
        if (!intake->filter.count)
            return error_usage("the provider filter names no provider");
        intake->stream.filter = &intake->filter;
    }
    intake->trace = NEW(npgo_trace);
    intake->trace->path = str_copy(path);
    intake->trace->name = str_copy(strcmp(path, "-") == 0 ? "standard input" : path);
    intake->ingest =
        ingest_new(&intake->trace->model, &intake->stream, parts_for(intake->options.purpose));
    return NULL;
}

void intake_keep_events(struct intake *intake, const char *folder)
{
    intake->trace->events = event_spool_new(&intake->stream, folder);
}

npgo_error *intake_read_or_open(struct intake *intake, struct store **store)
{
    AUTO(input_close) struct input input = INPUT_CLOSED;
    TRY(input_open(&input, intake->trace->path));
    if (!input_is_store(&input))
        return input_read_events(&input, &intake->stream);
    if (intake->stream.filter)
        return error_usage("%s: a provider filter applies to traces, and this is a store. Give the "
                           "filter to 'netpgo import'",
                           intake->trace->name);
    ingest_free(TAKE(intake->ingest));
    return input_open_store(&input, store);
}

npgo_error *intake_read(struct intake *intake)
{
    AUTO_PTR(store_close) struct store *store = NULL;
    TRY(intake_read_or_open(intake, &store));
    if (!store)
        return NULL;
    TRY(store_load(store, &intake->trace->model, parts_for(intake->options.purpose)));
    return intake->trace->events ? event_spool_load(intake->trace->events, store) : NULL;
}

static struct npgo_process describe_process(const struct model *model, const struct run_facts *run)
{
    const char *runtime = RUNTIME_WORDS.items[run->runtime];
    return (struct npgo_process){
        .pid = run->process,
        .name = model_text(model, run->name),
        .command_line = model_text(model, run->command_line),
        .runtime = runtime ? runtime : "",
        .runtime_version = model_text(model, run->runtime_version),
        .os = model_text(model, run->os),
        .architecture = model_text(model, run->architecture),
    };
}

static struct npgo_recording
describe_recording(const struct model *model, const struct model_trace *trace, struct arena *arena)
{
    struct npgo_process *processes = ARENA_ARRAY(arena, struct npgo_process, trace->runs.count);
    for (size_t i = 0; i < trace->runs.count; i++)
        processes[i] = describe_process(model, run_facts(trace->runs.items[i]));
    struct npgo_event_count *counts =
        ARENA_ARRAY(arena, struct npgo_event_count, trace->counts.count);
    VEC_EACH (count, &trace->counts)
        counts[count - trace->counts.items] = (struct npgo_event_count){
            model_text(model, count->provider), model_text(model, count->name), count->id,
            count->count, count->kept};
    struct fitness fitness = model_fitness(model, trace);
    return (struct npgo_recording){
        .name = model_text(model, trace->name),
        .format = model_text(model, trace->format),
        .format_version = trace->version,
        .pointer_size = trace->pointer_size,
        .processors = trace->processors,
        .start_time_ms = trace->start_time,
        .duration_ns = trace->duration,
        .events = trace->events,
        .lost_events = trace->lost_events,
        .truncated = trace->truncated,
        .damage = model_text(model, trace->damage),
        .fitness = fitness.grade,
        .fitness_reason = fitness.reason ? fitness.reason : "",
        .processes = processes,
        .process_count = trace->runs.count,
        .counts = counts,
        .count_count = trace->counts.count,
    };
}

static npgo_error *report_flaw(const struct intake *intake, const struct npgo_recording *recording,
                               const char *flaw, const char *advice)
{
    AUTO_FREE char *place = intake->ingest
                                ? str_copy(intake->trace->name)
                                : str_format("%s: %s", intake->trace->name, recording->name);
    if (intake->options.strict)
        return error_new("%s: %s. Leave out --strict to use what is there", place, flaw);
    log_write(intake->options.log, NPGO_LOG_WARNING, "%s: %s. %s", place, flaw, advice);
    return NULL;
}

static npgo_error *report_flaws(const struct intake *intake, const struct npgo_recording *recording)
{
    if (*recording->damage)
        TRY(report_flaw(intake, recording, recording->damage, "Every whole event is used"));
    if (!recording->lost_events)
        return NULL;
    double lost = (double)recording->lost_events;
    AUTO_FREE char *flaw = str_format("%" PRIu64 " event%s lost (%.1f%%)", recording->lost_events,
                                      recording->lost_events == 1 ? " was" : "s were",
                                      100 * lost / (lost + (double)recording->events));
    return report_flaw(intake, recording, flaw,
                       "A runtime drops events when its buffer is full (raise --buffersize, or "
                       "record less), and any of over 64 KB");
}

static void report_silent_providers(const struct intake *intake)
{
    VEC_EACH (provider, &intake->filter) {
        bool has_events = false;
        VEC_EACH (type, &intake->stream.types)
            has_events |= strcasecmp((*type)->provider, provider->name) == 0;
        if (!has_events)
            log_write(intake->options.log, NPGO_LOG_WARNING,
                      "%s: no events are from %s. 'netpgo info' lists the trace's providers",
                      intake->trace->name, provider->name);
    }
}

npgo_error *intake_finish(struct intake *intake, npgo_trace **trace)
{
    npgo_trace *made = intake->trace;
    if (intake->ingest)
        ingest_finish(intake->ingest, path_name(made->name));
    made->recordings = ARENA_ARRAY(&made->arena, struct npgo_recording, made->model.traces.count);
    for (size_t i = 0; i < made->model.traces.count; i++) {
        made->recordings[i] =
            describe_recording(&made->model, made->model.traces.items[i], &made->arena);
        TRY(report_flaws(intake, &made->recordings[i]));
    }
    report_silent_providers(intake);
    *trace = TAKE(intake->trace);
    return NULL;
}

void intake_free(struct intake *intake)
{
    if (intake->ingest)
        ingest_free(intake->ingest);
    event_stream_free(&intake->stream);
    providers_free(&intake->filter);
    npgo_trace_close(intake->trace);
    *intake = (struct intake){0};
}

npgo_error *npgo_trace_open(const char *path, const struct npgo_read_options *options,
                            npgo_trace **trace)
{
    AUTO(intake_free) struct intake intake = {0};
    TRY(intake_begin(&intake, path, options));
    TRY(intake_read(&intake));
    return intake_finish(&intake, trace);
}

void npgo_trace_close(npgo_trace *trace)
{
    if (!trace)
        return;
    if (trace->events)
        event_spool_free(trace->events);
    model_free(&trace->model);
    arena_free(&trace->arena);
    free(trace->path);
    free(trace->name);
    free(trace);
}

size_t npgo_trace_recording_count(const npgo_trace *trace)
{
    return trace->model.traces.count;
}

const struct npgo_recording *npgo_trace_recording(const npgo_trace *trace, size_t index)
{
    return index < trace->model.traces.count ? &trace->recordings[index] : NULL;
}
