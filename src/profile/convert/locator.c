#include "profile/convert/locator.h"

#include "metadata/bundle.h"
#include "profile/convert/installed.h"

#include <strings.h>

/* What a trace says of one simple name. */
struct traced_assembly {
    const char *name;
    u32_vec builds, methods;
    VEC(const struct model_module *) modules;
};

struct candidate {
    const struct metadata *file;
    bool has_traced_pdb;
};

struct search {
    struct locator *locator;
    const struct model *model;
    VEC(struct traced_assembly) assemblies;
    u32_vec assembly_of;  /* by build: its place in `assemblies`, from 1 */
    u64_vec first_traced; /* by build: when the earliest trace of it began */
    string_vec bundles;   /* the traced programs that are single-file apps */
    string_vec installed;
    bool knows_installed;
    struct candidate best, rival; /* the rival is another build that fits as well as the best */
};

static void search_free(struct search *search)
{
    VEC_EACH (assembly, &search->assemblies) {
        vec_free(&assembly->builds);
        vec_free(&assembly->methods);
        vec_free(&assembly->modules);
    }
    vec_free(&search->assemblies);
    vec_free(&search->assembly_of);
    vec_free(&search->first_traced);
    string_vec_free(&search->bundles);
    string_vec_free(&search->installed);
}

npgo_error *locator_open(const char *const *references, size_t count, bool is_automatic,
                         struct locator **locator)
{
    AUTO_PTR(locator_free) struct locator *opened = NEW(struct locator);
    *opened = (struct locator){references_new(), is_automatic};
    TRY(references_add_all(opened->references, references, count));
    *locator = TAKE(opened);
    return NULL;
}

void locator_free(void *context)
{
    struct locator *locator = context;
    references_free(locator->references);
    string_vec_free(&locator->neighbourhoods);
    free(locator);
}

static void group_builds(struct search *search, const bool *wanted)
{
    AUTO(interner_free) struct interner names = {0};
    size_t count = search->model->assemblies.entries.count;
    vec_resize(&search->assembly_of, count + 1);
    vec_resize(&search->first_traced, count + 1);
    for (uint32_t build = 1; build <= count; build++) {
        const struct model_assembly *assembly = model_assembly(search->model, build);
        if (!wanted[build] || assembly->is_dynamic)
            continue;
        const char *name = model_text(search->model, assembly->name);
        AUTO_FREE char *folded = assembly_fold_name(name);
        uint32_t place = search->assembly_of.items[build] = interner_add_string(&names, folded);
        if (place > search->assemblies.count)
            vec_push(&search->assemblies, (struct traced_assembly){name});
        vec_push(&search->assemblies.items[place - 1].builds, build);
    }
}

static struct traced_assembly *group_of(const struct search *search, uint32_t build)
{
    uint32_t place = search->assembly_of.items[build];
    return place ? &search->assemblies.items[place - 1] : NULL;
}

static void note_module(struct search *search, const struct model_trace *trace,
                        const struct model_module *module)
{
    struct traced_assembly *group = group_of(search, module->assembly);
    if (!group)
        return;
    uint64_t *first = &search->first_traced.items[module->assembly];
    *first = *first ? MIN_OF(*first, (uint64_t)trace->start_time) : (uint64_t)trace->start_time;
    VEC_EACH (known, &group->modules)
        if ((*known)->path == module->path && (*known)->assembly == module->assembly)
            return;
    vec_push(&group->modules, module);
}

/* A single-file app reports its assemblies as if they lay beside it. */
static void note_bundle(struct search *search, const struct model_run *run)
{
    VEC_EACH (module, &run->modules) {
        AUTO_FREE char *folder = path_folder(model_text(search->model, module->path));
        AUTO_FREE char *program = str_format("%s/%s", folder, model_text(search->model, run->name));
        if (!path_is_local(program) || !file_is_regular(program))
            continue;
        VEC_EACH (known, &search->bundles)
            if (strcmp(*known, program) == 0)
                return;
        AUTO(string_vec_free) string_vec members = {0};
        bundle_list(program, &members);
        if (members.count)
            vec_push(&search->bundles, TAKE(program));
        return;
    }
}

