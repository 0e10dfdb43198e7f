#include "profile/convert/measures.h"

#include "base/pool.h"
#include "metadata/body.h"
#include "model/shelf.h"
#include "model/totals.h"
#include "profile/convert/spgo.h"
#include "profile/freshness.h"
#include "profile/merge.h"

enum { BODIES_PER_JOB = 512 };

struct counted_body {
    uint32_t traced_size, hash; /* each 0 if unknown */
    bool is_seen, is_other;     /* than the one in the file */
};

struct sampled_call {
    const struct method *caller;
    size_t caller_position, callee_position; /* in the profile, which is what orders calls */
    struct profile_call call;
};

struct measurer {
    npgo_profile *profile;
    struct resolver *resolver;
    const struct method *const *written;
    struct merger merger;
    struct arena scratch;
    VEC(struct sampled_call) calls;
    VEC(struct counted_body) bodies; /* by the model's method id */
    u32_vec unhashed;
};

static void measurer_free(struct measurer *measurer)
{
    merger_free(&measurer->merger);
    arena_free(&measurer->scratch);
    vec_free(&measurer->calls);
    vec_free(&measurer->bodies);
    vec_free(&measurer->unhashed);
}

static void add(struct measurer *measurer, struct profile_entry entry)
{
    if (entry.method)
        merge_entry(&measurer->merger, measurer->profile, &entry);
}

/* What only rundown names was in use before the trace began, in no known order: it ties for first.
 */
static void add_ranks(struct measurer *measurer, const struct borrowed_run *selected)
{
    const struct model_run *run = selected->run;
    AUTO(map_free) struct map ranked = {0};
    uint32_t rank = 0;
    bool has_times = run->compilations.items[0].time != NO_TIME;
    for (int timed = 0; timed <= 1; timed++) {
        VEC_EACH (code, &run->compilations) {
            const struct method *method = measurer->written[code->method];
            if (!method || (code->time != NO_TIME) != timed)
                continue;
            struct profile_entry entry = {method, .osr = code->tier == TIER_1_OSR};
            bool counts =
                has_times && code->time >= selected->from && code->time <= selected->until;
            if (counts && !(*map_slot(&ranked, method->id))++)
                entry.rank = rank = timed ? rank + 1 : 1;
            add(measurer, entry);
        }
    }
}

static union probe_value value_from(struct measurer *measurer, int32_t kind, int64_t value)
{
    if (!probe_has_handles(kind) || !value)
        return (union probe_value){value};
    union probe_value named = {0};
    if (value != UNNAMED_SLOT && probe_data(kind) == PROBE_DATA_TYPE)
        named.type = resolver_type(measurer->resolver, (uint32_t)value).type;
    else if (value != UNNAMED_SLOT)
        named.method = resolver_method(measurer->resolver, (uint32_t)value).method;
    return named.type ? named : probe_value_unnamed(UNKNOWN_HANDLE);
}

static struct probe probe_from(struct measurer *measurer, const struct counts *counts,
                               const struct model_probe *traced)
{
    struct probe probe = {traced->il_offset, traced->kind, traced->other, traced->count};
    uint32_t count = model_probe_value_count(traced);
    probe.values = count ? arena_take(&measurer->scratch, count * sizeof *probe.values) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        const int64_t *value = &counts->values.items[traced->first_value + i];
        probe.values[i] = i && *value == value[-1] ? probe.values[i - 1]
                                                   : value_from(measurer, probe.kind, *value);
        /* The runtime's 32-bit counters are unsigned, but a profile's readers take them as signed.
         */
        if (probe_data(probe.kind) == PROBE_DATA_INT && probe.values[i].number > INT32_MAX)
            probe.kind = probe_family(probe.kind) | PROBE_DATA_LONG;
    }
    return probe;
}

/* Of a file that may be another build, only the size of a body says whether it is the one that ran.
 */
