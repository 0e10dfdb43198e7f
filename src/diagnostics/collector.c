/* A collection from beginning to end: open a session, resume the runtime, copy the trace until it
 * ends or something asks for a stop, wait for the rundown, and say what came of it.
 * Read it from npgo_collector_run. */
#include "base/output.h"
#include "base/text.h"
#include "diagnostics/kernel_samples.h"
#include "diagnostics/recording.h"
#include "diagnostics/sampler.h"
#include "diagnostics/selection.h"
#include "diagnostics/stopping.h"
#include "diagnostics/target.h"

#include <inttypes.h>
#include <time.h>

enum {
    PROGRESS_MS = 100,
    HINT_SECONDS = 5,
    RUNDOWN_SILENCE_SECONDS = 60,
    REPLY_SECONDS = 1, /* the runtime replies to a stop after the trace ends, so wait for that */
    /* An event is larger in the runtime's buffer than in a trace, where headers and stacks are
       shared. */
    MOST_EVENT_OVERHEAD = 1024,
    BUFFER_SLACK_MB = 128, /* each thread that writes takes at least 100 KB of the buffer */
};

struct npgo_collector {
    struct npgo_collect_options options;
    struct npgo_collect_status status;
    struct selection selection;
    struct stopping_event stopping;
    struct recording recording;
    struct target target;
    struct reactor reactor;

    struct link *trace;
    struct sampler *sampler; /* NULL unless the kernel samples */
    struct buffer merged;
    uint64_t session_id;
    bool resumed;
    uint64_t opened_at, heard_at, reported_at;
};

DEFINE_AUTO_PTR(npgo_collector_free, npgo_collector)

static npgo_error *prepare_output(npgo_collector *collector)
{
    const struct npgo_collect_options *options = &collector->options;
    if (!options->output) {
        char stamp[sizeof "20270131_235959"];
        time_t now = time(NULL);
        strftime(stamp, sizeof stamp, "%Y%m%d_%H%M%S", localtime_r(&now, &(struct tm){0}));
        AUTO_FREE char *path = str_format("%s_%s.nettrace", collector->target.name, stamp);
        return recording_prepare(&collector->recording, path, false);
    }
    if (strcmp(options->output, "-") == 0 && options->show_child_io)
        return error_usage("the trace and --show-child-io cannot share standard output");
    for (const char *const *word = options->command; word && *word; word++)
        TRY(output_spares(options->output, *word));
    return recording_prepare(&collector->recording, options->output, !options->keep_existing_files);
}

static void warn_of_idle_options(const npgo_collector *collector)
{
    const struct npgo_collect_options *options = &collector->options;
    const struct selection *selection = &collector->selection;
    if (options->stopping_provider &&
        !providers_find(&selection->providers, options->stopping_provider))
        log_write(options->log, NPGO_LOG_WARNING,
                  "%s is not being recorded, so it cannot stop the trace. Add it to --providers",
                  options->stopping_provider);
    if (!selection->settings || options->command)
        return;
    AUTO(buffer_free) struct buffer settings = {0};
    for (const char *const *setting = selection->settings; *setting; setting++)
        buffer_format(&settings, " %s", *setting);
    log_write(options->log, NPGO_LOG_WARNING,
              "every method is counted only if the app was started with%s",
              buffer_string(&settings));
}

npgo_error *npgo_collector_new(const struct npgo_collect_options *options,
                               npgo_collector **collector)
{
    AUTO_PTR(npgo_collector_free) npgo_collector *made = NEW(npgo_collector);
    made->options = *options;
    TRY(selection_make(&made->selection, options));
    TRY(stopping_event_parse(&made->stopping, options));
    TRY(target_plan(&made->target, &made->options));
    TRY(prepare_output(made));
    stopping_event_watch(&made->stopping, &made->recording.stream);
    warn_of_idle_options(made);
    *collector = TAKE(made);
    return NULL;
}

static uint64_t now(const npgo_collector *collector)
{
    return reactor_now(&collector->reactor);
}

static void report_progress(npgo_collector *collector)
{
    struct npgo_collect_status *status = &collector->status;
    status->bytes = collector->recording.bytes;
    status->events = event_stream_count(&collector->recording.stream);
    status->lost_events = collector->recording.stream.lost_events;
    if (collector->opened_at && status->phase != NPGO_COLLECT_FINISHED)
        status->seconds = (double)(now(collector) - collector->opened_at) / SECONDS(1);
    collector->reported_at = now(collector);
    if (collector->options.on_progress)
        collector->options.on_progress(collector->options.progress_context, status);
}

