/* Looks at a function between passes. Both see the blocks that `flow` lists. */
#pragma once

#include "aot/ir/flow.h"

/* Appends a listing. */
void ir_print(const struct ir_function *function, const struct flow *flow, struct buffer *out);
/* NULL, or the first rule of ir.h that the function breaks; `*block` is then where. */
const char *ir_verify(const struct ir_function *function, const struct flow *flow, ir_label *block);

/* Appends to `listing` unless that is NULL. The sanitizer build also verifies the function, and
 * aborts if the pass has broken it. */
void ir_after_pass(const char *pass, const struct ir_function *function, const struct flow *flow,
                   struct buffer *listing);
