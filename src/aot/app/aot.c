/* The public face of the compiler: its three stages in order. */
#include "aot/app/aot.h"

#include "aot/app/compilation.h"
#include "aot/app/in_place.h"
#include "base/pool.h"
#include "profile/freshness.h"
#include "profile/merge.h"

#include <uv.h>

DEFINE_AUTO_PTR(npgo_aot_free, npgo_aot)

/* Adds the time since `*since` to a stage, and starts the next. */
static void charge(double *stage, uint64_t *since)
{
    uint64_t now = uv_hrtime();
    *stage += (double)(now - *since) / 1e9;
    *since = now;
}

/* Most of a profile's methods are the framework's, whose definitions need never be found. */
static npgo_error *read_profile(const npgo_aot *aot, const char *path, npgo_profile *profile)
{
    profile->reading_threads = aot->worker_count;
    profile->reads_as_named = true;
    TRY(profile_read(profile, path, aot->options.log));
    /* Or stale counts could replace the right ones. A lone profile's are judged when asked for. */
    for (size_t i = 0; aot->options.profile_count > 1 && i < profile->entries.count; i++)
        drop_outdated_counts(&profile->entries.items[i], profile->entries.items[i].method);
    return NULL;
}

static npgo_error *load_profiles(npgo_aot *aot)
{
    aot->profile = profile_new(aot->app.types);
    AUTO(merger_free) struct merger merger = {0};
    for (size_t i = 0; i < aot->options.profile_count; i++) {
        AUTO_PTR(npgo_profile_free) npgo_profile *more = i ? profile_new(aot->app.types) : NULL;
        TRY(read_profile(aot, aot->options.profiles[i], more ? more : aot->profile));
        for (size_t each = 0; more && each < more->entries.count; each++)
            merge_entry(&merger, aot->profile, &more->entries.items[each]);
    }
    return NULL;
}

struct progress {
    npgo_aot *aot;
    uint64_t *since;
};

static void compile_waves(void *context)
{
    npgo_aot *aot = ((struct progress *)context)->aot;
    uint64_t *since = ((struct progress *)context)->since;
    for (size_t done = 0; done < aot->graph.nodes.count;) {
        plan_jobs(aot);
        charge(&aot->summary.mark_seconds, since);
        compile_jobs(aot, done);
        charge(&aot->summary.compile_seconds, since);
        for (; done < aot->jobs.count; done++) {
            const struct job *job = &aot->jobs.items[done];
            for (uint32_t i = 0; i < job->dependency_count; i++)
                graph_add(&aot->graph, job->dependencies[i].method, done + 1,
                          job->dependencies[i].cause);
        }
    }
}

static void schedule(void *context)
{
    ahead_schedule(((struct progress *)context)->aot);
}

static void mark_and_compile(npgo_aot *aot, uint64_t *since)
{
    struct progress progress = {aot, since};
    if (runs_ahead(aot))
        pool_run_both(aot->worker_count, compile_waves, schedule, &progress);
    else
        compile_waves(&progress);
    if (!aot->options.all)
        leave_long_loops(aot);
    size_t first = aot->jobs.count;
    bool has_thread = ahead_plan(aot);
    if (has_thread)
        compile_jobs(aot, first);
    workers_retire(aot);
    plan_images(aot);
    if (has_thread)
        ahead_note_stamps(aot);
    charge(&aot->summary.mark_seconds, since);
}

static npgo_error *check_options(const struct npgo_aot_options *options)
{
    if (!options || (!options->profile_count && !options->all))
        return error_usage("say what to compile: --profile FILE, or --all");
    return NULL;
}

npgo_error *aot_check_output(const char *output, const struct npgo_aot_options *options)
{
    if (!output == !options->in_place)
        return error_usage("give either --output FOLDER or --in-place");
    return NULL;
}

static const char *why_nothing(const npgo_aot *aot)
{
    bool has_plain_assembly = false;
    VEC_EACH (unit, &aot->units)
        has_plain_assembly |=
            (*unit)->file && !pe_is_ready_to_run(&assembly_metadata((*unit)->assembly)->pe);
    if (!has_plain_assembly)
        return "the app's assemblies are ReadyToRun already, and leave nothing worth adding";
    return aot->summary.reason_count ? aot->summary.reasons[0].text
                                     : "no method of its IL-only assemblies was asked for";
}

static struct app_request request_of(const struct npgo_aot_options *options,
                                     struct aot_source source)
{
    return (struct app_request){options->frameworks, options->framework_count, options->target,
                                source.runtime_folder,
                                source.snapshot ? source.snapshot->staging : NULL};
}

