/* Which image holds a method. The runtime looks for one in the assembly that defines it, and for a
 * generic instantiation also in any image that is marked as holding unrelated code: the side-car.
 */
#include "aot/app/compilation.h"
#include "aot/app/hook.h"
#include "aot/r2r/instances.h"
#include "aot/target/processor.h"
#include "base/pool.h"
#include "profile/freshness.h"
#include "types/resolve.h"

/* Running a startup hook costs about as much as the JIT takes for this many methods. */
enum { LEAST_METHODS_FOR_HOOK = 60 };

static bool set_has(const id_set *set, uint32_t id)
{
    return id < set->count && set->items[id];
}

static void set_add(id_set *set, uint32_t id)
{
    if (id >= set->count)
        vec_resize(set, 2 * (size_t)id + 1);
    set->items[id] = true;
}

static enum origin origin_of(const void *context, const struct assembly *assembly)
{
    const struct unit *unit = context;
    if (assembly == unit->assembly)
        return ORIGIN_HOME;
    return app_file_of(&unit->aot->app, assembly) ? ORIGIN_DEPENDENCY : ORIGIN_FRAMEWORK;
}

static bool expects_type(const void *context, const struct type *type)
{
    const struct unit *unit = context;
    if (type->kind == TYPE_VECTOR)
        return expects_type(context, type->element);
    if (type->primitive)
        return true;
    for (uint32_t i = 0; type->kind == TYPE_INSTANCE && i < type->arguments->count; i++) {
        if (!expects_type(context, type->arguments->items[i]))
            return false;
    }
    return set_has(&unit->aot->expected_types, type_definition(type)->id);
}

static bool expects_method(const void *context, const struct method *method)
{
    return set_has(&((const struct unit *)context)->aot->expected_methods, method->id);
}

static const struct stamp *stamp_of(const void *context, const struct assembly *dependency)
{
    return ties_stamp(((const struct unit *)context)->aot->ties, dependency, expects_method,
                      context);
}

static const struct profile_entry *measures_of(const void *context, const struct method *method)
{
    const struct profile_entry *entry = (const void *)(uintptr_t)map_get(
        &((const struct unit *)context)->aot->measured, method->id);
    return entry && !counts_are_outdated(entry, method) ? entry : NULL;
}

static struct subtypes subtypes_of(const void *context, const struct type *type)
{
    return made_types_under(&((const struct unit *)context)->aot->made, type);
}

static void expect_type(npgo_aot *aot, const struct type *type, unsigned depth)
{
    if (!type || depth > TYPE_MOST_DEPTH || set_has(&aot->expected_types, type->id))
        return;
    set_add(&aot->expected_types, type->id);
    if (type->kind == TYPE_INSTANCE) {
        expect_type(aot, type->generic, depth + 1);
        for (uint32_t i = 0; i < type->arguments->count; i++)
            expect_type(aot, type->arguments->items[i], depth + 1);
        return;
    }
    expect_type(aot, type_base(type), depth + 1);
    const struct type_list *interfaces = type_interfaces(type);
    for (uint32_t i = 0; interfaces && i < interfaces->count; i++)
        expect_type(aot, interfaces->items[i], depth + 1);
}

static void note_referrer(struct app *app, const struct metadata *file)
{
    VEC_EACH (known, &app->referrers) {
        if (*known == file)
            return;
    }
    if (file)
        vec_push(&app->referrers, file);
}

/* The profile was read as it names methods. Where one could get code from us, it counts as the
 * method that its owner defines or inherits. */
static const struct method *as_compiled(const npgo_aot *aot, const struct method *named)
{
    const struct method *method = method_canonical(named);
    if (!method ||
        (!method_is_instantiation(method) && !own_unit(aot, type_assembly(method->owner))))
        return method;
    return method_canonical(method_or_inherited(method));
}

