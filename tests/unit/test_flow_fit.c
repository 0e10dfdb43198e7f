#include "profile/convert/flow_fit.h"
#include "unit.h"

/* A loop around a chain of diamonds, of which only one arm and the joins have any code. */
START_TEST(exact_samples_give_back_the_counts)
{
    enum { DIAMONDS = 6 };
    struct random random = {_i};
    AUTO(flow_fit_free) struct flow flow = {0};
    double counts[3 * DIAMONDS], turns = (double)(100 + random_below(&random, 1000));
    vec_push(&flow.edges, (struct flow_edge){FLOW_OUTSIDE, 0});
    for (uint32_t top = 0; top < 3 * DIAMONDS; top += 3) {
        counts[top] = turns;
        counts[top + 1] = (double)random_below(&random, (uint64_t)turns);
        counts[top + 2] = turns - counts[top + 1];
        for (uint32_t block = top; block < top + 3; block++) {
            double cost = block == top + 2 ? 0 : (double)(10 + random_below(&random, 50));
            vec_push(&flow.blocks, (struct flow_block){counts[block] * cost, cost});
        }
        for (uint32_t arm = top + 1; arm < top + 3; arm++) {
            vec_push(&flow.edges, (struct flow_edge){top, arm});
            vec_push(&flow.edges, (struct flow_edge){arm, (top + 3) % (3 * DIAMONDS)});
        }
    }
    flow_fit(&flow);
    for (size_t block = 0; block < COUNT_OF(counts); block++)
        ck_assert_double_eq_tol(flow.blocks.items[block].count, counts[block], turns / 100);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, exact_samples_give_back_the_counts, 0, 20);
}
