/* Runs the passes that suit any processor. */
#pragma once

#include "aot/ir/simplify.h"

struct optimizer {
    /* Working memory. The flow holds the order of the blocks afterwards. */
    struct flow *flow;
    struct liveness *live;
    fact_vec *facts;
    unsigned registers;     /* how many can hold integers */
    struct buffer *listing; /* gets the IR after each pass; may be NULL */
};

/* False if the function has too many variables and branches. */
bool optimize(struct ir_function *function, struct optimizer optimizer);
