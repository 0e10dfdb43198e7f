#include "cli/reading.h"

#include "base/buffer.h"

struct reading reading_from(const struct args *args, enum npgo_purpose purpose,
                            const struct npgo_log *log)
{
    struct strings lists = args_list(args, "--providers");
    struct buffer joined = {0};
    for (size_t i = 0; i < lists.count; i++)
        buffer_format(&joined, "%s,", lists.items[i]);
    char *providers = lists.count ? buffer_take_string(&joined) : NULL;
    return (struct reading){{purpose, providers, args_switch(args, "--strict", false), log},
                            providers};
}

void reading_free(struct reading *reading)
{
    free(TAKE(reading->providers));
}

npgo_error *reading_open(const struct args *args, const char *path, enum npgo_purpose purpose,
                         const struct npgo_log *log, npgo_trace **trace)
{
    AUTO(reading_free) struct reading reading = reading_from(args, purpose, log);
    return npgo_trace_open(path, &reading.options, trace);
}

struct reading_totals reading_totals(const npgo_trace *trace)
{
    struct reading_totals totals = {0};
    for (size_t i = 0; i < npgo_trace_recording_count(trace); i++) {
        const struct npgo_recording *recording = npgo_trace_recording(trace, i);
        totals.events += recording->events;
        totals.lost_events += recording->lost_events;
        totals.truncated |= recording->truncated;
    }
    return totals;
}

void reading_add_totals(cJSON *summary, struct reading_totals totals)
{
    json_add_u64(summary, "events", totals.events);
    json_add_u64(summary, "lost_events", totals.lost_events);
    cJSON_AddBoolToObject(summary, "truncated", totals.truncated);
}
