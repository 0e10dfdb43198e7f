#include "model/absorb.h"

#include "model/jit_work.h"
#include "model/shelf.h"

#define FILL_IN(target, source, unknown) ((target) = (target) == (unknown) ? (source) : (target))

/* A run's compilations by the handle of their method, as chains of numbers that count from 1. */
struct handle_index {
    struct map latest;
    u32_vec earlier;
};

static void handle_index_free(struct handle_index *index)
{
    map_free(&index->latest);
    vec_free(&index->earlier);
}

static bool same_time(int64_t a, int64_t b)
{
    return a == b && a != NO_TIME;
}

/* A dynamic method has no IL size, and a compilation that was cut short has no duration. */
static bool saw_jit_begin(const struct compilation *row)
{
    return row->il_size || row->duration != NO_TIME;
}

/* How strongly two rows for one handle look like one compilation; 0 if they cannot be. A row's time
 * depends on which events were kept, and a handle and an address can both be used again. */
static int likeness(const struct compilation *a, const struct compilation *b)
{
    if (a->address && b->address && a->address != b->address)
        return 0;
    if (same_time(a->time, b->time) || same_time(a->unload_time, b->unload_time))
        return 3;
    bool both_jitted = saw_jit_begin(a) && saw_jit_begin(b);
    if (both_jitted || (a->unload_time != NO_TIME && b->time > a->unload_time) ||
        (b->unload_time != NO_TIME && a->time > b->unload_time))
        return 0;
    if (a->address && b->address)
        return 2;
    return a->is_precompiled == b->is_precompiled;
}

static struct compilation *find_twin(const struct model_run *run, const struct handle_index *index,
                                     const struct compilation *row)
{
    struct compilation *twin = NULL;
    int best = 1;
    for (uint64_t number = map_get(&index->latest, row->handle); number && best < 3;
         number = index->earlier.items[number - 1]) {
        struct compilation *candidate = &run->compilations.items[number - 1];
        if (likeness(candidate, row) >= best) {
            best = likeness(candidate, row);
            twin = candidate;
        }
    }
    return twin;
}

static void fill_in_compilation(const struct model *model, struct compilation *row,
                                const struct compilation *other)
{
    if (row->time == NO_TIME || (saw_jit_begin(other) && !saw_jit_begin(row))) {
        row->time = other->time;
        row->thread = other->thread;
    }
    FILL_IN(row->duration, other->duration, NO_TIME);
    FILL_IN(row->unload_time, other->unload_time, NO_TIME);
    FILL_IN(row->address, other->address, 0);
    FILL_IN(row->size, other->size, 0);
    FILL_IN(row->il_size, other->il_size, 0);
    FILL_IN(row->tier, other->tier, TIER_UNKNOWN);
    row->missed_precompiled |= other->missed_precompiled;
    const struct model_method *ours = model_method(model, row->method);
    const struct model_method *theirs = model_method(model, other->method);
    if (theirs->identity < ours->identity || (theirs->name && !ours->name))
        row->method = other->method;
}

static void absorb_compilations(const struct model *model, struct model_run *run,
                                const struct model_run *other)
{
    AUTO(handle_index_free) struct handle_index index = {0};
    VEC_EACH (row, &run->compilations) {
        uint64_t *latest = map_slot(&index.latest, row->handle);
        vec_push(&index.earlier, (uint32_t)*latest);
        *latest = index.earlier.count;
    }
    VEC_EACH (row, &other->compilations) {
        struct compilation *twin = find_twin(run, &index, row);
        if (twin)
            fill_in_compilation(model, twin, row);
        else
            vec_push(&run->compilations, *row);
    }
    model_drop_answered_look_ups(run);
    model_sort_compilations(run);
}

static struct model_run *find_run(const struct model *model, struct model_trace *trace,
                                  uint32_t process)
{
    VEC_EACH (run, &trace->runs)
        if (run_facts(*run)->process == process)
            return model_unshelve(model, *run);
    return model_add_run(trace, process);
}

static void absorb_counts(struct model_trace *trace, const struct model_trace *other)
{
    VEC_EACH (count, &trace->counts)
        VEC_EACH (same, &other->counts)
            if (count->provider == same->provider && count->id == same->id &&
                count->name == same->name)
                count->kept = MAX_OF(count->kept, same->kept);
}

void model_absorb(struct model *model, struct model_trace *trace, struct model_trace *other)
{
    /* No filter drops what describes processes and modules, so the longer copy has all of that. */
    if (other->events > trace->events || (other->events == trace->events && trace->damage)) {
        struct model_trace longer = *other;
        *other = *trace;
        *trace = longer;
    }
    absorb_counts(trace, other);
    VEC_EACH (shelved, &other->runs) {
        struct model_run *theirs = model_unshelve(model, *shelved);
        struct model_run *ours = find_run(model, trace, theirs->facts.process);
        absorb_compilations(model, ours, theirs);
        /* A filter keeps all counts or none, and a truncated copy has a prefix of them. */
        if (theirs->counts.probes.count > ours->counts.probes.count) {
            counts_free(&ours->counts);
            ours->counts = theirs->counts;
            theirs->counts = (struct counts){0};
        }
        activity_absorb(model, &ours->activity, &theirs->activity);
    }
}
