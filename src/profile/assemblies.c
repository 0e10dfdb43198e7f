/* The assemblies that a profile is opened against. */
#include "base/text.h"
#include "profile/convert/installed.h"
#include "profile/profile.h"
#include "types/references.h"

#define CORECLR_FOLDER "/shared/Microsoft.NETCore.App"
#define WEB_FOLDER "/shared/Microsoft.AspNetCore.App"

struct build {
    struct references *references;
    struct npgo_log log;
    const npgo_profile *subject; /* the one being read, whose configuration comes first */
    string_vec folders;          /* among the references */
    string_vec installed;        /* while the references lack a framework */
};

static void build_free(void *context)
{
    struct build *build = context;
    references_free(build->references);
    string_vec_free(&build->folders);
    string_vec_free(&build->installed);
    free(build);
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

/* .../PACK/VERSION/runtimes/RID/native, which holds CoreLib */
static const char *newest_mono_pack(const string_vec *folders)
{
    const char *newest = NULL, *newest_version = NULL;
    VEC_EACH (folder, folders) {
        const char *version = strstr(*folder, "/runtimes/");
        if (!version || !installed_folder_is_monos(*folder) || !text_ends_with(*folder, "native"))
            continue;
        while (version > *folder && version[-1] != '/')
            version--;
        if (!newest || text_compare_versions(version, newest_version) > 0) {
            newest = *folder;
            newest_version = version;
        }
    }
    return newest;
}

/* Nearly every signature mentions the framework, so without it all would look stale. */
static void add_installed_runtime(struct build *build)
{
    const string_vec *folders = &build->installed;
    const char *runtime = newest_folder(folders, CORECLR_FOLDER), *mono = newest_mono_pack(folders);
    bool is_monos = profile_is_for_mono(build->subject);
    if (is_monos && !mono)
        log_write(
            &build->log, NPGO_LOG_WARNING,
            "the profile is Mono's, and its class libraries were not found, so methods of the "
            "framework may look stale. Give the app's own as --reference, or restore the "
            "NuGet package " MONO_PACK "RID");
    bool takes_mono = mono && (is_monos || !runtime);
    log_write(&build->log, NPGO_LOG_INFO,
              "the references lack " CORE_LIBRARY ": using the runtime in %s",
              takes_mono ? mono : runtime);
    AUTO_FREE char *libraries = takes_mono ? str_format("%s/../lib/*/", mono) : NULL;
    const char *rest = takes_mono ? libraries : newest_folder(folders, WEB_FOLDER);
    npgo_error_free(references_add(build->references, takes_mono ? mono : runtime));
    npgo_error_free(rest ? references_add(build->references, rest) : NULL);
    string_vec_free(&build->installed);
}

/* An app's plug-ins lie in its subfolders. */
static void seek_plugin(struct build *build, const char *name)
{
    static const char *const DEPTHS[] = {"*/", "*/*/", "*/*/*/", "*/*/*/*/"};
    AUTO(string_vec_free) string_vec paths = {0};
    for (size_t i = 0; i < COUNT_OF(DEPTHS) && !paths.count && !strpbrk(name, "/\\*?"); i++) {
        AUTO_FREE char *pattern = str_format("%s%s.dll", DEPTHS[i], name);
        VEC_EACH (folder, &build->folders)
            path_expand_in(*folder, pattern, &paths);
    }
    VEC_EACH (path, &paths)
        npgo_error_free(references_add(build->references, *path));
}

static const struct metadata *load_assembly(void *context, const char *name)
{
    struct build *build = context;
    if (build->installed.count)
        add_installed_runtime(build);
    if (!references_named(build->references, name).count)
        seek_plugin(build, name);
    struct candidates found = references_named(build->references, name);
    for (size_t i = 1; i < found.count; i++)
        if (memcmp(&found.items[i]->mvid, &found.items[0]->mvid, sizeof(struct guid)) != 0)
            log_write(&build->log, NPGO_LOG_WARNING, "two builds of %s: using %s, and not %s", name,
                      found.items[0]->path, found.items[i]->path);
    return found.count ? found.items[0] : NULL;
}

/* Which of them serves is known only once a profile says whose it is. */
static npgo_error *find_installed_runtimes(struct build *build)
{
    installed_framework_folders(&build->installed);
    if (newest_folder(&build->installed, CORECLR_FOLDER) || newest_mono_pack(&build->installed))
        return NULL;
    return error_new("the references lack " CORE_LIBRARY ", and no .NET runtime is installed. Give "
                     "the framework's folder as a --reference too");
}

void profile_files_serve(npgo_profile *owner, const npgo_profile *subject)
{
    if (owner->release == build_free)
        ((struct build *)owner->release_context)->subject = subject;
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
    build->subject = made;
    for (size_t i = 0; i < assemblies->count; i++) {
        if (file_is_folder(assemblies->references[i]))
            vec_push(&build->folders, str_copy(assemblies->references[i]));
    }
    TRY(references_add_all(build->references, assemblies->references, assemblies->count));
    if (!references_named(build->references, CORE_LIBRARY).count)
        TRY(find_installed_runtimes(build));
    if (assemblies->output)
        TRY(references_spare(build->references, assemblies->output));
    *profile = TAKE(made);
    return NULL;
}