static void hash_body(const struct measurer *measurer, uint32_t id)
{
    const struct model_method *traced = model_method(measurer->resolver->model, id);
    struct counted_body *counted = &measurer->bodies.items[id];
    if (resolver_doubt(measurer->resolver, traced->assembly).omission == NOT_OMITTED) {
        const struct assembly *scope = measurer->resolver->evidence[traced->assembly].scope;
        counted->hash = body_hash(assembly_metadata(scope), traced->token);
        return;
    }
    const struct method *method = measurer->written[id];
    struct il_body body;
    if (!counted->traced_size || !method_token(method) ||
        !metadata_body(type_metadata(method->owner), method_token(method), &body))
        return;
    counted->is_other = body.code.size != counted->traced_size;
    counted->hash = body_hash(type_metadata(method->owner), method_token(method));
}

static void hash_some_bodies(void *context, size_t first, size_t end, unsigned worker)
{
    (void)worker;
    const struct measurer *measurer = context;
    for (size_t i = first; i < end; i++)
        hash_body(measurer, measurer->unhashed.items[i]);
}

static void want_hash(struct measurer *measurer, uint32_t method)
{
    struct counted_body *body = &measurer->bodies.items[method];
    if (!body->is_seen && measurer->written[method])
        vec_push(&measurer->unhashed, method);
    body->is_seen = true;
}

static void hash_bodies(struct measurer *measurer, const struct model_run *run, bool with_sampled)
{
    if (!run->counts.probes.count && !with_sampled)
        return;
    vec_resize(&measurer->bodies, measurer->resolver->model->methods.count + 1);
    struct counted_body *bodies = measurer->bodies.items;
    VEC_EACH (code, &run->compilations)
        if (code->il_size)
            bodies[code->method].traced_size = code->il_size;
    measurer->unhashed.count = 0;
    VEC_EACH (probe, &run->counts.probes)
        want_hash(measurer, probe->method);
    for (size_t i = 0; with_sampled && i < run->activity.code_samples.count; i++)
        want_hash(measurer, run->activity.code_samples.items[i].method);
    pool_run_batches(pool_core_count(), measurer->unhashed.count, BODIES_PER_JOB, hash_some_bodies,
                     measurer);
}

static void add_counts(struct measurer *measurer, const struct counts *counts)
{
    for (size_t first = 0, end = 0; first < counts->probes.count; first = end) {
        const struct model_probe *traced = &counts->probes.items[first];
        while (end < counts->probes.count && counts->probes.items[end].set == traced->set)
            end++;
        struct counted_body body = measurer->bodies.items[traced->method];
        struct profile_entry entry = {measurer->written[traced->method],
                                      .probe_count = (uint32_t)(end - first),
                                      .body_hash = body.hash};
        if (!entry.method || body.is_other)
            continue;
        entry.probes = ARENA_ARRAY(&measurer->scratch, struct probe, entry.probe_count);
        for (uint32_t i = 0; i < entry.probe_count; i++)
            entry.probes[i] = probe_from(measurer, counts, &traced[i]);
        add(measurer, entry);
        arena_reset(&measurer->scratch);
    }
}

struct sampled_body {
    const struct code_samples *rows;
    size_t row_count;
    uint64_t samples;
};

/* Tiers differ in what a block costs, so a method is judged by its most sampled body alone. One
 * that the run has real counts for keeps those. Returns how many methods got counts. */
static uint64_t add_sampled_counts(struct measurer *measurer, const struct model_run *run,
                                   uint64_t fewest_samples)
{
    size_t method_count = measurer->resolver->model->methods.count;
    AUTO_FREE struct sampled_body *best = NEW_ARRAY(struct sampled_body, method_count + 1);
    struct sampled_body body = {0};
    VEC_EACH (row, &run->activity.code_samples) {
        if (!body.rows || body.rows->body != row->body)
            body = (struct sampled_body){row};
        body.row_count++;
        body.samples += row->count;
        if (body.samples >= best[row->method].samples)
            best[row->method] = body;
    }
    VEC_EACH (probe, &run->counts.probes)
        best[probe->method].rows = NULL;
    uint64_t counted = 0;
    VEC_EACH (row, &run->activity.code_samples) {
        body = best[row->method];
        if (row != body.rows || body.samples < fewest_samples || !measurer->written[row->method])
            continue;
        if (measurer->bodies.items[row->method].is_other)
            continue;
        struct profile_entry entry =
            spgo_counts(measurer->written[row->method], row, body.row_count, &measurer->scratch);
        entry.body_hash = entry.probe_count ? measurer->bodies.items[row->method].hash : 0;
        counted += entry.probe_count > 0;
        add(measurer, entry);
    }
    return counted;
}

