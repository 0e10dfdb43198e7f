/* Fits counts to a flow graph: of all the ways in which control can have flowed through it, finds
 * the one that makes the samples most likely. A block's samples are taken to be a Poisson variable
 * whose mean is its count times its cost. */
#pragma once

#include "base/vec.h"

struct flow_block {
    double samples, cost; /* a cost of 0 says that nothing is known of the block */
    double count;         /* the result, in samples for each unit of cost */
};

struct flow_edge {
    uint32_t from, to; /* blocks, or FLOW_OUTSIDE */
};

enum { FLOW_OUTSIDE = UINT32_MAX };

struct flow {
    VEC(struct flow_block) blocks;
    VEC(struct flow_edge) edges;
};

void flow_fit(struct flow *flow);
void flow_fit_free(struct flow *flow);
