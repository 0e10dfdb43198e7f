#include "aot/ir/optimize.h"

#include "aot/ir/inspect.h"
#include "aot/ir/promote.h"
#include "aot/ir/select.h"

static bool simplify_and_order(struct ir_function *function, struct flow *flow,
                               struct liveness *live, fact_vec *facts, struct buffer *listing)
{
    if (!liveness_find(live, function, flow))
        return false;
    if (simplify(function, flow, live, facts))
        flow_order(flow, function);
    ir_after_pass("simplify", function, flow, listing);
    return true;
}

bool optimize(struct ir_function *function, struct flow *flow, struct liveness *live,
              fact_vec *facts, struct buffer *listing)
{
    flow_order(flow, function);
    ir_after_pass("order", function, flow, listing);
    if (!simplify_and_order(function, flow, live, facts, listing))
        return false;
    if (promote_slots(function, flow, live)) {
        ir_after_pass("promote", function, flow, listing);
        if (!simplify_and_order(function, flow, live, facts, listing))
            return false;
    }
    if (select_branches(function, flow, live)) {
        flow_order(flow, function);
        ir_after_pass("select", function, flow, listing);
    }
    return true;
}