static size_t position_of(const struct measurer *measurer, const struct method *method)
{
    return (size_t)(profile_find(measurer->profile, method) - measurer->profile->entries.items);
}

/* A sample weighs on the method that was running, and on the call that led straight to it. */
static void add_weights(struct measurer *measurer, const struct borrowed_run *selected)
{
    const struct activity *activity = &selected->run->activity;
    AUTO_FREE uint64_t *running = stacks_running_between(measurer->resolver->model, selected->trace,
                                                         activity, selected->from, selected->until);
    for (uint32_t stack = 1; stack <= activity->stacks.count; stack++) {
        struct stack_frame frame = activity_frame(activity, stack);
        const struct method *callee = running[stack] ? measurer->written[frame.method] : NULL;
        add(measurer, (struct profile_entry){callee, (double)running[stack]});
        const struct method *caller =
            callee && frame.caller
                ? measurer->written[activity_frame(activity, frame.caller).method]
                : NULL;
        if (caller)
            vec_push(&measurer->calls,
                     (struct sampled_call){caller,
                                           position_of(measurer, caller),
                                           position_of(measurer, callee),
                                           {callee, (int64_t)MIN_OF(running[stack], INT32_MAX)}});
    }
}

static int compare_calls(const void *left, const void *right)
{
    const struct sampled_call *a = left, *b = right;
    if (a->caller_position != b->caller_position)
        return ORDER_OF(a->caller_position, b->caller_position);
    return ORDER_OF(a->callee_position, b->callee_position);
}

/* Sorted, because a store may number the stacks otherwise than its trace did. */
static void add_calls(struct measurer *measurer)
{
    vec_sort(&measurer->calls, compare_calls);
    struct profile_entry entry = {
        .calls = ARENA_ARRAY(&measurer->scratch, struct profile_call, measurer->calls.count)};
    VEC_EACH (sampled, &measurer->calls) {
        if (sampled->caller != entry.method) {
            add(measurer, entry);
            entry = (struct profile_entry){sampled->caller, .calls = entry.calls};
        }
        entry.calls[entry.call_count++] = sampled->call;
    }
    add(measurer, entry);
}

uint64_t measures_add(npgo_profile *profile, struct resolver *resolver,
                      const struct method_selection *selection, const struct method *const *written,
                      const struct npgo_create_options *options)
{
    enum { USUAL_FEWEST_SAMPLES = 50 }; /* as in dotnet-pgo */
    uint64_t fewest = options->spgo_min_samples ? options->spgo_min_samples : USUAL_FEWEST_SAMPLES;
    uint64_t sampled = 0;
    AUTO(measurer_free) struct measurer measurer = {profile, resolver, written};
    VEC_EACH (selected, &selection->runs) {
        BORROWED *run = model_borrow(resolver->model, selected->run);
        struct borrowed_run whole = {selected->trace, run, selected->from, selected->until};
        add_ranks(&measurer, &whole);
        hash_bodies(&measurer, run, options->spgo);
        add_counts(&measurer, &run->counts);
        if (options->spgo)
            sampled += add_sampled_counts(&measurer, run, fewest);
        add_weights(&measurer, &whole);
    }
    add_calls(&measurer);
    return sampled;
}

void measures_explain(const struct model *model, const struct method_selection *selection,
                      const char *name, const struct npgo_log *log)
{
    size_t instrumented = 0;
    VEC_EACH (selected, &selection->runs) {
        if (run_has_counts(selected->run))
            return;
        BORROWED *run = model_borrow(model, selected->run);
        VEC_EACH (code, &run->compilations)
            instrumented += code->tier == TIER_0_INSTRUMENTED || code->tier == TIER_1_INSTRUMENTED;
    }
    if (instrumented)
        log_write(log, NPGO_LOG_INFO,
                  "%s: no counts, though the runtime instrumented %zu methods. It writes them only "
                  "as it exits, so Ctrl-C or --duration loses them: "
                  "record with 'netpgo collect --profile pgo-counts -- APP', and let the app end "
                  "by itself",
                  name, instrumented);
}
