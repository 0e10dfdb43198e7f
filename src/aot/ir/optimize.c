#include "aot/ir/optimize.h"

#include "aot/ir/inspect.h"
#include "aot/ir/layout.h"
#include "aot/ir/loops.h"
#include "aot/ir/numbering.h"
#include "aot/ir/promote.h"
#include "aot/ir/rename.h"
#include "aot/ir/select.h"
#include "aot/ir/shortcuts.h"

/* One inlined test often passes its outcome on to another. */
enum { THREADING_ROUNDS = 2 };

/* Passes run on demand: one that needs liveness asks for it, and is skipped once that has failed.
 */
struct pipeline {
    struct optimizer optimizer;
    struct ir_function *function;
    bool is_live_current, has_failed;
};

static bool find_liveness(struct pipeline *p)
{
    if (!p->is_live_current && !p->has_failed)
        p->has_failed = !liveness_find(p->optimizer.live, p->function, p->optimizer.flow);
    p->is_live_current = true;
    return !p->has_failed;
}

static bool end_pass(struct pipeline *p, const char *name, bool has_changed_flow)
{
    if (!has_changed_flow)
        return false;
    p->is_live_current = false;
    flow_order(p->optimizer.flow, p->function);
    ir_after_pass(name, p->function, p->optimizer.flow, p->optimizer.listing);
    return true;
}

static void run_simplify(struct pipeline *p)
{
    struct optimizer o = p->optimizer;
    if (!find_liveness(p))
        return;
    if (!end_pass(p, "simplify", simplify(p->function, o.flow, o.live, o.facts)))
        ir_after_pass("simplify", p->function, o.flow, o.listing);
    p->is_live_current = false;
}

static bool run(struct pipeline *p, const char *name,
                bool (*pass)(struct ir_function *, const struct flow *, const struct liveness *))
{
    return find_liveness(p) &&
           end_pass(p, name, pass(p->function, p->optimizer.flow, p->optimizer.live));
}

static bool run_on_loops(struct pipeline *p, const char *name,
                         bool (*pass)(const struct loop_pass *))
{
    struct optimizer o = p->optimizer;
    struct loop_pass work = {p->function, o.flow, o.live, o.registers,
                             loops_find(p->function, o.flow)};
    return work.loops.count && find_liveness(p) && end_pass(p, name, pass(&work));
}

static void optimize_loops(struct pipeline *p)
{
    run_on_loops(p, "hoist", hoist_invariants);
    /* The body of an inverted loop is sure to run, so more can move out of it. */
    if (run_on_loops(p, "invert", invert_loops)) {
        run_simplify(p);
        run_on_loops(p, "hoist", hoist_invariants);
    }
    run(p, "select", select_branches);
    run_on_loops(p, "split", split_live_ranges);
    run_on_loops(p, "constants", hoist_constants);
}

static void optimize_further(struct pipeline *p)
{
    struct flow *flow = p->optimizer.flow;
    bool is_threaded = false;
    for (int round = 0; round < THREADING_ROUNDS && run(p, "thread", thread_jumps); round++) {
        run_simplify(p);
        is_threaded = true;
    }
    if (run(p, "number", number_values))
        run_simplify(p);
    if (is_threaded)
        run(p, "idle", empty_idle_blocks);
    if (flow->has_loop)
        optimize_loops(p);
    lay_out_blocks(p->function, flow);
    ir_after_pass("layout", p->function, flow, p->optimizer.listing);
}

bool optimize(struct ir_function *function, struct optimizer optimizer)
{
    struct pipeline p = {optimizer, function};
    struct flow *flow = optimizer.flow;
    flow->sets_rare_aside = false;
    end_pass(&p, "order", true);
    run_simplify(&p);
    if (p.has_failed)
        return false;
    if (drop_empty_finallies(function, flow))
        flow_order(flow, function);
    if (promote_slots(function, flow, optimizer.live)) {
        ir_after_pass("promote", function, flow, optimizer.listing);
        if (function->stays)
            run(&p, "rename", rename_locals);
        run_simplify(&p);
    }
    if (function->stays)
        optimize_further(&p);
    return !p.has_failed;
}
