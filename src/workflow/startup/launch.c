#include "workflow/startup/launch.h"

#include "base/file.h"
#include "base/output.h"
#include "base/scratch.h"
#include "diagnostics/child.h"

#include <strings.h>

enum { MOST_INPUT_MB = 256, INPUT_STEP = 1 << 16, LINES_SHOWN = 12, MOST_SHOWN_BYTES = 2000 };

DEFINE_AUTO_PTR(npgo_collector_free, npgo_collector)

static npgo_error *read_input(const char *path, struct buffer *input)
{
    AUTO(file_close) int descriptor = -1;
    TRY(file_open(path, &descriptor));
    for (size_t got = INPUT_STEP; got == INPUT_STEP; input->size -= INPUT_STEP - got) {
        if (input->size >> 20 >= MOST_INPUT_MB)
            return error_new(
                "%s: over %d MB of input; save it in a file, and name that with --input", path,
                MOST_INPUT_MB);
        TRY(error_within(file_read(descriptor, buffer_extend(input, INPUT_STEP), INPUT_STEP, &got),
                         "%s", path));
    }
    return NULL;
}

/* An app that we are to stop ourselves might exit early if its input ended. */
static npgo_error *keep_input(struct launch *launch)
{
    const struct npgo_collect_options *run = &launch->run;
    if (run->child_input && file_is_regular(run->child_input) &&
        strcmp(run->child_input, "-") != 0) {
        launch->input = str_copy(run->child_input);
        return NULL;
    }
    AUTO(buffer_free) struct buffer input = {0};
    if (run->child_input)
        TRY(read_input(run->child_input, &input));
    if (!input.size &&
        (run->duration_seconds || run->stopping_provider || visit_is_wanted(&launch->visit)))
        return NULL;
    launch->input = str_format("%s/input", launch->scratch);
    return output_write_file(launch->input, buffer_bytes(&input));
}

npgo_error *launch_open(struct launch *launch, const struct npgo_collect_options *run,
                        const struct npgo_visit *visit)
{
    if (!run->command || !*run->command)
        return error_usage("no app is named. End the command with: -- dotnet app.dll ARGS");
    if (run->stopping_provider && !run->providers &&
        strcasecmp(run->stopping_provider, RUNTIME_PROVIDER) == 0)
        return error_usage("all of %s would slow the app badly. Give the stopping event's keyword "
                           "and level with --providers",
                           RUNTIME_PROVIDER);
    if (run->stopping_provider && (visit->url_count || visit->exercise))
        return error_usage("--url and --exercise stop the app, so a stopping event cannot");
    launch->run = *run;
    AUTO_FREE char *temporary = path_resolved(file_temporary_folder());
    TRY(scratch_make(temporary, &launch->scratch));
    launch->printed = str_format("%s/printed", launch->scratch);
    TRY(visit_plan(&launch->visit, visit, run, launch->scratch));
    return keep_input(launch);
}

void launch_close(struct launch *launch)
{
    visit_free(&launch->visit);
    scratch_remove(&launch->scratch);
    free(launch->input);
    free(launch->printed);
}

struct npgo_collect_options launch_options(const struct launch *launch, const char *const *command)
{
    struct npgo_collect_options options = launch->run;
    options.command = command;
    options.show_child_io = false;
    options.child_input = launch->input;
    options.child_output = launch->printed;
    return options;
}

void launch_show_ending(const struct launch *launch, const char *printed)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    if (printed)
        npgo_error_free(file_load_regular(printed, &file));
    const char *text = (const char *)file.bytes.data;
    size_t end = file.bytes.size, start;
    while (end && strchr("\r\n", text[end - 1]))
        end--;
    unsigned lines = 1;
    for (start = end; start && end - start < MOST_SHOWN_BYTES; start--) {
        if (text[start - 1] == '\n' && lines++ == LINES_SHOWN)
            break;
    }
    if (start < end)
        log_write(launch->run.log, NPGO_LOG_INFO, "Its output ended with:\n%.*s",
                  (int)(end - start), text + start);
}