static void study_profile(npgo_aot *aot)
{
    VEC_EACH (entry, &aot->profile->entries) {
        const struct method *method = as_compiled(aot, entry->method);
        if (!method || !type_token(method->owner))
            continue;
        set_add(&aot->expected_methods, method->id);
        if (entry->probe_count)
            *map_slot(&aot->measured, method->id) = (uintptr_t)entry;
        if (entry->osr)
            set_add(&aot->looping, method->id);
        if (aot->has_no_tiers && !strcmp(method->name, ".ctor"))
            made_types_add(&aot->made, method->owner);
        expect_type(aot, method->owner, 0);
        for (uint32_t i = 0; i < method->arguments->count; i++)
            expect_type(aot, method->arguments->items[i], 0);
        note_referrer(&aot->app, type_metadata(method->owner));
    }
    VEC_EACH (file, &aot->app.files) {
        if (file->assembly && !file->is_framework)
            note_referrer(&aot->app, assembly_metadata(file->assembly));
    }
}

static struct unit *add_unit(npgo_aot *aot, const struct assembly *assembly,
                             const struct app_file *file)
{
    struct unit *unit = NEW(struct unit);
    *unit = (struct unit){aot,
                          assembly,
                          file,
                          {aot->app.target, aot->layouts, unit, origin_of, expects_type,
                           expects_method, stamp_of, measures_of, subtypes_of}};
    unit->is_shared = aot->app.host && assembly_metadata(assembly_named(aot->app.host->types,
                                                                        assembly_name(assembly)));
    vec_push(&aot->units, unit);
    vec_resize(&aot->unit_of, MAX_OF(aot->unit_of.count, assembly->id + 1));
    return aot->unit_of.items[assembly->id] = unit;
}

/* Of several programs in one folder, the one that the profile ran. */
static const char *choose_program(const npgo_aot *aot)
{
    const struct app *app = &aot->app;
    VEC_EACH (entry, &aot->profile->entries) {
        for (size_t i = 0; app->entry_names.count > 1 && i < app->entry_names.count; i++) {
            if (type_assembly(entry->method->owner) ==
                assembly_named(app->types, app->entry_names.items[i]))
                return app->entry_names.items[i];
        }
    }
    return app->entry_names.count == 1 ? app->entry_names.items[0] : NULL;
}

/* The entry assembly's image costs nothing to load, so it serves where we write it anyway. */
static npgo_error *choose_sidecar(npgo_aot *aot)
{
    aot->program = choose_program(aot);
    if (aot->options.no_sidecar || !aot->program || aot->app.host)
        return NULL;
    aot->sidecar = own_unit(aot, assembly_named(aot->app.types, aot->program));
    if (aot->sidecar || !hook_is_allowed(&aot->app, aot->program))
        return NULL;
    TRY(hook_build(&aot->hook));
    TRY(metadata_over(buffer_bytes(&aot->hook), HOOK_ASSEMBLY ".dll", &aot->hook_file));
    const struct assembly *hook = assembly_bind(aot->app.types, aot->hook_file);
    if (!hook)
        return NULL;
    aot->sidecar = add_unit(aot, hook, NULL);
    graph_add(&aot->graph, method_find(type_find(hook, "", HOOK_TYPE), HOOK_METHOD, NULL), 0,
              "loads the side-car");
    return NULL;
}

/* The runtime refuses CoreLib's code for another size of Vector<T>, and then looks in the side-car.
 */
static bool is_supplied(const npgo_aot *aot, const struct method *method)
{
    struct cursor entry;
    const struct assembly *image = image_with_entry(method, &entry);
    if (image != assembly_core(aot->app.types) || !method_is_instantiation(method))
        return image;
    return entry_suits_vectors(&assembly_metadata(image)->pe, entry,
                               aot->app.target->processor->vectors->usual_size_set);
}

/* The image that would hold the method, or NULL. */
static struct unit *unit_for(const npgo_aot *aot, const struct method *method)
{
    struct unit *own = own_unit(aot, type_assembly(method->owner));
    if (!method_is_instantiation(method))
        return own;
    if (own && own->file && own->file->is_framework)
        own = NULL;
    struct unit *plugins =
        aot->app.host && !aot->options.no_sidecar ? plugins_unit_for(aot, method) : NULL;
    return plugins ? plugins : own ? own : aot->sidecar;
}

static const struct method *wanted(void *context, const struct method *method)
{
    const npgo_aot *aot = context;
    if (!unit_for(aot, method) || ahead_thread_is_carried_by(&aot->thread, method))
        return NULL;
    const struct method *defined = method_canonical(method_or_inherited(method));
    if (defined != method)
        return defined ? wanted(context, defined) : NULL;
    struct method_def_row row = method_row(method);
    bool has_code = row.rva || (row.flags & METHOD_ATTR_PINVOKE);
    return has_code && method_is_complete(method) && !is_supplied(aot, method) ? method : NULL;
}

