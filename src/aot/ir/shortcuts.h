/* Takes out ways through a function that inlining has made pointless. Each of these gives whether
 * it changed anything; the flow must then be ordered again. */
#pragma once

#include "aot/ir/liveness.h"

/* A finally that does nothing, as after `foreach` over a list, would keep variables in the frame.
 */
bool drop_empty_finallies(struct ir_function *function, const struct flow *flow);
/* A block that sets a flag and jumps to a test of it gets its own copy of the test, which
 * simplifying or numbering can then decide. */
bool thread_jumps(struct ir_function *function, const struct flow *flow,
                  const struct liveness *live);
/* Drops the assignments that this leaves unread, so that their blocks can be passed by. */
bool empty_idle_blocks(struct ir_function *function, const struct flow *flow,
                       const struct liveness *live);

enum { LONGEST_TEST = 8 };
/* Whether the block ends in a branch, calls nothing, and has at most so many instructions. */
bool is_test(const struct ir_function *function, ir_label label, unsigned longest);
/* Appends such a block of up to LONGEST_TEST. What lives only within it gets new names, and so is
 * still assigned once. */
void copy_test(struct ir_function *function, const struct liveness *live, ir_label label);
