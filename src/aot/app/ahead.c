/* Gives the side-car a thread that does the runtime's work for the profile's methods before the app
 * gets to them. */
#include "aot/ahead/uses.h"
#include "aot/app/compilation.h"
#include "aot/app/hook.h"
#include "types/resolve.h"

/* A smaller start is over before the thread has paid for itself. */
enum { LEAST_METHODS = 400 };

/* Such a step, as for a table of strings, starts early. If the app got there before its end, the
 * two threads would contend for the runtime's lock at every cell. */
enum { LEAST_NEEDS_OF_LONG_STEP = 100 };

/* Main, or the hook. */
static const struct method *first_method(const struct unit *sidecar)
{
    const struct assembly *home = sidecar->assembly;
    return sidecar->file ? resolve_method(home, assembly_metadata(home)->pe.cli.entry_point, NULL)
                         : method_find(type_find(home, "", HOOK_TYPE), HOOK_METHOD, NULL);
}

/* Where trimming has left CoreLib without code, the JIT would have to compile the thread's calls.
 */
void ahead_choose(npgo_aot *aot)
{
    const struct assembly *core = assembly_core(aot->app.types);
    if (aot->options.no_run_ahead || !aot->sidecar ||
        !pe_is_ready_to_run(&assembly_metadata(core)->pe) ||
        aot->profile->entries.count < LEAST_METHODS)
        return;
    const struct method *first = first_method(aot->sidecar);
    if (!first || !method_token(first) || method_is_instantiation(first) ||
        !ahead_thread_find_carriers(&aot->thread, core))
        return;
    aot->sidecar->target.first_method = first;
    aot->sidecar->target.called_first = aot->thread.carriers[THREAD_START];
    VEC_EACH (unit, &aot->units)
        (*unit)->target.binds_early = true;
}

static const struct job *job_of(const npgo_aot *aot, const struct method *method)
{
    uint32_t node = graph_find(&aot->graph, method);
    return node && aot->jobs.items[node - 1].code ? &aot->jobs.items[node - 1] : NULL;
}

static void reach_own_code(const npgo_aot *aot, struct reach *reach, const struct method *method,
                           const struct job *job)
{
    struct reaches *reaches = aot->schedule.reaches;
    if (job->unit != aot->sidecar) /* whose references the step itself binds */
        reach_if_overlooked(reaches, reach, method, job->unit->assembly);
    for (uint32_t i = 0; i < job->early_need_count; i++) {
        reach_need(reaches, reach, &job->early_needs[i]);
        if (job->early_needs[i].kind == NEED_INSTRUCTIONS)
            reach_jit(reaches, reach, method);
    }
}

static void schedule_method(struct schedule *schedule, const struct method *method)
{
    struct reach reach = {0};
    reach_method(schedule->reaches, &reach, method);
    struct step step = {method, .prepares = true};
    step.has_others_code = reach_others_code(schedule->reaches, &reach, method);
    schedule_add(schedule, step, &reach);
}

/* Only now is it known what has our code, and what that needs. */
static void finish_step(npgo_aot *aot, struct step *step)
{
    struct reach reach = {0};
    const struct job *job = job_of(aot, step->method);
    if (job)
        reach_own_code(aot, &reach, step->method, job);
    else if (!step->has_others_code)
        reach_jit(aot->schedule.reaches, &reach, step->method);
    schedule_restrict(&aot->schedule, step, &reach);
    if (job && job->early_need_count >= LEAST_NEEDS_OF_LONG_STEP)
        schedule_advance(&aot->schedule, step, job->early_need_count);
}

void ahead_schedule(npgo_aot *aot)
{
    struct schedule *schedule = &aot->schedule;
    schedule->home = aot->sidecar->assembly;
    schedule->reaches = reaches_new(schedule->home);
    VEC_EACH (file, &aot->app.files) {
        if (file->assembly)
            reaches_note_references(schedule->reaches, assembly_metadata(file->assembly));
    }
    AUTO_VEC method_vec methods = {0};
    methods_by_first_use(aot->profile, &methods);
    AUTO(uses_free) struct uses uses = {schedule};
    uses_begin(&uses, &methods);
    VEC_EACH (method, &methods) {
        if (ahead_thread_is_carried_by(&aot->thread,
                                       *method)) /* the profile is of a compiled copy */
            continue;
        schedule_method(schedule, *method);
        uses_schedule(&uses, *method);
    }
}

bool ahead_plan(npgo_aot *aot)
{
    const struct method *first = runs_ahead(aot) ? aot->sidecar->target.first_method : NULL;
    if (!first || !job_of(aot, first))
        return false;
    VEC_EACH (step, &aot->schedule.steps) {
        if (step->prepares)
            finish_step(aot, step);
    }
    if (!ahead_thread_build(&aot->thread, schedule_layout(&aot->schedule), first->owner))
        return false;
    for (int part = 0; part < THREAD_PARTS; part++) {
        if (graph_add(&aot->graph, aot->thread.carriers[part], 0, "runs ahead"))
            vec_push(&aot->jobs, (struct job){aot->sidecar, .body = aot->thread.bodies[part]});
    }
    return true;
}

/* A dependency that gets code needs a stamp, even if no other's code names it. */
void ahead_note_stamps(npgo_aot *aot)
{
    const struct lower_target *target = &aot->sidecar->target;
    VEC_EACH (unit, &aot->units) {
        const struct assembly *assembly = (*unit)->assembly;
        if ((*unit)->nodes.count &&
            target->origin_of(target->context, assembly) == ORIGIN_DEPENDENCY &&
            target->stamp_of(target->context, assembly)->method)
            ties_keep(aot->ties, assembly);
    }
    for (uint32_t number = 1; number < reaches_count(aot->schedule.reaches); number++) {
        const struct assembly *each = reaches_assembly(aot->schedule.reaches, number);
        aot->schedule.stamps[number] = ties_kept(aot->ties, app_file_of(&aot->app, each));
    }
}

static enum origin origin_in_thread(const void *context, const struct assembly *assembly)
{
    const struct unit *unit = context;
    return assembly == unit->aot->thread.assembly ? ORIGIN_HOME
                                                  : unit->target.origin_of(unit, assembly);
}

static const struct profile_entry *no_measures(const void *context, const struct method *method)
{
    (void)context, (void)method;
    return NULL;
}

struct lower_target ahead_target(const struct unit *sidecar)
{
    struct lower_target target = sidecar->target;
    target.origin_of = origin_in_thread;
    target.measures_of = no_measures;
    target.has_no_tiers = target.is_program = target.binds_early = false;
    target.ignores_access = true;
    return target;
}
