/* One forward pass that propagates copies and constants, folds addresses into accesses and
 * comparisons into branches, and drops null checks that something else makes. */
#pragma once

#include "aot/ir/liveness.h"

struct fact {
    struct ir_instruction *definition; /* the latest */
    uint32_t assigned_at, checked_at;  /* by the pass's clock */
    uint32_t alike; /* how many assignments in a row gave it one constant or slot address */
    bool is_copy;   /* the definition was a move */
};
typedef VEC(struct fact) fact_vec;

/* Keeps the counts of uses in `live` up to date; `facts` is working space. Gives whether it took an
 * edge out of the flow. */
bool simplify(struct ir_function *function, const struct flow *flow, struct liveness *live,
              fact_vec *facts);
