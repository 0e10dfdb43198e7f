#include "profile/convert/traced_builds.h"

static void note_module(struct traced_build *build, const struct model_trace *trace,
                        const struct run_facts *run, const struct model_module *module)
{
    build->is_mono |= run->runtime == MODEL_RUNTIME_MONO;
    build->twice_in_a_run |= build->latest_run == run;
    build->in_several_runs |= build->latest_run && build->latest_run != run;
    build->latest_run = run;
    VEC_EACH (load, &build->loads)
        if (load->path == module->path) {
            load->first_trace = MIN_OF(load->first_trace, trace->start_time);
            load->last_trace = MAX_OF(load->last_trace, trace->start_time);
            return;
        }
    vec_push(&build->loads, (struct traced_load){module->path, module->full_name, trace->start_time,
                                                 trace->start_time});
}

traced_builds traced_builds_gather(const struct model *model)
{
    traced_builds builds = {0};
    vec_resize(&builds, model->assemblies.entries.count + 1);
    for (uint32_t id = 1; id < builds.count; id++)
        builds.items[id] =
            (struct traced_build){id, model_text(model, model_assembly(model, id)->name)};
    for (uint32_t id = 1; id <= model->methods.count; id++) {
        const struct model_method *method = model_method(model, id);
        if (method->name && method->assembly && method->identity != IDENTITY_DYNAMIC)
            vec_push(&builds.items[method->assembly].methods, id);
    }
    VEC_EACH (trace, &model->traces)
        VEC_EACH (run, &(*trace)->runs)
            VEC_EACH (module, &run_facts(*run)->modules)
                note_module(&builds.items[module->assembly], *trace, run_facts(*run), module);
    return builds;
}

void traced_builds_free(traced_builds *builds)
{
    VEC_EACH (build, builds) {
        vec_free(&build->methods);
        vec_free(&build->loads);
    }
    vec_free(builds);
}

bool traced_method_fits_at(const struct model *model, uint32_t method, const struct metadata *file,
                           uint32_t token)
{
    const struct model_method *traced = model_method(model, method);
    if (strcmp(metadata_name_of(file, token), model_name(model, traced->name)) != 0)
        return false;
    /* Up to its arity, or to a mark that CoreCLR escapes. */
    const char *owner = metadata_name_of(file, metadata_owner_of(file, token));
    const char *whole = model_name(model, traced->type_name);
    return memmem(whole, strlen(whole), owner, strcspn(owner, "`,+[]*&\\"));
}

size_t traced_build_count_fitting(const struct model *model, const struct traced_build *build,
                                  const struct metadata *file)
{
    size_t count = 0;
    VEC_EACH (method, &build->methods)
        count += traced_method_fits(model, *method, file);
    return count;
}

bool traced_build_has_pdb_of(const struct model *model, const struct traced_build *build,
                             const struct metadata *file)
{
    const struct model_assembly *assembly = model_assembly(model, build->id);
    struct pdb_id ids[MOST_PDB_IDS];
    for (unsigned i = 0, count = pe_pdb_ids(&file->pe, ids); i < count; i++)
        if (memcmp(ids[i].guid.bytes, assembly->pdb_id, GUID_SIZE) == 0)
            return model_assembly_has_pdb(assembly);
    return false;
}
