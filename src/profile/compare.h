/* What a comparison keeps beyond its public part, for drawing flow graphs. */
#pragma once

#include "profile/merge.h"

#include <netpgo/compare.h>

/* One block's or edge's count in each profile. */
struct paired_count {
    int32_t from, to; /* IL offsets; a block has only `from` */
    double counts[2];
};

struct paired_counts {
    struct paired_count *items;
    size_t count; /* 0 unless both profiles have this kind */
    double totals[2], overlap;
};

struct flow_graph {
    const char *method;
    struct paired_counts blocks, edges;
    double overlap; /* the lower of the two */
};

struct comparison {
    struct npgo_comparison results;
    npgo_profile *profiles[2];
    VEC(struct flow_graph) graphs; /* the worst first */
};
