/* A filter keeps all events of a kind or none, and a shorter copy holds the start of a longer one.
 * So of each kind, the copy that has more has all. */
#include "model/absorb.h"

struct tally {
    uint64_t all, unnamed;
};

/* Which stacks have a frame that could not be named. */
static bool *find_unnamed(struct model *model, const struct activity *activity)
{
    uint32_t unknown = model_add_label(model, LABEL_UNKNOWN);
    bool *is_unnamed = NEW_ARRAY(bool, activity->stacks.count + 1);
    for (uint32_t stack = 1; stack <= activity->stacks.count; stack++) {
        struct stack_frame frame = activity_frame(activity, stack);
        is_unnamed[stack] = frame.method == unknown || is_unnamed[frame.caller];
    }
    return is_unnamed;
}

static void tally_up(struct model *model, const struct activity *activity, struct tally *samples,
                     struct tally *incidents)
{
    AUTO_FREE bool *is_unnamed = find_unnamed(model, activity);
    VEC_EACH (thread, &activity->threads)
        VEC_EACH (row, &thread->samples) {
            samples->all += row->count;
            samples->unnamed += is_unnamed[row->raw_stack] ? row->count : 0;
        }
    for (size_t kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
        VEC_EACH (incident, &activity->incidents[kind]) {
            incidents[kind].all++;
            incidents[kind].unnamed += is_unnamed[incident->stack];
        }
}

static bool is_fuller(struct tally a, struct tally b)
{
    return a.all != b.all ? a.all > b.all : a.unnamed < b.unnamed;
}

struct grafting {
    struct activity merged;
    struct map stack_index, thread_numbers;
    u32_vec path;
};

static uint32_t graft(struct grafting *grafting, const struct activity *from, uint32_t stack)
{
    for (; stack; stack = activity_frame(from, stack).caller)
        vec_push(&grafting->path, activity_frame(from, stack).method);
    while (grafting->path.count)
        stack = stacks_intern(
            &grafting->merged.stacks, &grafting->stack_index,
            (struct stack_frame){stack, grafting->path.items[--grafting->path.count]});
    return stack;
}

static void take_threads(struct grafting *grafting, struct activity *from, bool with_samples)
{
    VEC_EACH (theirs, &from->threads) {
        uint64_t *number = map_slot(&grafting->thread_numbers, theirs->id);
        if (!*number) {
            vec_push(&grafting->merged.threads, (struct model_thread){theirs->id});
            *number = grafting->merged.threads.count;
        }
        struct model_thread *ours = &grafting->merged.threads.items[*number - 1];
        ours->name = ours->name ? ours->name : theirs->name;
        if (!with_samples)
            continue;
        ours->log = theirs->log;
        theirs->log = (struct sample_log){0};
        VEC_EACH (each, &theirs->samples) {
            struct samples row = *each;
            row.raw_stack = graft(grafting, from, row.raw_stack);
            row.stack = graft(grafting, from, row.stack);
            vec_push(&ours->samples, row);
        }
    }
}

static size_t count_pauses(const struct activity *activity, enum pause_kind kind)
{
    size_t count = 0;
    VEC_EACH (pause, &activity->pauses)
        count += pause->kind == kind;
    return count;
}

static void take_pauses(struct activity *merged, const struct activity *a, const struct activity *b,
                        enum pause_kind kind)
{
    const struct activity *fuller = count_pauses(b, kind) > count_pauses(a, kind) ? b : a;
    VEC_EACH (pause, &fuller->pauses)
        if (pause->kind == kind)
            vec_push(&merged->pauses, *pause);
}

static void take_incidents(struct grafting *grafting, const struct activity *from, size_t kind)
{
    VEC_EACH (each, &from->incidents[kind]) {
        struct incident incident = *each;
        incident.stack = graft(grafting, from, incident.stack);
        vec_push(&grafting->merged.incidents[kind], incident);
    }
}

void activity_absorb(struct model *model, struct activity *ours, struct activity *theirs)
{
    struct tally samples[2] = {0}, incidents[2][INCIDENT_KIND_COUNT] = {0};
    tally_up(model, ours, &samples[0], incidents[0]);
    tally_up(model, theirs, &samples[1], incidents[1]);
    struct grafting grafting = {0};
    take_threads(&grafting, ours, !is_fuller(samples[1], samples[0]));
    take_threads(&grafting, theirs, is_fuller(samples[1], samples[0]));
    for (size_t kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
        take_incidents(&grafting, is_fuller(incidents[1][kind], incidents[0][kind]) ? theirs : ours,
                       kind);
    const struct activity *mapped =
        theirs->code_samples.count > ours->code_samples.count ? theirs : ours;
    VEC_EACH (row, &mapped->code_samples)
        vec_push(&grafting.merged.code_samples, *row);
    take_pauses(&grafting.merged, ours, theirs, PAUSE_GC);
    take_pauses(&grafting.merged, ours, theirs, PAUSE_BRIDGE);
    activity_sort(&grafting.merged);
    activity_free(ours);
    *ours = grafting.merged;
    map_free(&grafting.stack_index);
    map_free(&grafting.thread_numbers);
    vec_free(&grafting.path);
}