static bool has_roots(void *aot, const struct assembly *assembly)
{
    const struct unit *unit = own_unit(aot, assembly);
    return unit && unit->has_roots;
}

static void study(void *aot)
{
    study_profile(aot);
}

static void mark(void *context)
{
    npgo_aot *aot = context;
    mark_profile(&aot->marker, aot->profile, aot->worker_count);
}

npgo_error *plan_roots(npgo_aot *aot)
{
    const struct npgo_aot_options *options = &aot->options;
    aot->ties = ties_new(&aot->app);
    VEC_EACH (file, &aot->app.files) {
        if (file->takes_code)
            add_unit(aot, file->assembly, file);
    }
    TRY(choose_sidecar(aot));
    aot->has_no_tiers = !app_has_tiers(&aot->app, aot->program);
    VEC_EACH (unit, &aot->units) {
        (*unit)->target.has_no_tiers = aot->has_no_tiers;
        (*unit)->target.is_program =
            aot->program && (*unit)->assembly == assembly_named(aot->app.types, aot->program);
    }
    ahead_choose(aot);
    /* Without tiers, code that no training has guided would stay, and the JIT's is better. */
    unsigned nearby = aot->has_no_tiers ? 0 : options->nearby;
    aot->marker = (struct marker){&aot->graph, wanted, aot, options->all, nearby, has_roots};
    pool_run_both(aot->worker_count, study, mark, aot);
    if (runs_ahead(aot)) /* also where crossgen2 has given it code */
        graph_add(&aot->graph, aot->sidecar->target.first_method, 0,
                  "starts the thread that runs ahead");
    if (app_file_of(&aot->app, assembly_core(aot->app.types)))
        core_library_mark(&aot->marker, assembly_core(aot->app.types));
    VEC_EACH (unit, &aot->units) {
        if (options->all && !pe_is_ready_to_run(&assembly_metadata((*unit)->assembly)->pe))
            mark_assembly(&aot->marker, (*unit)->assembly);
    }
    VEC_EACH (node, &aot->graph.nodes) {
        struct unit *unit = own_unit(aot, type_assembly(node->method->owner));
        if (!unit)
            continue;
        unit->has_roots = true;
        layouts_expect_image(aot->layouts, unit->assembly);
    }
    return NULL;
}

void plan_jobs(npgo_aot *aot)
{
    while (aot->jobs.count < aot->graph.nodes.count) {
        const struct method *method = aot->graph.nodes.items[aot->jobs.count].method;
        struct job job = {unit_for(aot, method)};
        if (set_has(&aot->looping, method->id))
            job.declined = "it needed on-stack replacement (OSR)";
        vec_push(&aot->jobs, job);
    }
}

void plan_images(npgo_aot *aot)
{
    size_t profiled = 0;
    for (size_t i = 0; i < aot->jobs.count; i++)
        profiled += aot->jobs.items[i].code && aot->jobs.items[i].unit == aot->sidecar &&
                    !aot->graph.nodes.items[i].parent;
    bool drops_hook = aot->sidecar && !aot->sidecar->file && profiled < LEAST_METHODS_FOR_HOOK;
    for (size_t i = 0; i < aot->jobs.count; i++) {
        struct job *job = &aot->jobs.items[i];
        if (job->code && drops_hook && job->unit == aot->sidecar)
            *job = (struct job){job->unit, "a side-car would cost more to load than it saves"};
        if (!job->code)
            continue;
        vec_push(&job->unit->nodes, i);
        for (uint32_t tie = 0; tie < job->tie_count; tie++)
            ties_keep(aot->ties, job->ties[tie]);
        bool is_foreign =
            type_assembly(aot->graph.nodes.items[i].method->owner) != job->unit->assembly;
        job->unit->has_foreign_code |= is_foreign;
        aot->summary.sidecar_method_count += is_foreign;
    }
    if (aot->sidecar && aot->summary.sidecar_method_count)
        aot->summary.sidecar = aot->sidecar->file ? NPGO_SIDECAR_IN_APP : NPGO_SIDECAR_HOOK;
}
