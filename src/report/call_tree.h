/* The samples of all runs and threads in one tree, whose frames are those of a frame table. */
#pragma once

#include "model/totals.h"
#include "report/frames.h"

struct call_tree {
    struct frame_table frames;
    stack_vec stacks;
    VEC(struct sample_counts) self; /* by stack; 0 holds the sum of all */
    /* What a sample stands for. It divides every recording's interval, so theirs may count as
     * several. */
    int64_t interval;
};

/* Stacks are numbered by when a thread first reached them, so alike from a trace and its store.
 * Without `all_states`, only running samples add stacks, and the others only count in the sum. */
struct call_tree call_tree_build(const struct model *model, bool all_states);
void call_tree_free(struct call_tree *tree);
