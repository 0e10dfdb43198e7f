/* Cheap improvements that suit any processor. */
#pragma once

#include "aot/ir/simplify.h"

/* Leaves the order of the blocks in `flow`; `live` and `facts` are working space, and `listing` is
 * for ir_after_pass. False as liveness_find is. */
bool optimize(struct ir_function *function, struct flow *flow, struct liveness *live,
              fact_vec *facts, struct buffer *listing);
