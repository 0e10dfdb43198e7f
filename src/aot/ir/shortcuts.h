/* Takes out ways through a function that inlining has made pointless. Each of these gives whether
 * it changed anything; the flow must then be ordered again. */
#pragma once

#include "aot/ir/liveness.h"

/* A finally that does nothing, as after `foreach` over a list, would keep variables in the frame.
 */
bool drop_empty_finallies(struct ir_function *function, const struct flow *flow);
/* Where a block sets a flag and jumps to a test of it, goes straight to the outcome. `live` must be
 * current. */
bool thread_jumps(struct ir_function *function, const struct flow *flow,
                  const struct liveness *live);
