/* Measuring one command, or two against each other. Each runs once under a trace, for the JIT's
 * work and to warm the caches, and then in rounds against the clock. */
#pragma once

#include "workflow/startup/launch.h"
#include "workflow/startup/printed.h"
#include "workflow/startup/samples.h"

struct contender {
    const char *name; /* for messages */
    const char *const *command;
    struct npgo_startup startup;
    samples seconds, processor_seconds, peak_bytes;
};

struct contest {
    struct launch *launch;
    struct contender contenders[SIDE_COUNT]; /* the second may have no command */
    unsigned wanted_rounds;                  /* 0 for as many as fit a few seconds */
    struct run first;                        /* which all others must end like */
    bool has_first;
    struct printed printed;
    /* Optional: readies the files for a run of this side. */
    npgo_error *(*prepare)(void *context, enum side side);
    void *context;
};

MUST_USE npgo_error *contest_trace(struct contest *contest);
/* Replaces the figures of any earlier rounds. Does nothing if the runs have no finish line. */
MUST_USE npgo_error *contest_time(struct contest *contest);
void contest_free(struct contest *contest);
