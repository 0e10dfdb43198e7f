/* Value numbering over the dominator tree. It reuses loads and costly results, and drops null
 * checks, range checks and branches whose outcome is known. */
#pragma once

#include "aot/ir/liveness.h"

/* `live` must be current. Gives whether it changed anything; the flow must then be ordered again.
 */
bool number_values(struct ir_function *function, const struct flow *flow,
                   const struct liveness *live);
