#include "aot/app/frameworks.h"

#include "aot/app/app.h"
#include "aot/app/host_json.h"
#include "base/text.h"
#include "profile/convert/installed.h"

#define BASE_FRAMEWORK "Microsoft.NETCore.App"
#define VERSION_PREFIX "10."

bool frameworks_own_name(const char *name)
{
    static const char *const PREFIXES[] = {"System.", "Microsoft.AspNetCore.",
                                           "Microsoft.Extensions."};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (!strncmp(name, PREFIXES[i], strlen(PREFIXES[i])))
            return true;
    }
    return false;
}

bool frameworks_include(const struct metadata *file)
{
    enum { MAJOR_VERSION = 10 };
    return frameworks_own_name(file->name) && pe_is_ready_to_run(&file->pe) &&
           metadata_assembly(file, token_of(TABLE_ASSEMBLY, 1)).major == MAJOR_VERSION;
}

/* The newest in the first installation that has one. */
static npgo_error *add_installed(const char *name, const string_vec *installed, string_vec *folders)
{
    AUTO_FREE char *wanted = str_format("/shared/%s/" VERSION_PREFIX, name);
    const char *best = NULL;
    VEC_EACH (folder, installed) {
        const char *match = strstr(*folder, wanted);
        if (match && (!best || (!strncmp(best, *folder, match - *folder + strlen(wanted)) &&
                                strverscmp(*folder, best) > 0)))
            best = *folder;
    }
    if (!best)
        return error_new("%s 10 is not installed; install it, set DOTNET_ROOT, or name its folder "
                         "with --framework",
                         name);
    VEC_EACH (folder, folders) {
        if (!strcmp(*folder, best))
            return NULL;
    }
    vec_push(folders, str_copy(best));
    return NULL;
}

static npgo_error *add_wanted(const cJSON *framework, const string_vec *installed,
                              string_vec *folders)
{
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(framework, "name"));
    const char *version = cJSON_GetStringValue(cJSON_GetObjectItem(framework, "version"));
    if (!name || !version)
        return NULL;
    if (strncmp(version, VERSION_PREFIX, strlen(VERSION_PREFIX)) != 0)
        return error_new(
            "the app asks for %s %s, and the compiler targets only .NET 10; if it rolls "
            "forward to that, name the framework's folder with --framework",
            name, version);
    return add_installed(name, installed, folders);
}

static npgo_error *add_configured(const char *path, const string_vec *installed,
                                  string_vec *folders)
{
    AUTO_PTR(cJSON_Delete) cJSON *config = NULL;
    TRY(host_json_read(path, &config));
    const cJSON *options = cJSON_GetObjectItem(config, "runtimeOptions"), *framework;
    const cJSON *frameworks = cJSON_GetObjectItem(options, "frameworks");
    cJSON_ArrayForEach(framework, frameworks)
    {
        TRY(error_within(add_wanted(framework, installed, folders), "%s", path));
    }
    return error_within(add_wanted(cJSON_GetObjectItem(options, "framework"), installed, folders),
                        "%s", path);
}

npgo_error *frameworks_find(const char *app_folder, const string_vec *programs, string_vec *folders)
{
    AUTO_FREE char *core = str_format("%s/" CORE_LIBRARY ".dll", app_folder);
    if (file_is_regular(core)) {
        vec_push(folders, str_copy(app_folder));
        return NULL;
    }
    AUTO(string_vec_free) string_vec installed = {0};
    installed_shared_folders(&installed);
    VEC_EACH (program, programs) {
        AUTO_FREE char *path = str_format("%s/%s" CONFIG_SUFFIX, app_folder, *program);
        TRY(add_configured(path, &installed, folders));
    }
    return add_installed(BASE_FRAMEWORK, &installed, folders);
}
