/* Starting an app again and again in the same way: under a trace, or against the clock. */
#pragma once

#include "workflow/startup/visitor.h"
#include "workflow/trace.h"

/* What all runs share. A zeroed one can be closed. */
struct launch {
    struct npgo_collect_options run;
    struct visit visit;
    char *scratch;
    char *input;   /* NULL for one that stays open and silent, or is the user's own */
    char *printed; /* the output and errors of the latest run that was not shown */
};

/* How one run went. */
struct run {
    enum npgo_finish_line finish_line;
    bool was_interrupted;
    int status;
    double seconds, processor_seconds, peak_bytes;
};

struct traced_run {
    struct run run; /* its costs are of no use */
    npgo_trace *trace;
    double stopping_event_seconds;
};

MUST_USE npgo_error *launch_open(struct launch *launch, const struct npgo_collect_options *run,
                                 const struct npgo_visit *visit);
void launch_close(struct launch *launch);
/* The options for a run of `command` whose output is hidden. */
struct npgo_collect_options launch_options(const struct launch *launch, const char *const *command);

/* Records what a profile needs, and reads it. Fails if the app crashes. */
MUST_USE npgo_error *launch_traced(struct launch *launch, struct npgo_collect_options options,
                                   struct traced_run *traced);
void traced_run_free(struct traced_run *traced);
/* Runs it with as little tracing as can be. */
MUST_USE npgo_error *launch_timed(struct launch *launch, const char *const *command,
                                  enum npgo_finish_line finish_line, struct run *run);
/* Fails unless the later run ended as the first did. */
MUST_USE npgo_error *runs_end_alike(const struct run *first, const struct run *later);
/* Logs the last lines of a file that a run printed. */
void launch_show_ending(const struct launch *launch, const char *printed);
