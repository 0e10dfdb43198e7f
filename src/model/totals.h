/* Sums that both reports and the store need. Arrays over stacks are indexed by stack number, and
 * the caller frees what is returned. */
#pragma once

#include "model/model.h"

struct sample_counts {
    uint64_t by_state[SAMPLE_STATE_COUNT];
    uint64_t at_safe_point; /* of those running */
};

/* Each of the row's samples counts `scale` times. */
void sample_counts_add(struct sample_counts *counts, const struct samples *row, uint64_t scale);
uint64_t sample_counts_sum(const struct sample_counts *counts);

/* The running samples that are charged to each stack. */
uint64_t *stacks_running(const struct activity *activity);
/* For each of a thread's rows of samples, how many came from `from` to `until`, ends included.
 * Needs MODEL_TIMELINE unless those are NO_TIME and INT64_MAX. */
uint64_t *thread_samples_between(const struct model *model, const struct model_trace *trace,
                                 const struct model_thread *thread, int64_t from, int64_t until);
/* For a profile: the running samples of that time, by the stack that they stopped in. */
uint64_t *stacks_running_between(const struct model *model, const struct model_trace *trace,
                                 const struct activity *activity, int64_t from, int64_t until);
/* Given the samples charged to each stack, those charged to it or to anything that it calls. */
uint64_t *stacks_subtotals(const stack_vec *stacks, const uint64_t *self);
/* For each key, the samples that have a stack with that key among their frames. A sample counts
 * once however often recursion repeats a key in it. Keys are below `key_count`. */
uint64_t *stacks_totals_by_key(const stack_vec *stacks, const uint64_t *subtotals,
                               const uint32_t *keys, size_t key_count);
/* For each stack, the innermost of its methods that is a class constructor, or 0. */
uint32_t *stacks_class_constructors(const struct model *model, const struct activity *activity);
/* How many of a span's samples came up to and at `time`. */
uint64_t span_samples_up_to(const struct sample_span *span, int64_t time);

bool model_method_is_generic(const struct model *model, uint32_t id);
