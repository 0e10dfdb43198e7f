/* The methods that most samples fall in. */
#include "base/text.h"
#include "model/totals.h"
#include "report/notes.h"
#include "report/report.h"

struct hot_report {
    struct npgo_hot_report public;
    struct call_tree tree;
    struct arena arena;
};

static uint64_t counted(const struct sample_counts *counts, bool wall_time)
{
    return wall_time ? sample_counts_sum(counts) : counts->by_state[SAMPLE_RUNNING];
}

/* By frame, from 0. The names belong to the tree. */
static struct npgo_hot_method *frame_totals(const struct call_tree *tree, bool wall_time)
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
        else if (method.total_samples)
            report->methods[report->method_count++] = method;
    }
}

/* A symbol or a label, which have no assembly and no parameters of their own, or a P/Invoke's stub.
 */
static bool is_no_method(const struct frame *frame)
{
    return (!*frame->assembly && frame->short_name_size == frame->name_size) ||
           text_starts_with(frame->name, "dynamicClass.IL_STUB_PInvoke");
}

/* EventPipe says that a thread was in native code. The kernel shows that code's frames. */
static uint64_t samples_in_native_code(const struct call_tree *tree, size_t stack)
{
    const struct frame *top = frame_at(&tree->frames, tree->stacks.items[stack - 1].method);
    const struct sample_counts *counts = &tree->self.items[stack];
    bool is_native = is_no_method(top) && !*top->assembly && !counts->at_safe_point &&
                     strcmp(top->name, LABEL_UNKNOWN) != 0 &&
                     strcmp(top->name, LABEL_NO_STACK) != 0;
    return counts->by_state[SAMPLE_NATIVE] + (is_native ? counts->by_state[SAMPLE_RUNNING] : 0);
}

static void find_native_callers(struct hot_report *report)
{
    const struct call_tree *tree = &report->tree;
    AUTO_FREE uint64_t *samples = NEW_ARRAY(uint64_t, tree->frames.frames.count + 1);
    for (size_t stack = 1; stack < tree->self.count; stack++) {
        uint64_t count = samples_in_native_code(tree, stack);
        struct stack_frame frame = tree->stacks.items[stack - 1];
        while (count && frame.caller && is_no_method(frame_at(&tree->frames, frame.method)))
            frame = tree->stacks.items[frame.caller - 1];
        if (count && !is_no_method(frame_at(&tree->frames, frame.method)))
            samples[frame.method] += count;
    }
    AUTO_VEC VEC(struct npgo_hot_method) callers = {0};
    for (uint32_t id = 1; id <= tree->frames.frames.count; id++) {
        const struct frame *frame = frame_at(&tree->frames, id);
        if (samples[id])
            vec_push(&callers,
                     (struct npgo_hot_method){frame->name, frame->assembly, frame->short_name_size,
                                              samples[id], samples[id]});
    }
    sort_items_with(callers.items, callers.count, sizeof *callers.items, compare_methods,
                    &(bool){false});
    report->public.native_callers = ARENA_COPY_VEC(&report->arena, &callers);
    report->public.native_caller_count = callers.count;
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
        /* Native samples count towards the total, or managed code's shares would be too high. */
        .counted_samples = counted(all, options.wall_time) +
                           (options.wall_time ? 0 : all->by_state[SAMPLE_NATIVE]),
        .runs = report->tree.sampled_runs,
        .methods = frame_totals(&report->tree, options.wall_time),
    };
    take_out_labels(&report->public, report->tree.frames.frames.count);
    sort_items_with(report->public.methods, report->public.method_count,
                    sizeof *report->public.methods, compare_methods, &options.by_total);
    if (!options.wall_time)
        find_native_callers(report);
    report->public.notes = notes_on_samples(&report->public, &report->arena);
    return &report->public;
}

void npgo_hot_report_free(struct npgo_hot_report *report)
{
    if (!report)
        return;
    call_tree_free(&((struct hot_report *)report)->tree);
    arena_free(&((struct hot_report *)report)->arena);
    free(report->methods);
    free(report);
}
