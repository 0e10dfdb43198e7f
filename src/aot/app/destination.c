/* What an app is to run on: its platform, its frameworks, and so the compiler's target. */
#include "aot/app/app.h"
#include "aot/app/frameworks.h"
#include "aot/app/host_json.h"

static bool is_first_of_its_platform(const struct target *target)
{
    size_t first = 0;
    while (strcmp(target_at(first)->identifier, target->identifier) != 0)
        first++;
    return target_at(first) == target;
}

static npgo_error *check_platform(struct platform platform, __typeof__(error_new) *refuse)
{
    AUTO(buffer_free) struct buffer known = {0};
    const struct target *target;
    for (size_t i = 0; (target = target_at(i)); i++) {
        if (!strcmp(target->identifier, platform_name(platform).text))
            return NULL;
        if (is_first_of_its_platform(target))
            buffer_format(&known, "%s%s", known.size ? ", " : "", target->identifier);
    }
    return refuse("cannot compile for %s: ReadyToRun images are made only for %s. Give the profile "
                  "to crossgen2 instead",
                  platform_name(platform).text, buffer_string(&known));
}

npgo_error *app_check_target(struct platform platform, unsigned dotnet_major)
{
    struct platform_name name = platform_name(platform);
    if (target_find(name.text, dotnet_major))
        return NULL;
    AUTO(buffer_free) struct buffer known = {0};
    const struct target *target;
    for (size_t i = 0; (target = target_at(i)); i++) {
        if (!strcmp(target->identifier, name.text))
            buffer_format(&known, "%s%u", known.size ? " and " : "", target->dotnet_major);
    }
    return error_new(
        "the app runs on .NET %u, and for %s the compiler targets only .NET %s. Let it "
        "roll forward, name the framework that it will run on with --framework, or "
        "give the profile to crossgen2",
        dotnet_major, name.text, buffer_string(&known));
}

static struct platform platform_of_file(const char *folder, const char *assembly)
{
    AUTO_FREE char *path = str_format("%s/%s.dll", folder, assembly);
    AUTO_PTR(metadata_close) struct metadata *file = NULL;
    npgo_error_free(metadata_open(path, &file));
    return file ? platform_of_assembly(&file->pe) : (struct platform){0};
}

/* A portable app has a launcher too, for the machine that built it. So that counts only where no
 * deps.json can say. */
static npgo_error *study_program(struct app *app, const char *program, struct platform *launcher)
{
    AUTO_FREE char *path = str_format("%s/%s" DEPENDENCIES_SUFFIX, app->home, program);
    if (file_is_regular(path)) {
        AUTO_PTR(cJSON_Delete) cJSON *dependencies = NULL;
        TRY(host_json_read(path, &dependencies));
        const char *name = host_json_target_name(dependencies);
        const char *slash = name ? strchr(name, '/') : NULL;
        platform_complete(&app->platform, platform_of_identifier(slash ? slash + 1 : ""));
        return NULL;
    }
    AUTO_FREE char *plain =
        str_format("%s/%s", app->source, app->single_file ? app->single_file : program);
    AUTO_FREE char *windows = str_format("%s.exe", plain);
    platform_complete(launcher, platform_of_program(file_is_regular(plain) ? plain : windows));
    return NULL;
}

static npgo_error *take_requested(struct app *app, const char *identifier)
{
    struct platform requested = platform_of_identifier(identifier);
    if (!platform_is_whole(requested))
        return error_usage("--target takes a runtime identifier such as linux-x64, not '%s'",
                           identifier);
    TRY(check_platform(requested, error_usage));
    if (platforms_clash(app->platform, requested))
        return error_usage(
            "%s was built for %s, so --target %s cannot apply; publish it with -r %s", app->folder,
            platform_name(app->platform).text, identifier, identifier);
    platform_complete(&app->platform, requested);
    return NULL;
}

static npgo_error *find_platform(struct app *app, const struct app_request *request)
{
    struct platform launcher = {0};
    VEC_EACH (program, &app->entry_names)
        TRY(study_program(app, *program, &launcher));
    platform_complete(&app->platform, platform_of_file(app->home, CORE_LIBRARY));
    VEC_EACH (program, &app->entry_names)
        platform_complete(&app->platform, platform_of_file(app->home, *program));
    /* These launchers are no convenience: they start the runtime that comes with them. */
    if (app->single_file || frameworks_are_carried(app->home))
        platform_complete(&app->platform, launcher);
    app->is_portable = !platform_is_whole(app->platform);
    if (request->target)
        TRY(take_requested(app, request->target));
    for (size_t i = 0; i < request->framework_count; i++)
        platform_complete(&app->platform, platform_of_file(request->frameworks[i], CORE_LIBRARY));
    if (request->runtime_folder)
        platform_complete(&app->platform, platform_of_file(request->runtime_folder, CORE_LIBRARY));
    platform_complete(&app->platform, launcher);
    platform_complete(&app->platform, platform_of_host());
    return error_within(check_platform(app->platform, error_new), "%s", app->folder);
}

static npgo_error *choose_target(struct app *app, const struct metadata *core, unsigned least_major)
{
    if (!core)
        return error_new("no framework folder holds " CORE_LIBRARY
                         ".dll; name one with --framework");
    struct platform_name name = platform_name(app->platform);
    if (platforms_clash(platform_of_assembly(&core->pe), app->platform))
        return error_new(
            "%s is for %s, and the app for %s; name a framework of %s with --framework", core->path,
            platform_name(platform_of_assembly(&core->pe)).text, name.text, name.text);
    unsigned major = metadata_assembly(core, token_of(TABLE_ASSEMBLY, 1)).major;
    if (major < least_major)
        return error_new("%s is of .NET %u, and the app needs .NET %u; name that with --framework",
                         core->path, major, least_major);
    TRY(error_within(app_check_target(app->platform, major), "%s", app->folder));
    app->target = target_find(name.text, major);
    return NULL;
}

npgo_error *app_find_target(struct app *app, const struct app_request *request)
{
    TRY(find_platform(app, request));
    struct framework_search search = {app->home, &app->entry_names, app->platform};
    /* A profile from this machine may be meant for another. */
    if (request->runtime_folder &&
        !platforms_clash(platform_of_file(request->runtime_folder, CORE_LIBRARY), app->platform))
        search.runtime_folder = request->runtime_folder;
    for (size_t i = 0; i < request->framework_count; i++)
        vec_push(&app->frameworks, str_copy(request->frameworks[i]));
    if (!request->framework_count)
        TRY(frameworks_find(&search, &app->frameworks));
    app->references = references_new();
    TRY(references_add_all(app->references, (const char *const *)app->frameworks.items,
                           app->frameworks.count));
    return choose_target(app, references_load(app->references, CORE_LIBRARY),
                         frameworks_least_major(&search));
}