static void enter_phase(npgo_collector *collector, enum npgo_collect_phase phase)
{
    collector->status.phase = phase;
    report_progress(collector);
}

static void turn(npgo_collector *collector)
{
    target_turn(&collector->target);
    if (now(collector) - collector->reported_at >= PROGRESS_MS)
        report_progress(collector);
}

/* Waits with no timeout, and tells the user what it is waiting for. */
static npgo_error *await_answer(npgo_collector *collector, struct call *call)
{
    struct target *target = &collector->target;
    uint64_t start = now(collector), limit = SECONDS(collector->options.runtime_timeout_seconds);
    for (bool hinted = false; !target_poll(target, call); turn(collector)) {
        uint64_t waited = now(collector) - start;
        TRY(target_check(target, call));
        if (collector->reactor.stop_requests)
            return error_within(target_absence(target, call), "stopped with no trace");
        if (limit && waited >= limit)
            return error_within(target_absence(target, call), "timed out");
        if (!hinted && (waited >= SECONDS(HINT_SECONDS) || call->dial.failure)) {
            AUTO_PTR(npgo_error_free) npgo_error *absence = target_absence(target, call);
            log_write(collector->options.log, NPGO_LOG_INFO, "Still waiting: %s.",
                      npgo_error_message(absence));
            hinted = true;
        }
    }
    return TAKE(call->failure);
}

static npgo_error *accept_session(npgo_collector *collector, struct call *call, int version)
{
    uint32_t failure = call->reply.failure;
    if (failure == IPC_UNKNOWN_COMMAND && collector->options.block_when_full)
        return error_new("this runtime cannot block when its buffer is full, which takes .NET 11. "
                         "Raise --buffersize instead");
    if (!ipc_read_session_id(&call->reply, &collector->session_id))
        return error_new("the runtime refused the session with 0x%08X: %s", failure,
                         ipc_failure_text(failure));
    log_write(collector->options.log, NPGO_LOG_DETAIL, "The runtime accepted CollectTracing%d.",
              version);
    link_consume(call->link, call->reply.size);
    collector->trace = TAKE(call->link);
    collector->target.settled = true;
    collector->status.runtime_id = (int)collector->target.identity.process_id;
    collector->opened_at = collector->heard_at = now(collector);
    return NULL;
}

/* A runtime cannot be asked which commands it supports, so each version is tried, newest first. */
static npgo_error *open_session(npgo_collector *collector)
{
    int oldest = collector->options.block_when_full ? IPC_COLLECT_CAN_BLOCK : IPC_OLDEST_COLLECT;
    for (int version = IPC_NEWEST_COLLECT;; version--) {
        AUTO(call_reset) struct call call = {0};
        TRY(ipc_write_collect(&call.request, &collector->selection.session, version));
        TRY(await_answer(collector, &call));
        if (call.reply.failure != IPC_UNKNOWN_COMMAND || version == oldest)
            return accept_session(collector, &call, version);
    }
}

/* .NET 5 refuses this; its children are resumed as they connect. */
static npgo_error *disinherit_children(npgo_collector *collector)
{
    AUTO(call_reset) struct call call = {0};
    target_write_disinherit(&call.request);
    TRY(await_answer(collector, &call));
    collector->target.process = host_stream_peer(&call.link->handle);
    return NULL;
}

static void start_sampler(npgo_collector *collector)
{
    if (!collector->selection.prefers_kernel || !collector->target.process)
        return;
    AUTO_PTR(npgo_error_free)
    npgo_error *refusal = sampler_open(collector->target.process, &collector->sampler);
    if (refusal)
        log_write(collector->options.log, NPGO_LOG_DETAIL,
                  "The runtime will sample, not the kernel: %s.", npgo_error_message(refusal));
    else
        selection_drop_sampler(&collector->selection);
}

/* What is to be saved of the input, which it consumes. */
static struct bytes take_arrivals(npgo_collector *collector)
{
    struct link *trace = collector->trace;
    size_t used = trace->input.size;
    collector->merged.size = 0;
    if (collector->sampler)
        used = sampler_merge(collector->sampler, buffer_bytes(&trace->input), trace->input_ended,
                             &collector->merged);
    else
        buffer_append(&collector->merged, trace->input.data, used);
    if (used) {
        link_consume(trace, used);
        collector->heard_at = now(collector);
    }
    return buffer_bytes(&collector->merged);
}