static void gather_evidence(struct search *search)
{
    const struct model *model = search->model;
    for (uint32_t id = 1; id <= model->methods.count; id++) {
        const struct model_method *method = model_method(model, id);
        if (method->name && method->identity != IDENTITY_DYNAMIC &&
            group_of(search, method->assembly))
            vec_push(&group_of(search, method->assembly)->methods, id);
    }
    VEC_EACH (trace, &model->traces)
        VEC_EACH (run, &(*trace)->runs) {
            note_bundle(search, *run);
            VEC_EACH (module, &(*run)->modules)
                note_module(search, *trace, module);
        }
}

static bool has_pdb_of(const struct metadata *file, const struct model_assembly *build)
{
    struct pdb_id ids[MOST_PDB_IDS];
    for (unsigned i = 0, count = pe_pdb_ids(&file->pe, ids); i < count; i++)
        if (memcmp(ids[i].guid.bytes, build->pdb_id, GUID_SIZE) == 0)
            return model_assembly_has_pdb(build);
    return false;
}

static bool has_traced_pdb(const struct search *search, const struct traced_assembly *traced,
                           const struct metadata *file)
{
    VEC_EACH (build, &traced->builds)
        if (has_pdb_of(file, model_assembly(search->model, *build)))
            return true;
    return false;
}

static size_t count_fitting_names(const struct model *model, const struct traced_assembly *traced,
                                  const struct metadata *file)
{
    size_t count = 0;
    VEC_EACH (id, &traced->methods) {
        const struct model_method *method = model_method(model, *id);
        count +=
            strcmp(metadata_name_of(file, method->token), model_name(model, method->name)) == 0;
    }
    return count;
}

static bool same_build(const struct metadata *a, const struct metadata *b)
{
    return memcmp(&a->mvid, &b->mvid, sizeof a->mvid) == 0;
}

static void consider(struct search *search, const struct traced_assembly *traced,
                     const struct metadata *file)
{
    struct candidate *best = &search->best;
    struct candidate next = {file, has_traced_pdb(search, traced, file)};
    int order = ORDER_OF(next.has_traced_pdb, best->has_traced_pdb);
    if (best->file && order == 0) {
        size_t fitting = count_fitting_names(search->model, traced, file);
        size_t fitting_best = count_fitting_names(search->model, traced, best->file);
        order = ORDER_OF(fitting, fitting_best);
    }
    if (!best->file || order > 0) {
        *best = next;
        search->rival = (struct candidate){0};
    } else if (order == 0 && !same_build(best->file, file)) {
        search->rival = next;
    }
}

/* The path comes from a trace, so whatever is not there, or is something else, is passed over. */
static const struct metadata *open_if_named(struct locator *locator, const char *path,
                                            const char *name)
{
    const struct metadata *file = NULL;
    npgo_error_free(references_open(locator->references, path, &file));
    return file && strcasecmp(file->name, name) == 0 ? file : NULL;
}

static const struct metadata *open_in(struct locator *locator, const char *folder, const char *name)
{
    AUTO_FREE char *path = str_format("%s/%s.dll", folder, name);
    return path_has_folder(name) ? NULL : open_if_named(locator, path, name);
}

static bool has_traced_version(const struct model *model, const struct traced_assembly *traced,
                               const struct metadata *file)
{
    struct assembly_row row = metadata_assembly(file, token_of(TABLE_ASSEMBLY, 1));
    AUTO_FREE char *version = str_format("Version=%u.%u.", row.major, row.minor);
    VEC_EACH (module, &traced->modules)
        if (strstr(model_text(model, (*module)->full_name), version))
            return true;
    return false;
}

static void search_installed(struct search *search, const struct traced_assembly *traced)
{
    if (!search->knows_installed)
        installed_framework_folders(&search->installed);
    search->knows_installed = true;
    VEC_EACH (folder, &search->installed) {
        const struct metadata *file = open_in(search->locator, *folder, traced->name);
        if (file && (has_traced_pdb(search, traced, file) ||
                     has_traced_version(search->model, traced, file)))
            consider(search, traced, file);
        if (search->best.has_traced_pdb)
            return;
    }
}

static void search_automatically(struct search *search, const struct traced_assembly *traced)
{
    VEC_EACH (bundle, &search->bundles) {
        const struct metadata *file = open_in(search->locator, *bundle, traced->name);
        if (file)
            consider(search, traced, file);
    }
    VEC_EACH (module, &traced->modules) {
        /* A bare name would make the outcome depend on the working folder. */
        const char *path = model_text(search->model, (*module)->path);
        const struct metadata *file =
            path_is_local(path) ? open_if_named(search->locator, path, traced->name) : NULL;
        if (file)
            consider(search, traced, file);
    }
    if (!search->best.has_traced_pdb)
        search_installed(search, traced);
}

