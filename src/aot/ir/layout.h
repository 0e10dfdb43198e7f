/* The final order of a function that stays. Rare blocks go last, and so does the side of a branch
 * in a loop that training seldom took, which lets the usual way run straight through. */
#pragma once

#include "aot/ir/flow.h"

/* Orders the flow, and leaves the blocks' weights as their loops and counts had them before. */
void lay_out_blocks(struct ir_function *function, struct flow *flow);
