#include "model/jit_work.h"

#include "model/recorded.h"

bool compilation_is_failed_look_up(const struct compilation *row)
{
    return row->missed_precompiled && !row->address && !row->il_size;
}

/* A trace may not tell two instantiations, or two dynamic methods, apart but by their handles. */
static uint64_t method_key(const struct compilation *row)
{
    return row->handle ^ (uint64_t)hash_u64(row->method) << 32;
}

void model_drop_answered_look_ups(struct model_run *run)
{
    AUTO(map_free) struct map answered = {0};
    VEC_EACH (row, &run->compilations)
        if (compilation_is_failed_look_up(row))
            map_slot(&answered, method_key(row));
    if (!answered.table)
        return;
    VEC_EACH (row, &run->compilations) {
        uint64_t *has_code = map_find(&answered, method_key(row));
        if (has_code && !compilation_is_failed_look_up(row))
            *has_code = true;
    }
    size_t kept = 0;
    VEC_EACH (row, &run->compilations)
        if (!compilation_is_failed_look_up(row) || !map_get(&answered, method_key(row)))
            run->compilations.items[kept++] = *row;
    run->compilations.count = kept;
}

static enum code_origin origin_of(const struct compilation *row, bool has_jit_events)
{
    if (row->is_precompiled)
        return ORIGIN_PRECOMPILED;
    if (compilation_is_failed_look_up(row))
        return ORIGIN_NONE;
    return has_jit_events && row->time != NO_TIME ? ORIGIN_JIT : ORIGIN_UNSEEN_JIT;
}

static bool is_promotion(const struct compilation *row)
{
    return !row->is_precompiled &&
           (row->tier == TIER_1 || row->tier == TIER_1_OSR || row->tier == TIER_1_INSTRUMENTED);
}

/* These tiers only come first, so an earlier body belongs to another method that had the same
 * handle.
 */
static bool is_never_a_later_tier(const struct compilation *row)
{
    return !row->is_precompiled &&
           (row->tier == TIER_MIN_OPTS || row->tier == TIER_OPTIMIZED || row->tier == TIER_0);
}

static size_t count_timed(const struct model_run *run)
{
    size_t timed = run->compilations.count;
    while (timed && run->compilations.items[timed - 1].time == NO_TIME)
        timed--;
    return timed;
}

/* Sorts by tier, since rundown lists code in no order. Within a tier, code with no time comes
 * first: it was compiled before the trace began. */
struct code_history *model_code_histories(const struct model *model,
                                          const struct model_trace *trace,
                                          const struct model_run *run)
{
    size_t count = run->compilations.count, timed = count_timed(run);
    struct code_history *histories = NEW_ARRAY(struct code_history, count + 1);
    bool has_jit_events = model_recorded(model, trace).jit;
    AUTO(map_free) struct map latest = {0};
    for (int promotions = 0; promotions <= 1; promotions++)
        for (size_t step = 0; step < count; step++) {
            size_t i = (timed + step) % count;
            const struct compilation *row = &run->compilations.items[i];
            if (is_promotion(row) != promotions)
                continue;
            uint64_t *number = map_slot(&latest, method_key(row));
            uint32_t previous = is_never_a_later_tier(row) ? 0 : (uint32_t)*number;
            histories[i] = (struct code_history){origin_of(row, has_jit_events),
                                                 !promotions && !previous, previous};
            *number = i + 1;
        }
    return histories;
}
