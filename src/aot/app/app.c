#include "aot/app/app.h"

#include "aot/app/frameworks.h"
#include "aot/app/host_json.h"
#include "aot/app/single_file.h"
#include "aot/r2r/base.h"
#include "base/output.h"
#include "base/scratch.h"
#include "base/text.h"

#include <strings.h>

static void find_programs(struct app *app, const char *named)
{
    VEC_EACH (file, &app->files) {
        if (!text_starts_with(file->name, app->prefix))
            continue;
        const char *name = file->name + strlen(app->prefix);
        if (strchr(name, '/') || !text_ends_with(name, CONFIG_SUFFIX))
            continue;
        int length = (int)(strlen(name) - strlen(CONFIG_SUFFIX));
        AUTO_FREE char *program = str_format("%.*s.dll", length, name);
        if (!named || !strcmp(named, program))
            vec_push(&app->entry_names, str_format("%.*s", length, name));
    }
}

/* Whether it is a .dll that lies this many folders below `prefix`. */
static bool is_library_in(const struct app_file *file, const char *prefix, unsigned depth)
{
    if (file->is_folder || !text_starts_with(file->name, prefix) ||
        !text_ends_with(file->name, ".dll"))
        return false;
    for (const char *at = file->name + strlen(prefix); *at; at++)
        depth -= *at == '/';
    return depth == 0;
}

static bool has_assemblies(const struct app *app)
{
    VEC_EACH (file, &app->files) {
        if (is_library_in(file, app->prefix, 0))
            return true;
    }
    return false;
}

static uint64_t version_of(const struct metadata *file)
{
    struct assembly_row row = metadata_assembly(file, token_of(TABLE_ASSEMBLY, 1));
    return (uint64_t)row.major << 48 | (uint64_t)row.minor << 32 | (uint64_t)row.build << 16 |
           row.revision;
}

static bool is_il_only(const struct app *app, const struct pe *pe)
{
    return (pe->cli.flags & CLI_IL_ONLY) && !pe_is_ready_to_run(pe) &&
           !platforms_clash(platform_of_assembly(pe), app->platform) &&
           container_first_free_rva(pe);
}

char *app_path_of(const struct app *app, const struct app_file *file)
{
    return file->is_bundled ? str_format("%s/%s", app->home, path_name(file->name))
                            : str_format("%s/%s", app->source, file->name);
}

/* It stays the framework's, on which no other image relies, but can gain methods of its own. */
static void adopt_carried(struct app *app, struct app_file *file, const struct metadata *metadata)
{
    file->is_framework = file->takes_code = base_can_take_more(app->target, &metadata->pe);
    if (file->takes_code)
        file->assembly = assembly_named(app->types, metadata->name);
}

static void adopt(struct app *app, struct app_file *file)
{
    AUTO_FREE char *path = app_path_of(app, file);
    const struct metadata *metadata;
    AUTO_PTR(npgo_error_free)
    npgo_error *not_managed = references_open(app->references, path, &metadata);
    if (not_managed)
        return;
    AUTO_FREE char *expected = str_format("%s.dll", metadata->name);
    const struct metadata *shared = references_load(app->references, metadata->name);
    /* Of two, the host takes the later version. In a self-contained app the two are one file. */
    bool is_framework = shared && (file_same(shared->path, path)
                                       ? frameworks_include(metadata, app->target->dotnet_major)
                                       : version_of(shared) >= version_of(metadata));
    if (strcasecmp(expected, path_name(file->name)) != 0)
        return;
    if (is_framework && !app->host && file_same(shared->path, path))
        adopt_carried(app, file, shared);
    if (is_framework)
        return;
    file->assembly = assembly_bind(app->types, metadata);
    if (!file->assembly)
        return;
    file->takes_code =
        text_starts_with(file->name, app->prefix) &&
        (is_il_only(app, &metadata->pe) || base_can_take_more(app->target, &metadata->pe));
    vec_resize(&app->own, MAX_OF(app->own.count, file->assembly->id + 1));
    app->own.items[file->assembly->id] = file - app->files.items + 1;
}

static void adopt_all_in(struct app *app, const char *prefix, unsigned depth)
{
    VEC_EACH (file, &app->files) {
        if (is_library_in(file, prefix, depth))
            adopt(app, file);
    }
}

/* An assembly built for the app's system takes the place of the portable one. */
static void adopt_assemblies(struct app *app, const char *prefix)
{
    AUTO(string_vec_free) string_vec identifiers = {0};
    platform_fallbacks(app->platform, &identifiers);
    VEC_EACH (identifier, &identifiers) {
        AUTO_FREE char *specific = str_format("%sruntimes/%s/lib/", prefix, *identifier);
        adopt_all_in(app, specific, 1);
    }
    adopt_all_in(app, prefix, 0);
}

