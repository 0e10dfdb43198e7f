#include "workflow/app_run.h"

#include "diagnostics/child.h"
#include "types/types.h"

DEFINE_AUTO_PTR(npgo_collector_free, npgo_collector)

/* Only warnings: the collector's own progress would be repeated for every run. */
static struct npgo_log quieter(const struct npgo_log *log)
{
    return log ? (struct npgo_log){log->write, log->context, NPGO_LOG_WARNING}
               : (struct npgo_log){0};
}

static npgo_error *collect(struct npgo_collect_options options, struct npgo_collect_status *status)
{
    struct npgo_log log = quieter(options.log);
    AUTO_FREE char *stopping = NULL;
    if (options.stopping_provider && !options.providers)
        options.providers = stopping = str_format("%s:*:5", options.stopping_provider);
    options.log = &log;
    AUTO_PTR(npgo_collector_free) npgo_collector *collector = NULL;
    TRY(npgo_collector_new(&options, &collector));
    TRY(npgo_collector_run(collector));
    *status = *npgo_collector_status(collector);
    status->trace_path = NULL;
    return NULL;
}

static bool is_apps_own(const struct model *model, const struct compilation *code)
{
    const struct model_method *method = model_method(model, code->method);
    return method->identity != IDENTITY_DYNAMIC && method->assembly &&
           strcmp(model_text(model, model_assembly(model, method->assembly)->name), CORE_LIBRARY) !=
               0;
}

static void count_jitting(const struct model *model, const struct model_run *run,
                          double until_seconds, struct traced_run *traced)
{
    AUTO_FREE bool *has_code = NEW_ARRAY(bool, model->methods.count + 1);
    bool has_begun = false;
    VEC_EACH (code, &run->compilations) {
        if (until_seconds > 0 && (double)code->time > until_seconds * NANOSECONDS_PER_SECOND)
            return;
        if (!has_begun && code->time != NO_TIME && is_apps_own(model, code)) {
            has_begun = true;
            /* Half a nanosecond early, so that rounding cannot leave this method out. */
            traced->app_begins_ms = ((double)code->time - 0.5) / NANOSECONDS_PER_MILLISECOND;
        }
        if (has_begun && code->duration != NO_TIME && !has_code[code->method] &&
            model_method(model, code->method)->identity != IDENTITY_DYNAMIC) {
            traced->startup.jit_methods++;
            traced->startup.jit_seconds += (double)code->duration / NANOSECONDS_PER_SECOND;
        }
        has_code[code->method] = true;
    }
}

static void note_ending(const struct npgo_collect_options *run,
                        const struct npgo_collect_status *status, struct traced_run *traced)
{
    traced->status = status->app_status;
    if (status->stopping_event_seconds > 0)
        traced->finish_line = NPGO_UNTIL_STOPPING_EVENT;
    else if (!status->stopped && status->app_ended_by_itself)
        traced->finish_line = NPGO_UNTIL_EXIT;
    else
        traced->was_interrupted = !run->duration_seconds || status->seconds < run->duration_seconds;
}

npgo_error *app_run_traced(const struct npgo_collect_options *run, const char *scratch,
                           struct traced_run *traced)
{
    AUTO_FREE char *path = str_format("%s/run.nettrace", scratch);
    struct npgo_collect_options options = *run;
    options.output = path;
    options.profiles = "pgo";
    options.rundown = NPGO_RUNDOWN_ON;
    struct npgo_collect_status status;
    TRY(collect(options, &status));
    note_ending(run, &status, traced);
    TRY(npgo_trace_open(path, &(struct npgo_read_options){NPGO_FOR_PROFILE_OF_SPAN},
                        &traced->trace));
    const struct model *model = &traced->trace->model;
    count_jitting(model, model->traces.items[0]->runs.items[0], status.stopping_event_seconds,
                  traced);
    return NULL;
}

void traced_run_free(struct traced_run *traced)
{
    npgo_trace_close(TAKE(traced->trace));
}

static npgo_error *time_until_event(struct npgo_collect_options options, double *seconds)
{
    struct npgo_collect_status status;
    options.output = HOST.null_device;
    options.rundown = NPGO_RUNDOWN_OFF;
    TRY(collect(options, &status));
    *seconds = status.stopping_event_seconds;
    return *seconds > 0 ? NULL : error_new("it was stopped, or ended, before the stopping event");
}

static npgo_error *time_until_exit(const struct npgo_collect_options *run, int status,
                                   double *seconds)
{
    AUTO(reactor_close) struct reactor reactor = {0};
    TRY(reactor_open(&reactor, run->stop_triggers & NPGO_STOP_ON_SIGNALS, run->log));
    AUTO(child_close) struct child *child = NULL;
    uint64_t start = uv_hrtime();
    TRY(child_start(&reactor, &(struct child_plan){run->command, run->environment}, &child));
    while (!child->exited && !reactor.stop_requests)
        reactor_turn(&reactor);
    *seconds = (double)(uv_hrtime() - start) / NANOSECONDS_PER_SECOND;
    while (reactor.stop_requests && !child_end(child, &reactor))
        reactor_turn(&reactor);
    if (reactor.stop_requests)
        return error_new("it was interrupted");
    if (child->status != status)
        return error_new("it exited with %d, where the traced run exited with %d", child->status,
                         status);
    return NULL;
}

npgo_error *app_run_timed(const struct npgo_collect_options *run, const struct traced_run *like,
                          double *seconds)
{
    return like->finish_line == NPGO_UNTIL_EXIT ? time_until_exit(run, like->status, seconds)
                                                : time_until_event(*run, seconds);
}
