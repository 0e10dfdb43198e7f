/* What a traced run says of the JIT's share in an app's start. */
#pragma once

#include "workflow/startup/launch.h"

#include <netpgo/aot.h>

struct jit_counts {
    /* When the app's own code first ran, or 0 if what came before is the app's doing too. Much of
     * the runtime's start is caused by tracing: EventSource describes itself through reflection. */
    double app_begins_ms;
    struct npgo_startup startup; /* only its counts, and the time in the JIT */
    size_t passed_over;          /* of those methods, the plain ones of ReadyToRun assemblies */
    size_t stubs;                /* of the dynamic methods, those for P/Invokes and tail calls */
    bool has_precompiled_core;
};

/* `compiled` may be NULL. No method of its images counts as passed over. */
struct jit_counts jit_counts_of(const struct traced_run *traced,
                                const struct npgo_aot_summary *compiled);
