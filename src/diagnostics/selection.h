/* What to ask of the runtime: the providers of --providers, --profile and --clrevents as one. */
#pragma once

#include "diagnostics/ipc.h"
#include "trace/providers.h"

#include <netpgo/collect.h>

struct selection {
    struct ipc_session session;
    provider_list providers;
    size_t typed_count;          /* how many of the first providers the user named */
    const char *const *settings; /* for the app's environment, if it is to count; else NULL */
    bool prefers_kernel;         /* to the runtime's sampler */
};

MUST_USE npgo_error *selection_make(struct selection *selection,
                                    const struct npgo_collect_options *options);
/* For when the kernel samples. */
void selection_drop_sampler(struct selection *selection);
void selection_free(struct selection *selection);
