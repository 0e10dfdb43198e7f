/* Which blocks lie on every path to which. Blocks go by their positions in the flow. Exceptions add
 * no edges, so the entries of funclets, and the blocks where their paths meet others, have no
 * dominator. The method is that of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance
 * Algorithm".
 */
#pragma once

#include "aot/ir/flow.h"

struct dominator_node {
    uint32_t parent;                          /* the immediate dominator, or `root` */
    uint32_t first_predecessor, predecessors; /* in `edges` */
    uint32_t first_child, next_sibling;       /* positions plus one */
    uint32_t finish;                          /* its place in the flow's postorder, plus one */
};

/* In the function's arena. */
struct dominators {
    uint32_t root; /* an extra node above all */
    struct dominator_node *nodes;
    uint32_t *edges;
};

/* It recurses as deep as the function has blocks. */
struct dominators dominators_find(struct ir_function *function, const struct flow *flow);
