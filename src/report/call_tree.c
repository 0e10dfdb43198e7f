#include "report/call_tree.h"

#include "model/shelf.h"

struct builder {
    struct call_tree *tree;
    bool all_states;
    struct map index;
    u32_vec merged; /* for each stack of the current run, the tree's */
    u32_vec path;
};

static uint32_t merge_stack(struct builder *builder, const struct activity *activity,
                            uint32_t stack)
{
    for (; stack && !builder->merged.items[stack]; stack = activity_frame(activity, stack).caller)
        vec_push(&builder->path, stack);
    uint32_t merged = builder->merged.items[stack];
    while (builder->path.count) {
        stack = builder->path.items[--builder->path.count];
        uint32_t frame =
            frame_of_method(&builder->tree->frames, activity_frame(activity, stack).method);
        merged = builder->merged.items[stack] = stacks_intern(
            &builder->tree->stacks, &builder->index, (struct stack_frame){merged, frame});
    }
    vec_resize(&builder->tree->self, builder->tree->stacks.count + 1);
    return merged;
}

static void add_run(struct builder *builder, const struct model_run *shelved, uint64_t scale)
{
    BORROWED *run = model_borrow(builder->tree->frames.model, shelved);
    const struct activity *activity = &run->activity;
    builder->merged.count = 0;
    vec_resize(&builder->merged, activity->stacks.count + 1);
    VEC_EACH (thread, &activity->threads)
        VEC_EACH (row, &thread->samples) {
            sample_counts_add(&builder->tree->self.items[0], row, scale);
            if (!builder->all_states && row->state != SAMPLE_RUNNING)
                continue;
            uint32_t stack = merge_stack(builder, activity, row->stack);
            sample_counts_add(&builder->tree->self.items[stack], row, scale);
        }
}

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

struct call_tree call_tree_build(const struct model *model, bool all_states)
{
    struct call_tree tree = {frame_table_open(model), .interval = common_interval(model)};
    vec_resize(&tree.self, 1);
    struct builder builder = {&tree, all_states};
    VEC_EACH (trace, &model->traces) {
        int64_t interval = sampling_interval_from((*trace)->sampling_interval);
        VEC_EACH (run, &(*trace)->runs)
            add_run(&builder, *run, (uint64_t)(interval / tree.interval));
    }
    map_free(&builder.index);
    vec_free(&builder.merged);
    vec_free(&builder.path);
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    frame_table_free(&tree->frames);
    vec_free(&tree->stacks);
    vec_free(&tree->self);
}
