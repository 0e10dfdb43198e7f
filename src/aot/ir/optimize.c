#include "aot/ir/optimize.h"

#include "aot/ir/inspect.h"
#include "aot/ir/numbering.h"
#include "aot/ir/promote.h"
#include "aot/ir/select.h"
#include "aot/ir/shortcuts.h"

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

static bool optimize_further(struct ir_function *function, struct flow *flow, struct liveness *live,
                             fact_vec *facts, struct buffer *listing)
{
    if (!liveness_find(live, function, flow))
        return false;
    if (thread_jumps(function, flow, live)) {
        flow_order(flow, function);
        ir_after_pass("thread", function, flow, listing);
        if (!liveness_find(live, function, flow))
            return false;
    }
    if (number_values(function, flow, live)) {
        flow_order(flow, function);
        ir_after_pass("number", function, flow, listing);
        if (!simplify_and_order(function, flow, live, facts, listing))
            return false;
    }
    return true;
}

bool optimize(struct ir_function *function, struct flow *flow, struct liveness *live,
              fact_vec *facts, struct buffer *listing)
{
    flow->sets_rare_aside = false;
    flow_order(flow, function);
    ir_after_pass("order", function, flow, listing);
    if (!simplify_and_order(function, flow, live, facts, listing))
        return false;
    if (drop_empty_finallies(function, flow))
        flow_order(flow, function);
    if (promote_slots(function, flow, live)) {
        ir_after_pass("promote", function, flow, listing);
        if (!simplify_and_order(function, flow, live, facts, listing))
            return false;
    }
    if (!function->stays)
        return true;
    if (!optimize_further(function, flow, live, facts, listing))
        return false;
    flow->sets_rare_aside = flow->has_loop;
    if (select_branches(function, flow, live) || flow->sets_rare_aside) {
        flow_order(flow, function);
        ir_after_pass("select", function, flow, listing);
    }
    return true;
}
