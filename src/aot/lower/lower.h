/* Turns a method's IL into IR and a list of needs, in one pass over the code that can be reached.
 * Small callees are inlined on the way. What cannot be done exactly is declined, with a reason. */
#pragma once

#include "aot/lower/needs.h"

/* Unless told otherwise, a compiler takes a thread for each core, up to this many. */
enum { MOST_DEFAULT_JOBS = 24 };

/* The working memory of one thread, kept from one method to the next. */
struct lowering;

struct lowering *lowering_new(struct type_system *system);
void lowering_free(struct lowering *lowering);

/* Valid until the next method is lowered. */
struct lowered {
    struct ir_function *function;
    const struct need *needs; /* symbol IR_FIRST_SYMBOL + i is needs[i] */
    size_t need_count;
    /* If it was entered seldom, and its loops make only calls that the JIT would inline:
     * how many of those it made in training. Otherwise 0. */
    uint32_t avoidable_calls;
    /* Callees that may run here though training never called them, since the JIT expanded them or
     * took the path for another processor. */
    const struct method *const *untrained;
    size_t untrained_count;
};

/* `method` is canonical. Gives NULL, or a constant string that says why it was declined. */
const char *lower_method(struct lowering *lowering, const struct lower_target *target,
                         const struct method *method, struct lowered *result);