/* A signal other than those that ask a process to leave, or one of Windows's exception codes. */
static bool is_crash(int status, bool was_stopped)
{
    enum { STATUS_OF_SIGNALS = 128, LAST_SIGNAL = 31, SIGNAL_KILL = 9 };
    const uint32_t code = (uint32_t)status, windows_ctrl_c = 0xC000013A;
    int signal = status - STATUS_OF_SIGNALS;
    if (was_stopped &&
        (signal == SIGTERM || signal == SIGINT || signal == SIGNAL_KILL || code == windows_ctrl_c))
        return false;
    return HOST.system == HOST_WINDOWS ? code >= 0x80000000 && code < 0xF0000000
                                       : signal > 0 && signal <= LAST_SIGNAL;
}

static void stop_collector(void *collector)
{
    npgo_collector_stop(collector);
}

/* One collection, and the visit that begins when its app does. */
struct session {
    struct launch *launch;
    const struct npgo_collect_options *options;
    npgo_collector *collector;
    struct npgo_log log;
};

static npgo_error *begin_visit(void *context)
{
    struct session *session = context;
    /* From here on the collector's messages would name our temporary file, which means nothing to
     * the user. */
    session->log.write = NULL;
    if (session->options->before_resume)
        TRY(session->options->before_resume(session->options->resume_context));
    return visit_begin(&session->launch->visit, stop_collector, session->collector);
}

static void note_ending(const struct launch *launch, const struct npgo_collect_status *status,
                        struct run *run)
{
    double duration = launch->run.duration_seconds;
    *run = (struct run){.status = status->app_status,
                        .seconds = status->stopping_event_seconds,
                        .processor_seconds = status->app_processor_seconds,
                        .peak_bytes = (double)status->app_peak_bytes};
    if (launch->visit.is_complete)
        run->finish_line = visit_finish_line(&launch->visit);
    else if (status->stopping_event_seconds > 0)
        run->finish_line = NPGO_UNTIL_STOPPING_EVENT;
    else if (!status->stopped && status->app_ended_by_itself)
        run->finish_line = NPGO_UNTIL_EXIT;
    else
        run->was_interrupted = !duration || status->seconds < duration;
}

static npgo_error *judge(const struct npgo_collect_status *status)
{
    if (is_crash(status->app_status, !status->app_ended_by_itself))
        return error_new(status->app_status < 0 ? "it crashed, with status 0x%X"
                                                : "it crashed, with status %d",
                         status->app_status);
    return status->whole ? NULL : error_new("it crashed or was killed: its trace is cut short");
}

/* Container images often turn diagnostics off, and the app would then run untraced. */
static const char **with_diagnostics(const char *const *others)
{
    VEC(const char *) settings = {0};
    vec_push(&settings, "DOTNET_EnableDiagnostics=1");
    vec_push(&settings, "DOTNET_EnableDiagnostics_IPC=1");
    for (; others && *others; others++)
        vec_push(&settings, *others);
    vec_push(&settings, NULL);
    return settings.items;
}

static npgo_error *collect(struct launch *launch, const struct npgo_collect_options *wanted,
                           struct run *run)
{
    struct npgo_collect_options options = *wanted;
    AUTO_FREE char *stopping = NULL, *path = str_format("%s/run.nettrace", launch->scratch);
    if (options.stopping_provider && !options.providers)
        options.providers = stopping = str_format("%s:*:5", options.stopping_provider);
    struct session session = {launch, wanted};
    AUTO_FREE const char **settings = with_diagnostics(options.environment);
    options.environment = settings;
    options.output = path;
    session.log = wanted->log ? *wanted->log : session.log;
    options.log = &session.log;
    options.before_resume = begin_visit;
    options.resume_context = &session;
    TRY(visit_check_vacant(&launch->visit));
    TRY(npgo_collector_new(&options, &session.collector));
    AUTO_PTR(npgo_collector_free) npgo_collector *collector = session.collector;
    npgo_error *error = npgo_collector_run(collector);
    const struct npgo_collect_status *status = npgo_collector_status(collector);
    AUTO_PTR(npgo_error_free)
    npgo_error *unvisited = visit_end(&launch->visit, status->app_ended_by_itself);
    note_ending(launch, status, run);
    error = error ? error : judge(status);
    error = error ? error : TAKE(unvisited);
    if (error)
        launch_show_ending(launch, launch->visit.has_failed_exercise ? launch->visit.printed
                                                                     : options.child_output);
    else if (status->lost_events)
        log_write(wanted->log, NPGO_LOG_WARNING,
                  "the runtime lost events, so methods may be missing");
    return error;
}