static npgo_error *save_arrivals(npgo_collector *collector)
{
    const struct npgo_collect_options *options = &collector->options;
    struct bytes bytes = take_arrivals(collector);
    if (!bytes.size)
        return NULL;
    TRY(recording_append(&collector->recording, bytes));
    if (!collector->status.trace_path) {
        collector->status.trace_path = collector->recording.path;
        log_write(options->log, NPGO_LOG_INFO, "Recording %s to %s", collector->target.name,
                  collector->recording.path);
    }
    if (options->on_data)
        options->on_data(options->data_context, bytes.data, bytes.size);
    return NULL;
}

/* A forwarder may be slow to pass on the end of the stream, so the trace's own end mark counts. */
static bool trace_has_ended(const npgo_collector *collector)
{
    return collector->trace->input_ended || recording_is_whole(&collector->recording);
}

static bool time_is_up(const npgo_collector *collector)
{
    double duration = collector->options.duration_seconds;
    return collector->reactor.stop_requests ||
           (duration > 0 && now(collector) - collector->opened_at >= SECONDS(duration));
}

/* Whether to give up on a runtime that was asked for something and has been silent since. */
static bool is_given_up(const npgo_collector *collector)
{
    double seconds = collector->options.runtime_timeout_seconds;
    uint64_t limit = SECONDS(seconds > 0 ? seconds : RUNDOWN_SILENCE_SECONDS);
    return collector->reactor.stop_requests > 1 || now(collector) - collector->heard_at >= limit;
}

/* A stop waits for the resume: a suspended runtime cannot run down, and must not be left so. */
static npgo_error *record(npgo_collector *collector)
{
    AUTO(call_reset) struct call resume = {0};
    ipc_write_resume(&resume.request);
    collector->resumed = collector->options.leave_suspended;
    for (enter_phase(collector, NPGO_COLLECT_RECORDING);; turn(collector)) {
        /* Its answer does not matter: .NET Core 3.1 refuses the command, and is never suspended. */
        collector->resumed = collector->resumed || target_poll(&collector->target, &resume);
        TRY(save_arrivals(collector));
        bool stop_is_due = time_is_up(collector) || collector->stopping.seen;
        if (trace_has_ended(collector) ||
            (stop_is_due && (collector->resumed || is_given_up(collector))))
            return NULL;
    }
}

static npgo_error *stop_session(npgo_collector *collector)
{
    const struct npgo_log *log = collector->options.log;
    AUTO(call_reset) struct call stop = {0};
    ipc_write_stop(&stop.request, collector->session_id);
    collector->status.stopped = true;
    collector->heard_at = now(collector);
    log_write(log, NPGO_LOG_INFO, "Stopping%s; waiting for the rest of the trace.",
              collector->stopping.seen ? " at the stopping event" : "");
    for (enter_phase(collector, NPGO_COLLECT_STOPPING);; turn(collector)) {
        /* The trace tells how it went: the command fails if the app is exiting just now. */
        bool reply_is_due = !target_poll(&collector->target, &stop) && stop.link &&
                            now(collector) - collector->heard_at < SECONDS(REPLY_SECONDS);
        TRY(save_arrivals(collector));
        if ((trace_has_ended(collector) && !reply_is_due) || is_given_up(collector))
            return NULL;
    }
}

static const char *cause_of_cut(const npgo_collector *collector)
{
    if (collector->trace->input_ended)
        return "the app was killed or crashed, or its connection or router was lost";
    if (collector->reactor.stop_requests > 1)
        return "a second stop ended the wait for it";
    return "the runtime fell silent. It may be frozen; --runtime-timeout sets the patience";
}

static void warn_of_loss(const npgo_collector *collector)
{
    const struct npgo_collect_status *status = &collector->status;
    unsigned megabytes = collector->selection.session.buffer_megabytes;
    uint64_t most_buffered = status->bytes + status->events * MOST_EVENT_OVERHEAD;
    bool may_have_filled = !status->whole || (most_buffered >> 20) + BUFFER_SLACK_MB >= megabytes;
    const char *advice = may_have_filled
                             ? "may have filled: raise --buffersize, or record less. It also drops"
                             : "was not the cause, but it drops";
    log_write(collector->options.log, NPGO_LOG_WARNING,
              "the runtime lost %" PRIu64
              " event%s. Its buffer of %u MB %s any event of over 64 KB",
              status->lost_events, text_plural(status->lost_events), megabytes, advice);
}