static npgo_error *pick_file(struct search *search, const struct traced_assembly *traced)
{
    search->best = search->rival = (struct candidate){0};
    struct candidates named = references_named(search->locator->references, traced->name);
    for (size_t i = 0; i < named.count; i++)
        consider(search, traced, named.items[i]);
    if (search->rival.file && traced->builds.count == 1)
        return error_new("it does not tell which build of %s ran:\n%s and %s fit it equally. Give "
                         "only one of them as a --reference",
                         traced->name, search->best.file->path, search->rival.file->path);
    if (!named.count && search->locator->is_automatic)
        search_automatically(search, traced);
    return NULL;
}

/* The change time, unlike the modification time, cannot be set back by a copy. */
static bool is_unchanged_since(const char *path, uint64_t milliseconds)
{
    struct host_status status;
    return host_stat(path, &status) == 0 &&
           (uint64_t)status.changed / NANOSECONDS_PER_MILLISECOND <= milliseconds;
}

static bool lay_in_bundle(const char *traced_path, const char *bundle)
{
    AUTO_FREE char *traced_folder = path_folder(traced_path), *folder = path_folder(bundle);
    return !path_is_local(traced_path) ||
           (file_same(traced_folder, folder) && !file_is_regular(traced_path));
}

/* Without a PDB id, modules of one name count as one build. So each must have been this file. */
static bool is_what_ran(const struct search *search, const struct traced_assembly *traced,
                        uint32_t build)
{
    const char *file = search->best.file->path;
    AUTO_FREE char *folder = path_folder(file);
    bool is_bundled = search->bundles.count == 1 && file_same(folder, search->bundles.items[0]);
    VEC_EACH (module, &traced->modules) {
        const char *path = model_text(search->model, (*module)->path);
        if ((*module)->assembly == build &&
            !(is_bundled ? lay_in_bundle(path, folder) : file_same(path, file)))
            return false;
    }
    return is_unchanged_since(is_bundled ? folder : file, search->first_traced.items[build]);
}

static struct located_build judge_build(const struct search *search,
                                        const struct traced_assembly *traced, uint32_t id)
{
    struct located_build build = {search->best.file};
    VEC_EACH (module, &traced->modules)
        if ((*module)->assembly == id && !build.traced_path)
            build.traced_path = (*module)->path;
    const struct model_assembly *assembly = model_assembly(search->model, id);
    if (!build.file)
        build.match = BUILD_MISSING;
    else if (model_assembly_has_pdb(assembly))
        build.match = has_pdb_of(build.file, assembly) ? BUILD_SAME : BUILD_OTHER;
    else
        build.match = is_what_ran(search, traced, id) ? BUILD_SAME : BUILD_UNPROVEN;
    return build;
}

static void add_neighbourhood(struct locator *locator, const struct metadata *file)
{
    AUTO_FREE char *folder = path_folder(file->path);
    VEC_EACH (known, &locator->neighbourhoods)
        if (strcmp(*known, folder) == 0)
            return;
    vec_push(&locator->neighbourhoods, TAKE(folder));
}

npgo_error *locator_find_builds(struct locator *locator, const struct model *model,
                                const bool *wanted, struct located_build *builds)
{
    AUTO(search_free) struct search search = {locator, model};
    group_builds(&search, wanted);
    gather_evidence(&search);
    VEC_EACH (traced, &search.assemblies) {
        TRY(pick_file(&search, traced));
        VEC_EACH (build, &traced->builds)
            builds[*build] = judge_build(&search, traced, *build);
        if (search.best.file && locator->is_automatic)
            add_neighbourhood(locator, search.best.file);
    }
    vec_sort(&locator->neighbourhoods, compare_strings);
    return NULL;
}

const struct metadata *locator_load(void *context, const char *name)
{
    struct locator *locator = context;
    const struct metadata *file = references_load(locator->references, name);
    VEC_EACH (folder, &locator->neighbourhoods)
        if (!file)
            file = open_in(locator, *folder, name);
    return file;
}
