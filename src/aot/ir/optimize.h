/* Cheap improvements that suit any processor. */
#pragma once

#include "aot/ir/liveness.h"

/* The working memory of one thread. */
struct optimizer;

struct optimizer *optimizer_new(void);
void optimizer_free(struct optimizer *optimizer);

/* Leaves the order of the blocks in `flow`; `live` is working space. False as liveness_find is. */
bool optimize(struct optimizer *optimizer, struct ir_function *function, struct flow *flow,
              struct liveness *live);