npgo_error *aot_reserve(struct aot_source source, const char *output,
                        const struct npgo_aot_options *options, const char *const *other_outputs)
{
    AUTO(app_close) struct app app = {0};
    struct app_request request = request_of(options, source);
    TRY(app_open(&app, source.app, &request));
    TRY(folder_check(output, &app));
    for (; *other_outputs; other_outputs++)
        TRY(app_spare(&app, *other_outputs));
    AUTO(folder_close) struct folder trial = {0};
    return output ? folder_open_copy(source.snapshot, output, app.folder)
                  : in_place_open(&trial, &app);
}

npgo_error *npgo_aot_compile(const char *app, const char *output,
                             const struct npgo_aot_options *options, npgo_aot **result)
{
    return aot_compile((struct aot_source){app}, output, options, result);
}

static npgo_aot *part_new(const struct npgo_aot_options *options)
{
    npgo_aot *aot = NEW(npgo_aot);
    aot->options = *options;
    aot->worker_count =
        options->jobs ? options->jobs : MIN_OF(pool_core_count(), MOST_DEFAULT_JOBS);
    aot->workers = NEW_ARRAY(struct worker, aot->worker_count);
    return aot;
}

static npgo_error *compile_part(npgo_aot *aot, uint64_t *since)
{
    aot->layouts = target_layouts_new(aot->app.target);
    TRY(plan_roots(aot));
    if (!aot->app.host)
        TRY(fit_check(aot)); /* only now, since the roots' threads have looked the types up */
    mark_and_compile(aot, since);
    return NULL;
}

static npgo_error *compile_parts(npgo_aot *aot, uint64_t *since)
{
    AUTO(string_vec_free) string_vec plugins = {0};
    TRY(load_profiles(aot));
    plugins_find(aot, &plugins);
    vec_push(&aot->parts, aot);
    TRY(compile_part(aot, since));
    VEC_EACH (prefix, &plugins) {
        npgo_aot *part = vec_push(&aot->parts, part_new(&aot->options));
        part->options.log = NULL; /* it has heard all about the profiles */
        TRY(app_open_plugin(&part->app, &aot->app, *prefix));
        TRY(load_profiles(part));
        TRY(compile_part(part, since));
    }
    return NULL;
}

npgo_error *aot_compile(struct aot_source source, const char *output,
                        const struct npgo_aot_options *options, npgo_aot **result)
{
    TRY(check_options(options));
    TRY(aot_check_output(output, options));
    uint64_t since = uv_hrtime();
    AUTO_PTR(npgo_aot_free) npgo_aot *aot = part_new(options);
    struct app_request request = request_of(options, source);
    if (source.snapshot) {
        aot->snapshot = *source.snapshot;
        *source.snapshot = (struct folder){0};
    }
    TRY(app_open(&aot->app, source.app, &request));
    TRY(folder_check(output, &aot->app));
    TRY(compile_parts(aot, &since));
    TRY(write_output(aot, output));
    summarize(aot);
    charge(&aot->summary.write_seconds, &since);
    if (!aot->summary.compiled_count)
        log_write(options->log, NPGO_LOG_WARNING, "nothing is compiled, so %s starts no faster: %s",
                  output ? output : aot->app.folder, why_nothing(aot));
    if (result)
        *result = TAKE(aot);
    return NULL;
}

void npgo_aot_free(npgo_aot *result)
{
    if (!result)
        return;
    for (size_t i = 1; i < result->parts.count; i++)
        npgo_aot_free(result->parts.items[i]);
    vec_free(&result->parts);
    map_free(&result->plugged_in);
    workers_free(result);
    VEC_EACH (unit, &result->units) {
        vec_free(&(*unit)->nodes);
        free(*unit);
    }
    vec_free(&result->units);
    vec_free(&result->jobs);
    graph_free(&result->graph);
    vec_free(&result->unit_of);
    vec_free(&result->expected_types);
    vec_free(&result->expected_methods);
    vec_free(&result->looping);
    schedule_free(&result->schedule);
    made_types_free(&result->made);
    map_free(&result->measured);
    if (result->profile)
        npgo_profile_free(result->profile);
    if (result->ties)
        ties_free(result->ties);
    if (result->layouts)
        layouts_free(result->layouts);
    app_close(&result->app);
    folder_close(&result->snapshot);
    if (result->hook_file)
        metadata_close(result->hook_file);
    buffer_free(&result->hook);
    ahead_thread_free(&result->thread);
    arena_free(&result->reports);
    free(result);
}
