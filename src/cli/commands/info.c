#include "base/json.h"
#include "cli/console.h"
#include "cli/reading.h"

#include <inttypes.h>
#include <time.h>

enum { TIME_TEXT_SIZE = 48 };

static const char *const FITNESS_WORDS[] = {
    [NPGO_NO_PROFILE] = "none", [NPGO_PARTIAL_PROFILE] = "partial", [NPGO_FULL_PROFILE] = "full"};

static const char *spell_time(char text[TIME_TEXT_SIZE], int64_t milliseconds)
{
    time_t seconds = (time_t)(milliseconds / 1000);
    struct tm date = {0};
    gmtime_r(&seconds, &date);
    strftime(text, TIME_TEXT_SIZE, "%FT%TZ", &date);
    return text;
}

/* The counts of one provider lie together; this finds where they end, and sums them. */
static size_t provider_end(const struct npgo_recording *recording, size_t first, uint64_t *total)
{
    size_t end = first;
    for (*total = 0; end < recording->count_count && strcmp(recording->counts[end].provider,
                                                            recording->counts[first].provider) == 0;
         end++)
        *total += recording->counts[end].count;
    return end;
}

static void add_providers(cJSON *providers, const struct npgo_recording *recording)
{
    for (size_t at = 0, end; at < recording->count_count;) {
        uint64_t total;
        end = provider_end(recording, at, &total);
        cJSON *provider = json_append_object(providers);
        json_add_text(provider, "name", recording->counts[at].provider);
        json_add_u64(provider, "count", total);
        for (cJSON *events = cJSON_AddArrayToObject(provider, "events"); at < end; at++) {
            cJSON *event = json_append_object(events);
            json_add_u64(event, "id", recording->counts[at].id);
            json_add_text(event, "name", recording->counts[at].name);
            json_add_u64(event, "count", recording->counts[at].count);
            json_add_u64(event, "kept", recording->counts[at].kept);
        }
    }
}

static void add_process(cJSON *object, const struct npgo_process *process)
{
    json_add_u64(object, "pid", process->pid);
    json_add_text(object, "name", process->name);
    json_add_text(object, "command_line", process->command_line);
    json_add_text(object, "runtime", process->runtime);
    json_add_text(object, "runtime_version", process->runtime_version);
    json_add_text(object, "os", process->os);
    json_add_text(object, "architecture", process->architecture);
}

static void add_recording(cJSON *object, const struct npgo_recording *recording)
{
    json_add_text(object, "name", recording->name);
    json_add_text(object, "format", recording->format);
    json_add_u64(object, "format_version", recording->format_version);
    json_add_text(object, "start_time",
                  spell_time((char[TIME_TEXT_SIZE]){0}, recording->start_time_ms));
    json_add_i64(object, "duration_ns", recording->duration_ns);
    json_add_u64(object, "pointer_size", recording->pointer_size);
    json_add_u64(object, "processors", recording->processors);
    json_add_u64(object, "events", recording->events);
    json_add_u64(object, "lost_events", recording->lost_events);
    cJSON_AddBoolToObject(object, "truncated", recording->truncated);
    json_add_text(object, "damage", recording->damage);
    json_add_text(object, "profile", FITNESS_WORDS[recording->fitness]);
    json_add_text(object, "profile_reason", recording->fitness_reason);
    cJSON *processes = cJSON_AddArrayToObject(object, "processes");
    for (size_t i = 0; i < recording->process_count; i++)
        add_process(json_append_object(processes), &recording->processes[i]);
    add_providers(cJSON_AddArrayToObject(object, "providers"), recording);
}

static void print_json(const npgo_trace *trace)
{
    AUTO_PTR(cJSON_Delete) cJSON *summary = cJSON_CreateObject();
    struct reading_totals totals = reading_totals(trace);
    reading_add_totals(summary, totals);
    cJSON *recordings = cJSON_AddArrayToObject(summary, "traces");
    for (size_t i = 0; i < npgo_trace_recording_count(trace); i++)
        add_recording(json_append_object(recordings), npgo_trace_recording(trace, i));
    json_print(stdout, summary);
}

static const char *or_unknown(const char *text)
{
    return *text ? text : "unknown";
}

static void print_process(const struct npgo_recording *recording,
                          const struct npgo_process *process)
{
    enum { LONGEST_COMMAND = 200 }; /* a command line can be pages long; --json has it all */
    const char *command = *process->command_line ? process->command_line : process->name;
    console_print(stdout, "Process   %" PRIu32 "  %.*s%s\n", process->pid, LONGEST_COMMAND, command,
                  strlen(command) > LONGEST_COMMAND ? "..." : "");
    console_print(stdout, "Runtime   %s%s%s\n", or_unknown(process->runtime),
                  *process->runtime_version ? " " : "", process->runtime_version);
    console_print(stdout, "Platform  %s%s%s, %" PRIu32 "-bit, %" PRIu32 " processors\n",
                  or_unknown(process->os), *process->architecture ? " " : "", process->architecture,
                  recording->pointer_size * 8, recording->processors);
}

static void print_counts(const struct npgo_recording *recording)
{
    for (size_t at = 0, end; at < recording->count_count;) {
        uint64_t total;
        end = provider_end(recording, at, &total);
        console_print(stdout, "\n%12" PRIu64 "  %s\n", total, recording->counts[at].provider);
        for (; at < end; at++) {
            const struct npgo_event_count *count = &recording->counts[at];
            console_print(stdout, "%12" PRIu64 "    %s (%" PRIu32 ")%s\n", count->count,
                          *count->name ? count->name : "Event", count->id,
                          count->kept ? "" : ", filtered out");
        }
    }
}

static void print_recording(const struct npgo_recording *recording)
{
    console_print(stdout, "Trace     %s (%s %" PRIu32 ")\n", recording->name, recording->format,
                  recording->format_version);
    console_print(stdout, "Recorded  %s, for %.3f s\n",
                  spell_time((char[TIME_TEXT_SIZE]){0}, recording->start_time_ms),
                  (double)recording->duration_ns / 1e9);
    for (size_t i = 0; i < recording->process_count; i++)
        print_process(recording, &recording->processes[i]);
    console_print(stdout, "Events    %" PRIu64 ", and %" PRIu64 " lost%s%s\n", recording->events,
                  recording->lost_events, *recording->damage ? "; " : "", recording->damage);
    if (recording->fitness == NPGO_FULL_PROFILE)
        console_print(stdout, "Profile   can be made\n");
    else
        console_print(stdout, "Profile   %s: %s\n",
                      recording->fitness == NPGO_NO_PROFILE ? "cannot be made"
                                                            : "can be made in part",
                      recording->fitness_reason);
    print_counts(recording);
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    TRY(reading_open(args, args->operands.items[0], NPGO_FOR_SUMMARY, &log, &trace));
    if (args_switch(args, "--json", false)) {
        print_json(trace);
        return NULL;
    }
    for (size_t i = 0; i < npgo_trace_recording_count(trace); i++) {
        fputs(i ? "\n" : "", stdout);
        print_recording(npgo_trace_recording(trace, i));
    }
    return NULL;
}

const struct command command_info = {
    .name = "info",
    .summary = "Summarise a trace, and say whether a profile can be made from it",
    .group = GROUP_EXAMINE,
    .operands = "TRACE",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags = (const struct flag[]){READING_FLAGS, JSON_FLAG, {0}},
    .run = run,
};
