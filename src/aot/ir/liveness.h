/* Which registers are live where blocks meet. Most never leave their block, so only the others, the
 * globals, get a bit in the sets.
 *
 * Exceptions add no edges. Instead, a register that is live where control enters or leaves a
 * funclet is "shared": it stays in the frame, and every assignment to it counts. */
#pragma once

#include "aot/ir/flow.h"

struct live_value {
    uint32_t global;      /* its bit + 1, or 0 */
    uint32_t assignments; /* receiving a parameter is not one */
    uint32_t uses;
    uint32_t assigned_in; /* working space */
    bool shared, at_entry;
};

/* So that one assignment comes before every use. */
static inline bool live_is_assigned_once(struct live_value value)
{
    return value.assignments == 1 && !value.at_entry && !value.shared;
}

/* A zeroed one is ready, and keeps its memory from one function to the next. */
struct liveness {
    VEC(struct live_value) values;
    u32_vec globals; /* the value of each bit */
    size_t words;    /* in a set */
    u64_vec sets;
    u64_vec reads, writes; /* working space */
};

/* False if the sets would take too much memory. */
bool liveness_find(struct liveness *live, const struct ir_function *function,
                   const struct flow *flow);
void liveness_free(struct liveness *live);

/* What is live at the start of the block at `position`, and at its end. */
const uint64_t *liveness_in(const struct liveness *live, uint32_t position);
const uint64_t *liveness_out(const struct liveness *live, uint32_t position);
/* Whether anything may read the value after that block, a funclet too. */
bool liveness_is_out(const struct liveness *live, uint32_t position, ir_value value);
/* The globals that the block assigns. */
const uint64_t *liveness_assigned(const struct liveness *live, uint32_t position);
/* The first bit of `set` from `bit` on, or else the number of globals. */
uint32_t liveness_next(const struct liveness *live, const uint64_t *set, uint32_t bit);

#define EACH_LIVE(bit, live, set)                                                                  \
    for (uint32_t bit = 0; (bit = liveness_next(live, set, bit)) < (live)->globals.count; bit++)
