#include "profile/convert/locator.h"

#include "metadata/bundle.h"
#include "profile/convert/installed.h"

#include <strings.h>

struct search {
    struct locator *locator;
    const struct model *model;
    const bool *wanted;
    traced_builds builds;
    string_vec bundles; /* the traced programs that are single-file apps */

    /* For one build at a time. The rival is another build that fits as well as the best. */
    const struct traced_build *build;
    file_vec considered;
    const struct metadata *best, *rival;
    bool best_has_pdb;
};

static void search_free(struct search *search)
{
    traced_builds_free(&search->builds);
    string_vec_free(&search->bundles);
    vec_free(&search->considered);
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
    for (size_t i = 0; i < COUNT_OF(locator->nearby); i++)
        if (locator->nearby[i])
            references_free(locator->nearby[i]);
    string_vec_free(&locator->neighbourhoods);
    string_vec_free(&locator->installed);
    vec_free(&locator->other_files);
    interner_free(&locator->opened_paths);
    vec_free(&locator->opened);
    free(locator);
}

const string_vec *locator_installed(struct locator *locator)
{
    if (!locator->knows_installed)
        installed_framework_folders(&locator->installed);
    locator->knows_installed = true;
    return &locator->installed;
}

/* A single-file app reports its assemblies as if they lay beside it. */
static void note_bundle(struct search *search, const struct run_facts *run)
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

static bool same_build(const struct metadata *a, const struct metadata *b)
{
    return memcmp(&a->mvid, &b->mvid, sizeof a->mvid) == 0;
}

static void consider(struct search *search, const struct metadata *file)
{
    if (!file || file == search->best)
        return;
    vec_push(&search->considered, file);
    bool has_pdb = traced_build_has_pdb_of(search->model, search->build, file);
    int order = search->best ? ORDER_OF(has_pdb, search->best_has_pdb) : 1;
    if (order == 0) {
        size_t fitting = traced_build_count_fitting(search->model, search->build, file);
        size_t most = traced_build_count_fitting(search->model, search->build, search->best);
        order = ORDER_OF(fitting, most);
    }
    if (order > 0) {
        search->best = file;
        search->best_has_pdb = has_pdb;
        search->rival = NULL;
    } else if (order == 0 && !same_build(search->best, file)) {
        search->rival = file;
    }
}

/* The path comes from a trace, so whatever is not there, or is something else, is passed over. */
static const struct metadata *open_if_named(struct locator *locator, const char *path,
                                            const char *name)
{
    uint32_t number = interner_add_string(&locator->opened_paths, path);
    if (number > locator->opened.count) {
        vec_resize(&locator->opened, number);
        npgo_error_free(references_open(locator->references, path, vec_last(&locator->opened)));
    }
    const struct metadata *file = locator->opened.items[number - 1];
    return file && strcasecmp(file->name, name) == 0 ? file : NULL;
}

static const struct metadata *open_in(struct locator *locator, const char *folder, const char *name)
{
    AUTO_FREE char *path = str_format("%s/%s.dll", folder, name);
    return path_has_folder(name) ? NULL : open_if_named(locator, path, name);
}

/* A bare name would make the outcome depend on the working folder. */
static const struct metadata *open_traced(const struct search *search,
                                          const struct traced_load *load)
{
    const char *path = model_text(search->model, load->path);
    return search->locator->is_automatic && path_is_local(path)
               ? open_if_named(search->locator, path, search->build->name)
               : NULL;
}

static bool has_traced_version(const struct search *search, const struct metadata *file)
{
    struct assembly_row row = metadata_assembly(file, token_of(TABLE_ASSEMBLY, 1));
    AUTO_FREE char *version = str_format("Version=%u.%u.", row.major, row.minor);
    VEC_EACH (load, &search->build->loads)
        if (strstr(model_text(search->model, load->full_name), version))
            return true;
    return false;
}

/* The two runtimes' class libraries have the same names and versions, but other contents. */
static void search_installed(struct search *search)
{
    const struct traced_build *build = search->build;
    VEC_EACH (folder, locator_installed(search->locator)) {
        const struct metadata *file = installed_folder_is_monos(*folder) == build->is_mono
                                          ? open_in(search->locator, *folder, build->name)
                                          : NULL;
        if (file && (traced_build_has_pdb_of(search->model, build, file) ||
                     has_traced_version(search, file)))
            consider(search, file);
        if (search->best_has_pdb)
            return;
    }
}

static void search_automatically(struct search *search)
{
    VEC_EACH (bundle, &search->bundles)
        consider(search, open_in(search->locator, *bundle, search->build->name));
    VEC_EACH (load, &search->build->loads)
        consider(search, open_traced(search, load));
    if (!search->best_has_pdb)
        search_installed(search);
}

static bool may_be_several(const struct search *search)
{
    return (search->build->in_several_runs || search->build->twice_in_a_run) &&
           !model_assembly_has_pdb(model_assembly(search->model, search->build->id));
}

static bool is_the_only_build(const struct search *search)
{
    VEC_EACH (other, &search->builds)
        if (other != search->build && other->id && search->wanted[other->id] &&
            strcasecmp(other->name, search->build->name) == 0)
            return false;
    return !may_be_several(search);
}

