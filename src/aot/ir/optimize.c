#include "aot/ir/optimize.h"

struct optimizer {
    struct ir_function *function;
};

struct optimizer *optimizer_new(void)
{
    return NEW(struct optimizer);
}

void optimizer_free(struct optimizer *optimizer)
{
    free(optimizer);
}

bool optimize(struct optimizer *optimizer, struct ir_function *function, struct flow *flow,
              struct liveness *live)
{
    optimizer->function = function;
    flow_order(flow, function);
    return liveness_find(live, function, flow);
}