static npgo_error *find_home(struct app *app, const char *named)
{
    app->prefix = str_copy("");
    bool names_library = named && text_ends_with(named, ".dll");
    if (names_library || !named)
        find_programs(app, named);
    if (!names_library && !app->entry_names.count)
        TRY(single_file_unpack(app, named));
    if (app->single_file)
        find_programs(app, NULL);
    else
        app->home = str_copy(app->source);
    if (named && !app->entry_names.count)
        return error_new(
            "%s/%s is neither a single-file app nor a program's .dll with a " CONFIG_SUFFIX
            " beside it; name the app's folder",
            app->folder, named);
    return has_assemblies(app)
               ? NULL
               : error_new("%s holds no .dll and no single-file app; name the folder "
                           "that `dotnet publish` wrote",
                           app->folder);
}

npgo_error *app_open(struct app *app, const char *path, const struct app_request *request)
{
    bool names_program = file_is_regular(path);
    app->folder = names_program ? path_folder(path) : str_copy(path);
    app->is_snapshot = request->snapshot;
    app->source = str_copy(request->snapshot ? request->snapshot : app->folder);
    TRY(listing_read(app->source, &app->files));
    TRY(find_home(app, names_program ? path_name(path) : NULL));
    TRY(app_find_target(app, request));
    app->types = type_system_new(references_load, app->references);
    type_system_check_categories(app->types);
    adopt_assemblies(app, app->prefix);
    return NULL;
}

npgo_error *app_open_plugin(struct app *plugin, const struct app *host, const char *prefix)
{
    *plugin = (struct app){str_copy(host->folder),
                           str_copy(host->source),
                           .prefix = str_copy(prefix),
                           .home = str_copy(host->home),
                           .host = host,
                           .platform = host->platform,
                           .target = host->target,
                           .references = references_new()};
    VEC_EACH (file, &host->files)
        vec_push(&plugin->files, (struct app_file){str_copy(file->name), file->is_folder,
                                                   file->access, file->is_bundled});
    VEC_EACH (name, &host->entry_names)
        vec_push(&plugin->entry_names, str_copy(*name));
    TRY(references_add_all(plugin->references, (const char *const *)host->frameworks.items,
                           host->frameworks.count));
    plugin->types = type_system_new(references_load, plugin->references);
    type_system_check_categories(plugin->types);
    adopt_assemblies(plugin, prefix);
    adopt_assemblies(plugin, host->prefix);
    return NULL;
}

void app_close(struct app *app)
{
    if (app->types)
        type_system_free(app->types);
    if (app->references)
        references_free(app->references);
    listing_free(&app->files);
    string_vec_free(&app->entry_names);
    string_vec_free(&app->frameworks);
    vec_free(&app->own);
    vec_free(&app->referrers);
    free(app->folder);
    free(app->source);
    free(app->prefix);
    if (app->single_file)
        scratch_remove(&app->home);
    free(app->home);
    free(app->single_file);
}

npgo_error *app_spare(const struct app *app, const char *output)
{
    VEC_EACH (file, &app->files) {
        AUTO_FREE char *input = str_format("%s/%s", app->folder, file->name);
        TRY(output_spares(output, input));
    }
    return references_spare(app->references, output);
}

bool app_leaves_on(const struct app *app, const char *program, const char *property)
{
    AUTO_FREE char *path = str_format("%s/%s" CONFIG_SUFFIX, app->home, program);
    AUTO_PTR(cJSON_Delete) cJSON *config = NULL;
    AUTO_PTR(npgo_error_free) npgo_error *error = host_json_read(path, &config);
    const cJSON *properties =
        host_json_get(host_json_get(config, "runtimeOptions"), "configProperties");
    const cJSON *setting = host_json_get(properties, property);
    const char *text = cJSON_GetStringValue(setting);
    return !error && !cJSON_IsFalse(setting) && !(text && !strcasecmp(text, "false"));
}

/* The runtime reads a variable before the property, and as a hexadecimal number. */
bool app_has_tiers(const struct app *app, const char *program)
{
    const char *setting = getenv("DOTNET_TieredCompilation");
    setting = setting ? setting : getenv("COMPlus_TieredCompilation");
    char *end = NULL;
    bool is_on = setting && strtoul(setting, &end, 16);
    if (setting && end != setting)
        return is_on;
    return !program || app_leaves_on(app, program, "System.Runtime.TieredCompilation");
}

const struct app_file *app_file_of(const struct app *app, const struct assembly *assembly)
{
    uint32_t position = assembly->id < app->own.count ? app->own.items[assembly->id] : 0;
    return position ? &app->files.items[position - 1] : NULL;
}

uint32_t app_reference_in(const struct metadata *file, const char *name)
{
    struct token_range references = metadata_all(file, TABLE_ASSEMBLY_REF);
    for (uint32_t token = references.first; token < references.end; token++) {
        if (!strcasecmp(metadata_name_of(file, token), name))
            return token;
    }
    return 0;
}

/* The host loads a program by its path, and so under its own identity. */
uint32_t app_find_reference(const void *context, const struct assembly *assembly,
                            const struct metadata **file)
{
    const struct app *app = context;
    const char *name = assembly_name(assembly);
    VEC_EACH (entry, &app->entry_names) {
        if (!strcasecmp(*entry, name))
            return 0;
    }
    VEC_EACH (referrer, &app->referrers) {
        uint32_t token = app_reference_in(*referrer, name);
        if (token) {
            *file = *referrer;
            return token;
        }
    }
    return 0;
}