npgo_error *launch_traced(struct launch *launch, struct npgo_collect_options options,
                          struct traced_run *traced)
{
    options.profiles = "pgo";
    options.rundown = NPGO_RUNDOWN_ON;
    TRY(collect(launch, &options, &traced->run));
    traced->stopping_event_seconds = traced->run.seconds;
    if (options.stopping_provider && traced->run.finish_line != NPGO_UNTIL_STOPPING_EVENT)
        log_write(options.log, NPGO_LOG_WARNING, "the stopping event never came");
    AUTO_FREE char *path = str_format("%s/run.nettrace", launch->scratch);
    return npgo_trace_open(path, &(struct npgo_read_options){NPGO_FOR_PROFILE_OF_SPAN},
                           &traced->trace);
}

void traced_run_free(struct traced_run *traced)
{
    npgo_trace_close(TAKE(traced->trace));
}

static void stop_reactor(void *reactor)
{
    reactor_request_stop(reactor);
}

static npgo_error *run_untraced(struct launch *launch, const char *const *command, struct run *run)
{
    struct visit *visit = &launch->visit;
    TRY(visit_check_vacant(visit));
    AUTO(reactor_close) struct reactor reactor = {0};
    TRY(reactor_open(&reactor, launch->run.stop_triggers & NPGO_STOP_ON_SIGNALS, launch->run.log));
    AUTO(child_close) struct child *child = NULL;
    struct child_plan plan = {command, launch->run.environment, .input_file = launch->input,
                              .output_file = launch->printed,
                              .working_folder = launch->run.working_folder};
    TRY(child_start(&reactor, &plan, &child));
    npgo_error *error = visit_begin(visit, stop_reactor, &reactor);
    while (!error && !child->exited && !reactor.stop_requests)
        reactor_turn(&reactor);
    bool was_stopped = !child->exited;
    error = error ? error : visit_end(visit, child->exited);
    while (was_stopped && !child_end(child, &reactor))
        reactor_turn(&reactor);
    uint64_t end = visit->is_complete ? visit->finished_at : child->ended_at;
    *run = (struct run){visit->is_complete ? visit_finish_line(visit) : NPGO_UNTIL_EXIT,
                        reactor.stop_requests > visit->is_complete,
                        child->status,
                        (double)(end - child->started_at) / NANOSECONDS_PER_SECOND,
                        child->processor_seconds,
                        (double)child->peak_bytes};
    if (!error && is_crash(child->status, was_stopped))
        error = error_new("it crashed, with status %d", child->status);
    if (error)
        launch_show_ending(launch, visit->has_failed_exercise ? visit->printed : launch->printed);
    return error;
}

npgo_error *launch_timed(struct launch *launch, const char *const *command,
                         enum npgo_finish_line finish_line, struct run *run)
{
    if (finish_line != NPGO_UNTIL_STOPPING_EVENT)
        return run_untraced(launch, command, run);
    struct npgo_collect_options options = launch_options(launch, command);
    options.rundown = NPGO_RUNDOWN_OFF;
    return collect(launch, &options, run);
}

npgo_error *runs_end_alike(const struct run *first, const struct run *later)
{
    if (later->was_interrupted)
        return error_new("it was interrupted");
    if (later->finish_line != first->finish_line)
        return error_new(later->finish_line == NPGO_UNTIL_EXIT
                             ? "it exited, where the first run had to be stopped"
                             : "it had to be stopped at another point than the first run");
    if (first->finish_line == NPGO_UNTIL_EXIT && later->status != first->status)
        return error_new("it exited with %d, where the first run exited with %d", later->status,
                         first->status);
    return NULL;
}
