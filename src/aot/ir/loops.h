/* The loops that passes may rewrite, and the room in front of them.
 *
 * A loop is a run of blocks, from one that is jumped back to up to the last that jumps there. It
 * may hold blocks that only lead out. It is listed if control enters it at one block, which is then
 * passed on the way to all the others, and if no funclet runs while control stays inside. */
#pragma once

#include "aot/ir/liveness.h"

struct loop {
    uint32_t first, last; /* positions */
    ir_label entry;       /* C# puts the test at the bottom, so this is seldom the first */
    bool is_innermost;
    bool calls; /* in a block that is not rare */
};

/* In the function's arena; outer ones first. No two have the same entry. */
struct loops {
    struct loop *items;
    uint32_t count;
};

/* What a pass over loops works on. It adds blocks, and leaves the flow and liveness out of date. */
struct loop_pass {
    struct ir_function *function;
    const struct flow *flow;
    const struct liveness *live;
    unsigned registers; /* that can hold integers */
    struct loops loops;
};

/* Also spreads the blocks' orders, so that new ones fit between them. */
struct loops loops_find(struct ir_function *function, const struct flow *flow);

/* False for a block that the pass has added. */
bool loop_holds(const struct loop_pass *pass, const struct loop *loop, ir_label label);
/* How many more integers could stay in registers all through the loop; negative if some that are
 * live there cannot. */
int loop_spare_registers(const struct loop_pass *pass, const struct loop *loop);

/* Begins a block that is laid out next to `neighbour`, and gives its label. */
enum side_of_block { BEFORE_BLOCK = -1, AFTER_BLOCK = 1 };
ir_label loop_begin_block(struct ir_function *function, ir_region region, ir_label neighbour,
                          enum side_of_block side);
/* Begins a block in front of the loop, and sends all that entered the loop there. */
void loop_begin_preheader(const struct loop_pass *pass, const struct loop *loop);
/* Sends those edges of a block that go to `from` to `to`. */
void loop_retarget(struct ir_function *function, ir_label block, ir_label from, ir_label to);

#define LOOPS_EACH(loop, pass)                                                                     \
    for (const struct loop *loop = (pass)->loops.items;                                            \
         loop < (pass)->loops.items + (pass)->loops.count; loop++)

/* Each gives whether it changed anything. */

/* hoist.c: computes in front of a loop what is the same in every turn. */
bool hoist_invariants(const struct loop_pass *pass);
/* The same for floating-point constants. Simplifying would put them back. */
bool hoist_constants(const struct loop_pass *pass);
/* invert.c: tests once in front of a loop, and then only at its bottom. */
bool invert_loops(const struct loop_pass *pass);
/* split.c: gives a variable another name inside a loop, where it can then have another home. */
bool split_live_ranges(const struct loop_pass *pass);
