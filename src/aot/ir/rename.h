/* A variable that is assigned many times hides from every pass what it holds. So each assignment
 * that only its own block reads gets a value of its own. */
#pragma once

#include "aot/ir/liveness.h"

/* Gives whether it changed anything. */
bool rename_locals(struct ir_function *function, const struct flow *flow,
                   const struct liveness *live);
