/* The methods that most samples fall in. */
#include "model/totals.h"
#include "report/report.h"

struct hot_report {
    struct npgo_hot_report public;
    struct call_tree tree;
};

static uint64_t counted(const struct sample_counts *counts, bool wall_time)
{
    return wall_time ? sample_counts_sum(counts) : counts->by_state[SAMPLE_RUNNING];
}

struct npgo_hot_method *report_frame_totals(const struct call_tree *tree, bool wall_time)
{
    size_t frame_count = tree->frames.frames.count;
    struct npgo_hot_method *methods = NEW_ARRAY(struct npgo_hot_method, frame_count + 1);
    AUTO_FREE uint64_t *self = NEW_ARRAY(uint64_t, tree->self.count);
    AUTO_FREE uint32_t *keys = NEW_ARRAY(uint32_t, tree->self.count);
    for (size_t stack = 1; stack < tree->self.count; stack++) {
        keys[stack] = tree->stacks.items[stack - 1].method - 1;
        self[stack] = counted(&tree->self.items[stack], wall_time);
        methods[keys[stack]].self_samples += self[stack];
        methods[keys[stack]].safe_point_samples += tree->self.items[stack].at_safe_point;
    }
    AUTO_FREE uint64_t *subtotals = stacks_subtotals(&tree->stacks, self);
    AUTO_FREE uint64_t *totals =
        stacks_totals_by_key(&tree->stacks, subtotals, keys, frame_count + 1);
    for (size_t i = 0; i < frame_count; i++) {
        const struct frame *frame = &tree->frames.frames.items[i];
        methods[i].name = frame->name;
        methods[i].assembly = frame->assembly;
        methods[i].short_name_size = frame->short_name_size;
        methods[i].total_samples = totals[i];
        methods[i].is_inflated = 2 * methods[i].safe_point_samples > methods[i].self_samples;
    }
    return methods;
}

static int compare_methods(const void *left, const void *right, void *by_total)
{
    const struct npgo_hot_method *a = left, *b = right;
    int self = ORDER_OF(b->self_samples, a->self_samples);
    int total = ORDER_OF(b->total_samples, a->total_samples);
    if (self || total)
        return total && (*(const bool *)by_total || !self) ? total : self;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(a->assembly, b->assembly);
}

/* The mark of a cut stack is no method, and would lead every list by total. */
static void take_out_labels(struct npgo_hot_report *report, size_t frame_count)
{
    for (size_t i = 0; i < frame_count; i++) {
        struct npgo_hot_method method = report->methods[i];
        if (strcmp(method.name, LABEL_UNKNOWN) == 0)
            report->unnamed_samples = method.self_samples;
        if (strcmp(method.name, LABEL_CUT) == 0)
            report->cut_samples = method.total_samples;
        else
            report->methods[report->method_count++] = method;
    }
}

struct npgo_hot_report *report_hot(const struct model *model, struct npgo_hot_options options)
{
    struct hot_report *report = NEW(struct hot_report);
    report->tree = call_tree_build(model, options.wall_time);
    const struct sample_counts *all = &report->tree.self.items[0];
    report->public = (struct npgo_hot_report){
        .interval_ns = report->tree.interval,
        .running_samples = all->by_state[SAMPLE_RUNNING],
        .native_samples = all->by_state[SAMPLE_NATIVE],
        .waiting_samples = all->by_state[SAMPLE_WAITING] + all->by_state[SAMPLE_BRIDGE_WAIT],
        .counted_samples = counted(all, options.wall_time),
        .methods = report_frame_totals(&report->tree, options.wall_time),
    };
    take_out_labels(&report->public, report->tree.frames.frames.count);
    sort_items_with(report->public.methods, report->public.method_count,
                    sizeof *report->public.methods, compare_methods, &options.by_total);
    return &report->public;
}

void npgo_hot_report_free(struct npgo_hot_report *report)
{
    if (!report)
        return;
    call_tree_free(&((struct hot_report *)report)->tree);
    free(report->methods);
    free(report);
}
