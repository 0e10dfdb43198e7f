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
    uint64_t sampled_runs;

    struct map index;
    u32_vec merged; /* for each stack of the current run, the tree's */
    u32_vec path;
};

/* Stacks are numbered by when a thread first reached them, so alike from a trace and its store.
 * Without `all_states`, samples of waiting threads add no stacks, and only count in the sum. */
struct call_tree call_tree_build(const struct model *model, bool all_states);
/* For a caller that adds stacks itself: an empty tree; the start of each run, which returns how
 * many of the tree's samples one of that run's is; and the tree's number for one of its stacks. */
struct call_tree call_tree_open(const struct model *model);
uint64_t call_tree_begin_run(struct call_tree *tree, const struct model_trace *trace,
                             const struct activity *activity);
uint32_t call_tree_add_stack(struct call_tree *tree, const struct activity *activity,
                             uint32_t stack);
void call_tree_free(struct call_tree *tree);
