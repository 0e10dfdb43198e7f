#include "base/json.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/device_flags.h"
#include "cli/stopping_flags.h"

#include <inttypes.h>
#include <netpgo/conversion.h>

DEFINE_AUTO_PTR(npgo_collector_free, npgo_collector)
DEFINE_AUTO_PTR(npgo_conversion_free, npgo_conversion)

static const struct flag FLAGS[] = {
    {"--process-id -p", "PID", "attach to this process, or to the app behind this router"},
    {"--name -n", "NAME", "attach to the one .NET process with this program or app name"},
    {"--diagnostic-port --dport", "PATH[,connect]", "wait for an app on this socket, or connect"},
    {"--tcp-listen", "HOST:PORT", "wait for a mobile runtime that connects here"},
    {"--tcp-connect", "HOST:PORT", "connect to a mobile runtime that listens there"},
    {"--dsrouter", "KIND", "reach an android, android-emu, ios or ios-sim app"},
    DEVICE_FLAGS,
    {"--output -o", "FILE", "the trace; a .db or .mibc is made as it arrives, beside the trace"},
    {"--format", "FORMAT", "NetTrace (default), or also Speedscope or Chromium"},
    {"--profile", "NAME,...", "sets of providers from list-profiles"},
    {"--providers", "LIST", "Name[:Keywords[:Level[:Key=Value;...]]], with commas between"},
    {"--clrevents", "NAME+...", "keywords of the runtime's provider, such as gc+jit"},
    {"--clreventlevel", "LEVEL", "their level (default: informational)"},
    {"--buffersize", "MB", "the runtime's buffer (default: 256)"},
    {"--buffering-mode", "Drop|Block", "what a full buffer does; Block takes .NET 11"},
    {"--rundown", NULL, "name all loaded code at the end (default: true)"},
    STOPPING_FLAGS,
    {"--runtime-timeout", "SECONDS", "give up on an app that is absent or silent for so long"},
    {"--resume-runtime", NULL, "let a suspended app run once recording (default: true)"},
    {"--show-child-io", NULL, "give the command our standard streams"},
    {"--verbose -v", NULL, "say more about the connection"},
    {"--json", NULL, "print the summary as JSON"},
    {0},
};

static const char *const FORMATS[] = {[NPGO_FORMAT_NETTRACE] = "NetTrace",
                                      [NPGO_FORMAT_SPEEDSCOPE] = "Speedscope",
                                      [NPGO_FORMAT_CHROMIUM] = "Chromium",
                                      NULL};

/* Seconds between two lines about a slow rundown, where a line cannot be redrawn. */
enum { PLAIN_PROGRESS_SECONDS = 2 };

struct progress {
    bool live, line_shown;
    double next_plain_line;
    struct npgo_log console;
};

static void erase_progress(struct progress *progress)
{
    if (progress->line_shown)
        fputs("\r\x1B[K", stderr);
    progress->line_shown = false;
}

static void write_message(void *context, enum npgo_log_level level, const char *message)
{
    struct progress *progress = context;
    erase_progress(progress);
    progress->console.write(progress->console.context, level, message);
}

static void print_counts(FILE *stream, const struct npgo_collect_status *status)
{
    fprintf(stream, "%.2f MB, %" PRIu64 " event%s, %" PRIu64 " lost", (double)status->bytes / 1e6,
            status->events, text_plural(status->events), status->lost_events);
}

static void show_progress(void *context, const struct npgo_collect_status *status)
{
    struct progress *progress = context;
    bool stopping = status->phase == NPGO_COLLECT_STOPPING;
    erase_progress(progress);
    if (!stopping)
        progress->next_plain_line = status->seconds + PLAIN_PROGRESS_SECONDS;
    if (progress->live && (stopping || status->phase == NPGO_COLLECT_RECORDING)) {
        fprintf(stderr, "%.0f s: ", status->seconds);
        print_counts(stderr, status);
        fputs(stopping ? ". Rundown; Ctrl-C gives it up" : ". Enter or Ctrl-C stops", stderr);
        progress->line_shown = true;
    } else if (stopping && status->seconds >= progress->next_plain_line) {
        fputs("Rundown: ", stderr);
        print_counts(stderr, status);
        console_print(stderr, "\n");
        progress->next_plain_line = status->seconds + PLAIN_PROGRESS_SECONDS;
    }
}

static npgo_error *read_target(const struct args *args, struct npgo_collect_options *options)
{
    int64_t process_id = 0;
    int device = -1;
    TRY(args_integer(args, "--process-id", 1, INT32_MAX, &process_id));
    TRY(args_choice(args, "--dsrouter", DEVICE_NAMES, &device));
    options->process_id = (int)process_id;
    options->process_name = args_text(args, "--name");
    options->diagnostic_port = args_text(args, "--diagnostic-port");
    options->tcp_listen = args_text(args, "--tcp-listen");
    options->tcp_connect = args_text(args, "--tcp-connect");
    options->command = args->command_line.count ? args->command_line.items : NULL;
    options->show_child_io = args_switch(args, "--show-child-io", false);
    options->leave_suspended = !args_switch(args, "--resume-runtime", true);
    return device_flags_read(args, NPGO_DEVICE_ANDROID + device, &options->device);
}

