/* Cheap improvements that suit any processor. */
#pragma once

#include "aot/ir/simplify.h"

/* Leaves the order of the blocks in `flow`; the rest is working space. False as liveness_find is.
 */
bool optimize(struct ir_function *function, struct flow *flow, struct liveness *live,
              fact_vec *facts);
