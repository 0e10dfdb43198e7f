#include "model/totals.h"

#include "model/safe_points.h"

void sample_counts_add(struct sample_counts *counts, const struct samples *row, uint64_t scale)
{
    counts->by_state[row->state] += row->count * scale;
    if (row->is_at_safe_point)
        counts->at_safe_point += row->count * scale;
}

uint64_t sample_counts_sum(const struct sample_counts *counts)
{
    uint64_t sum = 0;
    for (size_t state = 0; state < SAMPLE_STATE_COUNT; state++)
        sum += counts->by_state[state];
    return sum;
}

uint64_t *stacks_running(const struct activity *activity)
{
    uint64_t *running = NEW_ARRAY(uint64_t, activity->stacks.count + 1);
    VEC_EACH (thread, &activity->threads)
        VEC_EACH (row, &thread->samples)
            running[row->stack] += row->state == SAMPLE_RUNNING ? row->count : 0;
    return running;
}

/* Only a span's ends are kept, so its samples are taken to be evenly spaced. */
uint64_t span_samples_up_to(const struct sample_span *span, int64_t time)
{
    if (time < span->time || time >= span->last_time)
        return time < span->time ? 0 : span->count;
    unsigned __int128 scaled = (unsigned __int128)(span->count - 1) * (uint64_t)(time - span->time);
    return 1 + (uint64_t)(scaled / (uint64_t)(span->last_time - span->time));
}

uint64_t *thread_samples_between(const struct model *model, const struct model_trace *trace,
                                 const struct model_thread *thread, int64_t from, int64_t until)
{
    uint64_t *counts = NEW_ARRAY(uint64_t, thread->samples.count + 1);
    if (from == NO_TIME && until == INT64_MAX) {
        for (size_t i = 0; i < thread->samples.count; i++)
            counts[i] = thread->samples.items[i].count;
        return counts;
    }
    int64_t before = MIN_OF(MAX_OF(from, 0) - 1, until);
    AUTO(sample_reader_close)
    struct sample_reader reader = model_read_samples(model, trace, thread);
    for (struct sample_span span; sample_reader_next(&reader, &span) && span.time <= until;)
        counts[span.total] += span_samples_up_to(&span, until) - span_samples_up_to(&span, before);
    return counts;
}

uint64_t *stacks_running_between(const struct model *model, const struct model_trace *trace,
                                 const struct activity *activity, int64_t from, int64_t until)
{
    uint64_t *running = NEW_ARRAY(uint64_t, activity->stacks.count + 1);
    VEC_EACH (thread, &activity->threads) {
        AUTO_FREE uint64_t *counts = thread_samples_between(model, trace, thread, from, until);
        VEC_EACH (row, &thread->samples)
            if (row->state == SAMPLE_RUNNING)
                running[samples_stopped_in(model, activity, row)] +=
                    counts[row - thread->samples.items];
    }
    return running;
}

uint64_t *stacks_subtotals(const stack_vec *stacks, const uint64_t *self)
{
    size_t count = stacks->count + 1;
    uint64_t *subtotals = memcpy(NEW_ARRAY(uint64_t, count), self, count * sizeof *self);
    for (size_t stack = stacks->count; stack; stack--)
        subtotals[stacks->items[stack - 1].caller] += subtotals[stack];
    return subtotals;
}

uint64_t *stacks_totals_by_key(const stack_vec *stacks, const uint64_t *subtotals,
                               const uint32_t *keys, size_t key_count)
{
    AUTO_FREE uint32_t *unvisited_callee = NEW_ARRAY(uint32_t, stacks->count + 1);
    AUTO_FREE uint32_t *sibling = NEW_ARRAY(uint32_t, stacks->count + 1);
    for (uint32_t stack = 1; stack <= stacks->count; stack++) {
        if (!subtotals[stack])
            continue;
        sibling[stack] = unvisited_callee[stacks->items[stack - 1].caller];
        unvisited_callee[stacks->items[stack - 1].caller] = stack;
    }
    uint64_t *totals = NEW_ARRAY(uint64_t, key_count);
    AUTO_FREE uint32_t *times_on_path = NEW_ARRAY(uint32_t, key_count);
    for (uint32_t at = 0; at || unvisited_callee[0];) {
        uint32_t callee = unvisited_callee[at];
        if (callee) {
            unvisited_callee[at] = sibling[callee];
            if (!times_on_path[keys[callee]]++)
                totals[keys[callee]] += subtotals[callee];
            at = callee;
        } else {
            times_on_path[keys[at]]--;
            at = stacks->items[at - 1].caller;
        }
    }
    return totals;
}

uint32_t *stacks_class_constructors(const struct model *model, const struct activity *activity)
{
    uint32_t *innermost = NEW_ARRAY(uint32_t, activity->stacks.count + 1);
    for (uint32_t stack = 1; stack <= activity->stacks.count; stack++) {
        struct stack_frame frame = activity_frame(activity, stack);
        const char *name = model_name(model, model_method(model, frame.method)->name);
        innermost[stack] = strcmp(name, ".cctor") == 0 ? frame.method : innermost[frame.caller];
    }
    return innermost;
}

bool model_method_is_generic(const struct model *model, uint32_t id)
{
    const struct model_method *method = model_method(model, id);
    return method->identity == IDENTITY_TOKEN || method->arguments ||
           model_names_look_generic(model, method);
}
