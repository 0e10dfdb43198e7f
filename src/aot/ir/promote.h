/* Turns each small slot whose address goes nowhere into a register for each of its fields. A slot
 * that is passed or returned whole keeps its memory, and the fields visit it for the occasion. */
#pragma once

#include "aot/ir/liveness.h"

/* Gives whether it changed anything. */
bool promote_slots(struct ir_function *function, const struct flow *flow,
                   const struct liveness *live);
