/* The samples of all runs and threads in one tree, whose frames are those of a frame table. */
#pragma once

#include "report/frames.h"

struct call_counts {
    uint64_t by_state[SAMPLE_STATE_COUNT];
    uint64_t at_poll; /* of those running */
};

struct call_tree {
    struct frame_table frames;
    stack_vec stacks;
    VEC(struct call_counts) self; /* by stack; 0 holds the sum of all */
    /* What a sample stands for. Those of a recording with a longer interval count as several. */
    int64_t interval;
};

/* Stacks are numbered by when a thread first reached them, so alike from a trace and its store.
 * Without `all_states`, only running samples add stacks, and the others only count in the sum. */
struct call_tree call_tree_build(const struct model *model, bool all_states);
void call_tree_free(struct call_tree *tree);

uint64_t call_counts_sum(const struct call_counts *counts);
