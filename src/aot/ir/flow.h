/* The order of a function's blocks. Blocks that nothing reaches are left out, every try region is
 * one run, blocks that throw go to the end of their region, and funclets follow the body. */
#pragma once

#include "aot/ir/ir.h"

struct flow_block {
    uint32_t position; /* in `order` */
    uint32_t predecessors;
    uint32_t loop_depth;
    uint32_t weight; /* a guess at how often it runs, beside the others */
    ir_label latch;  /* the last block that jumps back to it, rare ones aside; or 0 */
    bool reached;
    bool follows_catch;
    uint32_t next; /* working space */
};

struct flow_list {
    uint32_t first, last;
};

struct flow_region {
    uint32_t begin, end; /* positions; equal if nothing in it is reached */
    bool reached, listed;
    /* Working space: its blocks and try regions, and its blocks that throw. */
    struct flow_list usual, cold;
    uint32_t next;
};

/* A zeroed one is ready, and keeps its memory from one function to the next. */
struct flow {
    u32_vec order; /* labels */
    VEC(struct flow_block) blocks;
    VEC(struct flow_region) regions;
    bool has_loop, has_funclets;
    bool sets_rare_aside; /* only at last: passes learn more from the order of the source */
    u64_vec keys;
};

/* Also shortens jumps to jumps. */
void flow_order(struct flow *flow, struct ir_function *function);
/* Whether a loop starts at the block, and no other inside that. */
bool flow_is_innermost(const struct flow *flow, ir_label label);
void flow_free(struct flow *flow);
