#include "aot/ir/optimize.h"

#include "aot/ir/promote.h"

static bool simplify_and_order(struct ir_function *function, struct flow *flow,
                               struct liveness *live, fact_vec *facts)
{
    if (!liveness_find(live, function, flow))
        return false;
    if (simplify(function, flow, live, facts))
        flow_order(flow, function);
    return true;
}

bool optimize(struct ir_function *function, struct flow *flow, struct liveness *live,
              fact_vec *facts)
{
    flow_order(flow, function);
    if (!simplify_and_order(function, flow, live, facts))
        return false;
    return !promote_slots(function, flow, live) || simplify_and_order(function, flow, live, facts);
}
