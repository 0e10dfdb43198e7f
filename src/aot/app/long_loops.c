/* A loop that is entered once runs in our code however long it takes, where the JIT would replace
 * it and inline more than we do. So the methods that could lose the most are left to the JIT, as
 * far as that costs the start next to nothing. */
#include "aot/app/compilation.h"
#include "base/sort.h"

/* In microseconds. The budget is about 2% of a start. */
enum { JIT_COST_OF_A_METHOD = 200, BUDGET = 900, METHODS_FOR_ONE_MORE = 4 };

static int compare_losses(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left, *b = *(struct job *const *)right;
    return ORDER_OF(b->avoidable_calls, a->avoidable_calls);
}

void leave_long_loops(npgo_aot *aot)
{
    AUTO_VEC VEC(struct job *) candidates = {0};
    VEC_EACH (job, &aot->jobs) {
        if (job->code && job->avoidable_calls)
            vec_push(&candidates, job);
    }
    vec_sort(&candidates, compare_losses);
    size_t budget = BUDGET + aot->profile->entries.count / METHODS_FOR_ONE_MORE;
    VEC_EACH (job, &candidates) {
        size_t cost = JIT_COST_OF_A_METHOD +
                      body_size_of(aot->graph.nodes.items[*job - aot->jobs.items].method);
        if (cost > budget)
            continue;
        budget -= cost;
        **job = (struct job){(*job)->unit, "its loop would stay slower than the JIT's"};
    }
}