static npgo_error *read_session(const struct args *args, struct npgo_collect_options *options)
{
    int64_t megabytes = 0;
    int mode = 0;
    TRY(args_integer(args, "--buffersize", 1, INT32_MAX, &megabytes));
    TRY(args_choice(args, "--buffering-mode",
                    (const char *const[]){"Drop", "Block", "0", "1", NULL}, &mode));
    options->buffer_megabytes = (uint32_t)megabytes;
    options->block_when_full = mode % 2;
    options->providers = args_text(args, "--providers");
    options->profiles = args_text(args, "--profile");
    options->clr_events = args_text(args, "--clrevents");
    if (args->tool == TOOL_DOTNET_TRACE && !options->providers && !options->profiles &&
        !options->clr_events) /* dotnet-trace also samples waiting threads */
        options->profiles = "dotnet-common,dotnet-sampled-thread-time,pgo";
    options->clr_event_level = args_text(args, "--clreventlevel");
    if (args_text(args, "--rundown"))
        options->rundown =
            args_switch(args, "--rundown", true) ? NPGO_RUNDOWN_ON : NPGO_RUNDOWN_OFF;
    return NULL;
}

static npgo_error *read_stops(const struct args *args, struct npgo_collect_options *options)
{
    int64_t timeout = 0;
    TRY(args_integer(args, "--runtime-timeout", 1, INT32_MAX, &timeout));
    options->runtime_timeout_seconds = (double)timeout;
    return stopping_flags_read(args, options);
}

static void print_summary(FILE *stream, const struct npgo_collect_status *status,
                          const npgo_conversion *conversion)
{
    console_print(stream, "%s: ", status->trace_path);
    print_counts(stream, status);
    fprintf(stream, ", in %.1f s%s\n", status->seconds, status->whole ? "" : "; cut short");
    for (size_t i = 0; conversion && npgo_conversion_output(conversion, i); i++)
        console_print(stream, "Converted to %s\n", npgo_conversion_output(conversion, i));
    if (status->app_ended_by_itself && status->app_status)
        fprintf(stream, "The app exited with status %d.\n", status->app_status);
}

static void print_json(FILE *stream, const struct npgo_collect_status *status,
                       const npgo_conversion *conversion)
{
    AUTO_PTR(cJSON_Delete) cJSON *summary = cJSON_CreateObject();
    json_add_text(summary, "trace", status->trace_path);
    cJSON *converted = cJSON_AddArrayToObject(summary, "converted");
    for (size_t i = 0; conversion && npgo_conversion_output(conversion, i); i++)
        cJSON_AddItemToArray(converted, cJSON_CreateString(npgo_conversion_output(conversion, i)));
    json_add_u64(summary, "bytes", status->bytes);
    json_add_u64(summary, "events", status->events);
    json_add_u64(summary, "lost_events", status->lost_events);
    cJSON_AddBoolToObject(summary, "truncated", !status->whole);
    cJSON_AddNumberToObject(summary, "seconds", status->seconds);
    cJSON_AddBoolToObject(summary, "stopped", status->stopped);
    cJSON *app_status =
        status->app_ended_by_itself ? json_i64(status->app_status) : cJSON_CreateNull();
    cJSON_AddItemToObject(summary, "app_status", app_status);
    json_print(stream, summary);
}

static int exit_status(const struct npgo_collect_status *status)
{
    if (!status->whole || status->lost_events)
        return EXIT_INCOMPLETE_TRACE;
    return status->app_ended_by_itself ? status->app_status : EXIT_DONE;
}

static npgo_error *run(const struct args *args, int *status)
{
    bool verbose = args_switch(args, "--verbose", false);
    struct progress progress = {.console = console_log(NPGO_LOG_DEBUG)};
    struct npgo_log log = {write_message, &progress, verbose ? NPGO_LOG_DEBUG : NPGO_LOG_INFO};
    struct npgo_collect_options options = {.output = args_text(args, "--output"),
                                           .on_progress = show_progress,
                                           .progress_context = &progress,
                                           .log = &log};
    TRY(read_target(args, &options));
    TRY(read_session(args, &options));
    TRY(read_stops(args, &options));
    progress.live = console_is_live(stderr) && !options.show_child_io;
    /* Standard output may be the trace's, or the app's. */
    bool shares_output = options.show_child_io || (options.output && !strcmp(options.output, "-"));

    int format = NPGO_FORMAT_NETTRACE;
    TRY(args_choice(args, "--format", FORMATS, &format));
    AUTO_PTR(npgo_conversion_free) npgo_conversion *conversion = NULL;
    AUTO_PTR(npgo_collector_free) npgo_collector *collector = NULL;
    TRY(npgo_conversion_new(&options, format, &conversion));
    TRY(npgo_collector_new(&options, &collector));
    npgo_error *error = npgo_collector_run(collector);
    erase_progress(&progress);
    TRY(error);
    const struct npgo_collect_status *outcome = npgo_collector_status(collector);
    error = conversion ? npgo_conversion_finish(conversion, outcome) : NULL;
    FILE *stream = shares_output ? stderr : stdout;
    (args_switch(args, "--json", false) ? print_json : print_summary)(stream, outcome, conversion);
    *status = exit_status(outcome);
    return error;
}

const struct command command_collect = {
    .name = "collect",
    .summary = "Record a trace from a process, a command or a device",
    .group = GROUP_RECORD,
    .stands_in_for = TOOL_DOTNET_TRACE,
    .takes_command = true,
    .flags = FLAGS,
    .details = "With no providers named, it records dotnet-common, dotnet-sampled-thread-time and "
               "pgo.\nExit status 3 means that the trace is cut short or lost events.\n\n"
               "  netpgo collect --profile pgo -o app.mibc -- dotnet app.dll\n"
               "  netpgo collect -p 4242 --duration 30s\n"
               "  netpgo collect --dsrouter android -o startup.nettrace\n",
    .run = run,
};
