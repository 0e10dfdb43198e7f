/* The one definition of the JIT's work. Whatever counts compilations asks here, and the store's
 * view `jit_compilations` reads the answer that was saved.
 *
 * A run's `compilations` hold more than that work: precompiled code, code that only rundown lists,
 * and look-ups that found nothing. The work is what the trace's JIT events tell of, so its first
 * calls and later tiers add up to the number of those events. */
#pragma once

#include "model/model.h"

enum code_origin {
    ORIGIN_PRECOMPILED,
    ORIGIN_JIT,
    ORIGIN_UNSEEN_JIT, /* rundown says that the JIT made it, but no JIT event tells of that */
    ORIGIN_NONE,       /* a look-up of precompiled code failed, and no code is known to follow */
};

/* How a row of `compilations` came about, and where it stands among those of its method. */
struct code_history {
    enum code_origin origin;
    bool is_first_call; /* what the method's first call waited for; else a later tier */
    uint32_t previous;  /* the compilation that it replaces, from 1; 0 if none was seen */
};

/* One for each of the run's compilations. The caller frees it. */
struct code_history *model_code_histories(const struct model *model,
                                          const struct model_trace *trace,
                                          const struct model_run *run);

static inline bool history_is_first_jit(struct code_history history)
{
    return history.origin == ORIGIN_JIT && history.is_first_call;
}

/* Such a row stays only to say that its method was called, as a P/Invoke's does. */
bool compilation_is_failed_look_up(const struct compilation *row);
/* Removes those of methods that got code after all, from a second image for instance. */
void model_drop_answered_look_ups(struct model_run *run);
