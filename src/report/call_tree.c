#include "report/call_tree.h"

#include "model/shelf.h"

/* The greatest common divisor, so that every trace's samples weigh a whole number of it. */
static int64_t common_interval(const struct model *model)
{
    int64_t common = 0;
    VEC_EACH (trace, &model->traces)
        for (int64_t other = sampling_interval_from((*trace)->sampling_interval); other;) {
            int64_t rest = common % other;
            common = other;
            other = rest;
        }
    return sampling_interval_from(common);
}

struct call_tree call_tree_open(const struct model *model)
{
    struct call_tree tree = {frame_table_open(model), .interval = common_interval(model)};
    vec_resize(&tree.self, 1);
    return tree;
}

uint64_t call_tree_begin_run(struct call_tree *tree, const struct model_trace *trace,
                             const struct activity *activity)
{
    tree->merged.count = 0;
    vec_resize(&tree->merged, activity->stacks.count + 1);
    return (uint64_t)(sampling_interval_from(trace->sampling_interval) / tree->interval);
}

uint32_t call_tree_add_stack(struct call_tree *tree, const struct activity *activity,
                             uint32_t stack)
{
    for (; stack && !tree->merged.items[stack]; stack = activity_frame(activity, stack).caller)
        vec_push(&tree->path, stack);
    uint32_t merged = tree->merged.items[stack];
    while (tree->path.count) {
        stack = tree->path.items[--tree->path.count];
        uint32_t frame = frame_of_method(&tree->frames, activity_frame(activity, stack).method);
        merged = tree->merged.items[stack] =
            stacks_intern(&tree->stacks, &tree->index, (struct stack_frame){merged, frame});
    }
    vec_resize(&tree->self, tree->stacks.count + 1);
    return merged;
}

static void add_run(struct call_tree *tree, const struct model_trace *trace,
                    const struct shelved_run *shelved, bool all_states)
{
    BORROWED *run = model_borrow(tree->frames.model, shelved);
    const struct activity *activity = &run->activity;
    uint64_t scale = call_tree_begin_run(tree, trace, activity);
    bool has_samples = false;
    VEC_EACH (thread, &activity->threads)
        VEC_EACH (row, &thread->samples) {
            has_samples = true;
            sample_counts_add(&tree->self.items[0], row, scale);
            if (!all_states && row->state != SAMPLE_RUNNING && row->state != SAMPLE_NATIVE)
                continue;
            uint32_t stack = call_tree_add_stack(tree, activity, row->stack);
            sample_counts_add(&tree->self.items[stack], row, scale);
        }
    tree->sampled_runs += has_samples;
}

struct call_tree call_tree_build(const struct model *model, bool all_states)
{
    struct call_tree tree = call_tree_open(model);
    VEC_EACH (trace, &model->traces)
        VEC_EACH (run, &(*trace)->runs)
            add_run(&tree, *trace, *run, all_states);
    map_free(&tree.index);
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    frame_table_free(&tree->frames);
    vec_free(&tree->stacks);
    vec_free(&tree->self);
    map_free(&tree->index);
    vec_free(&tree->merged);
    vec_free(&tree->path);
}
