/* Reading traces.
 *
 * A path may name a .nettrace or .netperf file, either one zipped or gzipped, a CTF folder or
 * perfcollect zip, a store, or "-" for standard input. Content decides, not the extension. */
#ifndef NETPGO_TRACE_H
#define NETPGO_TRACE_H

#include <netpgo/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What an input means: one recording, or as many as a store holds. */
typedef struct npgo_trace npgo_trace;

/* What the trace is wanted for. Less is read faster. */
enum npgo_purpose {
    NPGO_FOR_ANYTHING,
    NPGO_FOR_SUMMARY,
    NPGO_FOR_PROFILE,
    NPGO_FOR_REPORT,
    NPGO_FOR_TIMELINE,
    NPGO_FOR_PROFILE_OF_SPAN, /* also reads when each sample came */
    NPGO_FOR_HOT_METHODS      /* the part of NPGO_FOR_REPORT that npgo_report_hot needs */
};

/* Zeroed options, or a NULL pointer to them, are the defaults. */
struct npgo_read_options {
    enum npgo_purpose purpose;
    /* Keep only these events, in dotnet-trace's syntax, and those that they depend on. */
    const char *providers;
    /* Fail on a trace that is damaged, cut short or lost events, instead of warning. */
    bool strict;
    const struct npgo_log *log;
};

npgo_error *npgo_trace_open(const char *path, const struct npgo_read_options *options,
                            npgo_trace **trace);
void npgo_trace_close(npgo_trace *trace);

/* In these three, text that the trace does not give is "". */
struct npgo_process {
    uint32_t pid;
    const char *name, *command_line;
    const char *runtime; /* "CoreCLR" or "Mono" */
    const char *runtime_version, *os, *architecture;
};

struct npgo_event_count {
    const char *provider, *name;
    uint32_t id;
    uint64_t count, kept; /* before and after the provider filter */
};

enum npgo_fitness { NPGO_NO_PROFILE, NPGO_PARTIAL_PROFILE, NPGO_FULL_PROFILE };

struct npgo_recording {
    const char *name, *format;
    uint32_t format_version, pointer_size, processors;
    int64_t start_time_ms; /* since 1970, UTC */
    int64_t duration_ns;
    uint64_t events, lost_events;
    bool truncated;
    const char *damage; /* what is missing or broken */
    enum npgo_fitness fitness;
    const char *fitness_reason; /* why a profile would not be full, and what to collect with */
    const struct npgo_process *processes;
    size_t process_count;
    const struct npgo_event_count *counts; /* by provider, then id */
    size_t count_count;
};

size_t npgo_trace_recording_count(const npgo_trace *trace);
/* Valid until the trace is closed. */
const struct npgo_recording *npgo_trace_recording(const npgo_trace *trace, size_t index);

#ifdef __cplusplus
}
#endif
#endif
