#include "model/activity.h"

#include "trace/event.h"

void activity_free(struct activity *activity)
{
    VEC_EACH (thread, &activity->threads) {
        vec_free(&thread->samples);
        sample_log_free(&thread->log);
    }
    vec_free(&activity->threads);
    vec_free(&activity->stacks);
    vec_free(&activity->pauses);
    for (size_t kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
        vec_free(&activity->incidents[kind]);
    vec_free(&activity->code_samples);
}

uint32_t stacks_intern(stack_vec *stacks, struct map *index, struct stack_frame frame)
{
    uint64_t *number = map_slot(index, (uint64_t)frame.caller << 32 | frame.method);
    if (!*number) {
        vec_push(stacks, frame);
        *number = stacks->count;
    }
    return (uint32_t)*number;
}

int64_t sampling_interval_from(int64_t stated)
{
    return stated > 0 && stated <= NANOSECONDS_PER_SECOND ? stated : NANOSECONDS_PER_MILLISECOND;
}

static int compare_threads(const void *left, const void *right)
{
    const struct model_thread *a = left, *b = right;
    return ORDER_OF(a->id, b->id);
}

static int compare_pauses(const void *left, const void *right)
{
    const struct pause *a = left, *b = right;
    if (a->time != b->time)
        return ORDER_OF(a->time, b->time);
    return a->kind != b->kind ? ORDER_OF(a->kind, b->kind) : ORDER_OF(a->duration, b->duration);
}

void activity_sort(struct activity *activity)
{
    vec_sort(&activity->threads, compare_threads);
    vec_sort(&activity->pauses, compare_pauses);
}