static void warn_of_faults(const npgo_collector *collector)
{
    const struct npgo_log *log = collector->options.log;
    const struct recording *recording = &collector->recording;
    const struct selection *selection = &collector->selection;
    if (recording->unreadable)
        log_write(log, NPGO_LOG_WARNING, "%s is kept, but cannot be read: %s", recording->path,
                  npgo_error_message(recording->unreadable));
    else if (!collector->status.whole)
        log_write(log, NPGO_LOG_WARNING,
                  "%s is cut short: %s. netpgo can use the events that did arrive", recording->path,
                  cause_of_cut(collector));
    if (recording->stream.lost_events)
        warn_of_loss(collector);
    for (size_t i = 0; collector->status.whole && i < selection->typed_count; i++)
        if (!recording_events_of(recording, selection->providers.items[i].name))
            log_write(log, NPGO_LOG_WARNING,
                      "the provider %s gave no events. Check its spelling, keywords and level",
                      selection->providers.items[i].name);
    if (collector->stopping.provider && !collector->stopping.seen)
        log_write(log, NPGO_LOG_WARNING,
                  "the stopping event never came. 'netpgo info %s' lists the events that did",
                  recording->path);
    if (selection->settings && (collector->status.stopped || !collector->status.whole))
        log_write(log, NPGO_LOG_WARNING,
                  "the trace has no counts: a runtime writes them only as it shuts down, and "
                  "recording ended first. Let the app exit by itself while it is being recorded");
}

static npgo_error *finish_trace(npgo_collector *collector)
{
    if (!collector->recording.bytes)
        return error_new("the session opened, but no trace arrived: %s", cause_of_cut(collector));
    TRY(recording_finish(&collector->recording));
    collector->status.whole = recording_is_whole(&collector->recording);
    enter_phase(collector, NPGO_COLLECT_FINISHED);
    warn_of_faults(collector);
    return NULL;
}

/* The trace ends a moment before its app does, or long before the script that ran the app. */
static void await_app(npgo_collector *collector)
{
    const struct child *app = collector->target.app;
    while (!app->exited && !time_is_up(collector))
        target_turn(&collector->target);
    collector->status.app_ended_by_itself = app->exited;
}

static npgo_error *collect(npgo_collector *collector)
{
    struct target *target = &collector->target;
    TRY(target_open(target, &collector->reactor, collector->selection.settings));
    collector->status.app_id = target->app ? target->app->id : 0;
    if (target->app)
        TRY(disinherit_children(collector));
    start_sampler(collector);
    TRY(open_session(collector));
    if (collector->options.before_resume)
        TRY(collector->options.before_resume(collector->options.resume_context));
    TRY(record(collector));
    /* A suspended runtime holds back even the trace's header, and crashes if told to run down. */
    if (collector->options.leave_suspended && !collector->recording.bytes)
        return error_new("stopped with no trace: the app is still suspended. With "
                         "--resume-runtime false, another tool must resume it");
    if (!trace_has_ended(collector))
        TRY(stop_session(collector));
    TRY(finish_trace(collector));
    link_close(&collector->trace);
    sampler_close(TAKE(collector->sampler));
    if (target->app && !collector->status.stopped)
        await_app(collector);
    return NULL;
}

npgo_error *npgo_collector_run(npgo_collector *collector)
{
    const struct npgo_collect_options *options = &collector->options;
    TRY(reactor_open(&collector->reactor, options->stop_triggers, options->log));
    npgo_error *error = collect(collector);
    collector->status.stopping_event_seconds =
        (double)collector->stopping.time / NANOSECONDS_PER_SECOND;
    link_close(&collector->trace);
    if (!collector->status.app_ended_by_itself)
        target_end_app(&collector->target);
    const struct child *app = collector->target.app;
    if (app) {
        collector->status.app_status = app->status;
        collector->status.app_processor_seconds = app->processor_seconds;
        collector->status.app_peak_bytes = app->peak_bytes;
    }
    target_close(&collector->target, !collector->resumed && !options->leave_suspended);
    reactor_close(&collector->reactor);
    return error;
}

void npgo_collector_stop(npgo_collector *collector)
{
    reactor_request_stop(&collector->reactor);
}

const struct npgo_collect_status *npgo_collector_status(const npgo_collector *collector)
{
    return &collector->status;
}

void npgo_collector_free(npgo_collector *collector)
{
    if (!collector)
        return;
    sampler_close(collector->sampler);
    buffer_free(&collector->merged);
    recording_free(&collector->recording);
    target_free(&collector->target);
    stopping_event_free(&collector->stopping);
    selection_free(&collector->selection);
    free(collector);
}
