/* Running an app for `optimize`: under a trace, or against the clock. */
#pragma once

#include "workflow/trace.h"

#include <netpgo/optimize.h>

struct traced_run {
    npgo_trace *trace;
    /* When the app's own code first ran. All before is the runtime's start, much of which only
     * tracing causes: enabling a provider has EventSource describe itself through reflection. */
    double app_begins_ms;
    struct npgo_startup startup; /* without `seconds` */
    enum npgo_finish_line finish_line;
    int status; /* the app's, if it ended by itself */
    bool was_interrupted;
};

/* Records what a profile needs into a file of the scratch folder, and reads it. */
MUST_USE npgo_error *app_run_traced(const struct npgo_collect_options *run, const char *scratch,
                                    struct traced_run *traced);
void traced_run_free(struct traced_run *traced);

/* Runs it as `like` went, with as little tracing as can be, and fails if it ends otherwise. */
MUST_USE npgo_error *app_run_timed(const struct npgo_collect_options *run,
                                   const struct traced_run *like, double *seconds);