/* The change time, unlike the modification time, cannot be set back by a copy. */
static bool is_unchanged_since(const char *path, int64_t milliseconds)
{
    struct host_status status;
    return host_stat(path, &status) == 0 &&
           status.changed / NANOSECONDS_PER_MILLISECOND <= milliseconds;
}

static bool lay_in_bundle(const char *traced_path, const char *bundle)
{
    AUTO_FREE char *traced_folder = path_folder(traced_path), *folder = path_folder(bundle);
    return !path_is_local(traced_path) ||
           (file_same(traced_folder, folder) && !file_is_regular(traced_path));
}

/* What this machine's files show of one load that has no PDB id: that it was the picked file; that
 * another build ran too; or, as BUILD_OFFERED, nothing. */
static enum build_match judge_load(const struct search *search, const struct traced_load *load)
{
    const char *path = model_text(search->model, load->path);
    AUTO_FREE char *folder = path_folder(search->best->path);
    if (search->bundles.count == 1 && file_same(folder, search->bundles.items[0]))
        return lay_in_bundle(path, folder) && is_unchanged_since(folder, load->first_trace)
                   ? BUILD_SAME
                   : BUILD_UNPROVEN;
    if (!path_is_local(path) || !is_unchanged_since(path, load->last_trace))
        return BUILD_OFFERED;
    const struct metadata *ran =
        file_same(path, search->best->path) ? search->best : open_traced(search, load);
    if (!ran)
        return BUILD_OFFERED;
    return same_build(ran, search->best) && is_unchanged_since(path, load->first_trace)
               ? BUILD_SAME
               : BUILD_UNPROVEN;
}

static enum build_match judge(const struct search *search, bool is_given)
{
    if (!search->best)
        return BUILD_MISSING;
    if (model_assembly_has_pdb(model_assembly(search->model, search->build->id)))
        return search->best_has_pdb ? BUILD_SAME : BUILD_OTHER;
    enum build_match least = BUILD_SAME;
    VEC_EACH (load, &search->build->loads) {
        enum build_match match = judge_load(search, load);
        least = MIN_OF(least, match);
    }
    return least == BUILD_OFFERED && (!is_given || search->rival || search->build->twice_in_a_run)
               ? BUILD_UNPROVEN
               : least;
}

static struct located_build located(const struct traced_build *build, const struct metadata *file,
                                    enum build_match match)
{
    bool may_differ = match == BUILD_UNPROVEN || match == BUILD_OFFERED;
    struct located_build result = {file, match,
                                   .in_several_runs = may_differ && build->in_several_runs,
                                   .twice_in_a_run = may_differ && build->twice_in_a_run};
    VEC_EACH (load, &build->loads)
        result.traced_path = result.traced_path ? result.traced_path : load->path;
    return result;
}

static npgo_error *find_named(struct search *search, const struct traced_build *build,
                              struct located_build *result)
{
    search->build = build;
    search->best = search->rival = NULL;
    search->best_has_pdb = false;
    search->considered.count = 0;
    struct candidates given = references_named(search->locator->references, build->name);
    for (size_t i = 0; i < given.count; i++)
        consider(search, given.items[i]);
    if (search->rival && is_the_only_build(search))
        return error_new("it does not tell which build of %s ran:\n%s and %s fit it equally. Give "
                         "only one of them as a --reference",
                         build->name, search->best->path, search->rival->path);
    if (!given.count && search->locator->is_automatic)
        search_automatically(search);
    *result = located(build, search->best, judge(search, given.count > 0));
    VEC_EACH (file, &search->considered)
        if (may_be_several(search) && !same_build(*file, search->best)) {
            vec_push(&search->locator->other_files, *file);
            result->has_other_files = true;
        }
    return NULL;
}

static void add_neighbourhood(struct locator *locator, const struct metadata *file)
{
    if (!file || !locator->is_automatic)
        return;
    AUTO_FREE char *folder = path_folder(file->path);
    VEC_EACH (known, &locator->neighbourhoods)
        if (strcmp(*known, folder) == 0)
            return;
    vec_push(&locator->neighbourhoods, TAKE(folder));
    vec_sort(&locator->neighbourhoods, compare_strings);
}

npgo_error *locator_find_builds(struct locator *locator, const struct model *model,
                                const bool *wanted, struct located_build *builds)
{
    AUTO(search_free) struct search search = {locator, model, wanted, traced_builds_gather(model)};
    VEC_EACH (trace, &model->traces)
        VEC_EACH (run, &(*trace)->runs)
            note_bundle(&search, run_facts(*run));
    /* The unnamed come last, since they are also looked for beside the others. */
    for (int unnamed = 0; unnamed <= 1; unnamed++)
        for (uint32_t id = 1; id < search.builds.count; id++) {
            const struct traced_build *build = &search.builds.items[id];
            if (!wanted[id] || model_assembly(model, id)->is_dynamic ||
                model_assembly_is_unnamed(model, id) != unnamed)
                continue;
            if (unnamed) {
                const struct metadata *file = locator_find_unnamed(locator, model, build);
                builds[id] = located(build, file, file ? BUILD_OFFERED : BUILD_MISSING);
            } else {
                TRY(find_named(&search, build, &builds[id]));
            }
            add_neighbourhood(locator, builds[id].file);
        }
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
