/* The assemblies that a profile is opened against. */
#include "base/text.h"
#include "profile/convert/installed.h"
#include "profile/profile.h"
#include "types/references.h"

struct build {
    struct references *references;
    struct npgo_log log;
};

static void build_free(void *context)
{
    struct build *build = context;
    references_free(build->references);
    free(build);
}

static const struct metadata *load_assembly(void *context, const char *name)
{
    struct build *build = context;
    struct candidates found = references_named(build->references, name);
    for (size_t i = 1; i < found.count; i++)
        if (memcmp(&found.items[i]->mvid, &found.items[0]->mvid, sizeof(struct guid)) != 0)
            log_write(&build->log, NPGO_LOG_WARNING, "two builds of %s: using %s, and not %s", name,
                      found.items[0]->path, found.items[i]->path);
    return found.count ? found.items[0] : NULL;
}

/* .../shared/FRAMEWORK/VERSION */
static const char *newest_folder(const string_vec *folders, const char *framework)
{
    const char *newest = NULL;
    VEC_EACH (folder, folders) {
        AUTO_FREE char *parent = path_folder(*folder);
        if (text_ends_with(parent, framework) &&
            (!newest || text_compare_versions(path_name(*folder), path_name(newest)) > 0))
            newest = *folder;
    }
    return newest;
}

/* Nearly every signature mentions the framework, so without it all would look stale. */
static npgo_error *add_installed_runtime(struct build *build)
{
    AUTO(string_vec_free) string_vec folders = {0};
    installed_framework_folders(&folders);
    const char *runtime = newest_folder(&folders, "/shared/Microsoft.NETCore.App");
    const char *web = newest_folder(&folders, "/shared/Microsoft.AspNetCore.App");
    if (!runtime)
        return error_new(
            "the references lack " CORE_LIBRARY
            ", and no .NET runtime is installed. Give the framework's folder as a --reference too");
    log_write(&build->log, NPGO_LOG_INFO,
              "the references lack " CORE_LIBRARY ": using the runtime in %s", runtime);
    TRY(references_add(build->references, runtime));
    return web ? references_add(build->references, web) : NULL;
}

npgo_error *profile_new_against(const struct npgo_assemblies *assemblies,
                                const struct npgo_log *log, npgo_profile **profile)
{
    if (!assemblies || !assemblies->count) {
        *profile = profile_new(NULL);
        return NULL;
    }
    struct build *build = NEW(struct build);
    build->references = references_new();
    build->log = log ? *log : (struct npgo_log){0};
    AUTO_PTR(npgo_profile_free)
    npgo_profile *made = profile_new(type_system_new(load_assembly, build));
    made->owns_types = made->has_assemblies = true;
    made->release = build_free;
    made->release_context = build;
    TRY(references_add_all(build->references, assemblies->references, assemblies->count));
    if (!references_named(build->references, CORE_LIBRARY).count)
        TRY(add_installed_runtime(build));
    if (assemblies->output)
        TRY(references_spare(build->references, assemblies->output));
    *profile = TAKE(made);
    return NULL;
}
