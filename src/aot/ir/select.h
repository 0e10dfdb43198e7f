/* If-conversion: a branch that only chooses what one variable gets becomes an IR_SELECT, which no
 * processor can guess wrong. */
#pragma once

#include "aot/ir/liveness.h"

/* The last pass of the optimiser, since the others know no IR_SELECT. `live` may predate passes
 * that added no assignments. Gives whether it changed the flow. */
bool select_branches(struct ir_function *function, const struct flow *flow,
                     const struct liveness *live);
