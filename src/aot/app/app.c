#include "aot/app/app.h"

#include "aot/app/frameworks.h"
#include "aot/r2r/container.h"
#include "aot/r2r/reader.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

enum { MOST_FOLDER_DEPTH = 40 };

DEFINE_AUTO_PTR(closedir, DIR)

/* Links are followed, so that the copy stands alone. */
static npgo_error *list_folder(struct app *app, const char *prefix, unsigned depth)
{
    AUTO_FREE char *folder = str_format("%s/%s", app->folder, prefix);
    if (depth > MOST_FOLDER_DEPTH)
        return error_new("%s: folders nest too deeply; a link may lead in a circle", folder);
    AUTO_PTR(closedir) DIR *listing = opendir(folder);
    if (!listing)
        return error_system(errno, "cannot read the folder %s", folder);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        struct stat status;
        if (fstatat(dirfd(listing), entry->d_name, &status, 0))
            return error_system(errno, "cannot read %s%s", folder, entry->d_name);
        if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
            continue;
        vec_push(&app->files,
                 (struct app_file){str_format("%s%s", prefix, entry->d_name), status.st_mode});
        AUTO_FREE char *inner = str_format("%s%s/", prefix, entry->d_name);
        if (S_ISDIR(status.st_mode))
            TRY(list_folder(app, inner, depth + 1));
    }
    return NULL;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct app_file *)a)->name, ((const struct app_file *)b)->name);
}

static void find_programs(struct app *app, const char *named)
{
    VEC_EACH (file, &app->files) {
        if (strchr(file->name, '/') || !text_ends_with(file->name, CONFIG_SUFFIX))
            continue;
        int length = (int)(strlen(file->name) - strlen(CONFIG_SUFFIX));
        AUTO_FREE char *program = str_format("%.*s.dll", length, file->name);
        if (!named || !strcmp(named, program))
            vec_push(&app->entry_names, str_format("%.*s", length, file->name));
    }
}

static bool has_assemblies(const struct app *app)
{
    VEC_EACH (file, &app->files) {
        if (!fnmatch("*.dll", file->name, FNM_PATHNAME))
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

static bool is_il_only(const struct pe *pe)
{
    enum { PE_MACHINE_X64 = 0x8664, CLI_PREFERS_32_BIT = 0x20000 };
    bool needs_32_bits = (pe->cli.flags & (CLI_32_BIT | CLI_PREFERS_32_BIT)) == CLI_32_BIT;
    return (pe->cli.flags & CLI_IL_ONLY) && !pe_is_ready_to_run(pe) && !needs_32_bits &&
           (pe->machine == PE_MACHINE_I386 || pe->machine == PE_MACHINE_X64) &&
           container_first_free_rva(pe);
}

static void adopt(struct app *app, struct app_file *file)
{
    AUTO_FREE char *path = str_format("%s/%s", app->folder, file->name);
    const struct metadata *metadata;
    AUTO_PTR(npgo_error_free)
    npgo_error *not_managed = references_open(app->references, path, &metadata);
    if (not_managed)
        return;
    AUTO_FREE char *expected = str_format("%s.dll", metadata->name);
    const struct metadata *shared = references_load(app->references, metadata->name);
    /* Of two, the host takes the later version. In a self-contained app the two are one file. */
    bool is_framework =
        shared && (file_same(shared->path, path) ? frameworks_include(metadata)
                                                 : version_of(shared) >= version_of(metadata));
    if (is_framework || strcasecmp(expected, path_name(file->name)) != 0)
        return;
    file->assembly = assembly_bind(app->types, metadata);
    if (!file->assembly)
        return;
    file->is_il_only = is_il_only(&metadata->pe);
    vec_resize(&app->own, MAX_OF(app->own.count, file->assembly->id + 1));
    app->own.items[file->assembly->id] = file - app->files.items + 1;
}

/* An assembly built for this system takes the place of the portable one. */
static void adopt_assemblies(struct app *app)
{
    static const char *const PLACES[] = {"runtimes/linux-x64/lib/*/*.dll",
                                         "runtimes/linux/lib/*/*.dll", "runtimes/unix/lib/*/*.dll",
                                         "*.dll"};
    for (size_t place = 0; place < COUNT_OF(PLACES); place++) {
        VEC_EACH (file, &app->files) {
            if (S_ISREG(file->mode) && !fnmatch(PLACES[place], file->name, FNM_PATHNAME))
                adopt(app, file);
        }
    }
}

static npgo_error *check_runtime(const struct app *app)
{
    enum { NET_10_FORMAT = 16, LINUX_X64_MACHINE = 0xFD1D };
    const struct metadata *core = assembly_metadata(assembly_core(app->types));
    if (!core)
        return error_new("no framework folder holds " CORE_LIBRARY
                         ".dll; name one with --framework");
    if (!pe_is_ready_to_run(&core->pe))
        return error_new("%s is IL-only, as trimming leaves it, so its target is unknown; publish "
                         "the app without PublishTrimmed",
                         core->path);
    if (reader_header(&core->pe).major != NET_10_FORMAT || core->pe.machine != LINUX_X64_MACHINE)
        return error_new("%s is not of .NET 10 for linux-x64, the only target of the compiler; "
                         "give the profile to crossgen2 instead",
                         core->path);
    return NULL;
}

npgo_error *app_open(struct app *app, const char *path, const char *const *frameworks,
                     size_t framework_count)
{
    bool names_program = file_is_regular(path);
    app->folder = names_program ? path_folder(path) : str_copy(path);
    TRY(list_folder(app, "", 0));
    vec_sort(&app->files, compare_files);
    find_programs(app, names_program ? path_name(path) : NULL);
    if (names_program && !app->entry_names.count)
        return error_new("%s is not a program's .dll with a " CONFIG_SUFFIX
                         " beside it; name the app's folder",
                         path);
    if (!has_assemblies(app))
        return error_new("%s holds no .dll; name the folder that `dotnet publish` wrote, without "
                         "PublishSingleFile",
                         app->folder);
    for (size_t i = 0; i < framework_count; i++)
        vec_push(&app->frameworks, str_copy(frameworks[i]));
    if (!framework_count)
        TRY(frameworks_find(app->folder, &app->entry_names, &app->frameworks));
    app->references = references_new();
    TRY(references_add_all(app->references, (const char *const *)app->frameworks.items,
                           app->frameworks.count));
    app->types = type_system_new(references_load, app->references);
    adopt_assemblies(app);
    return check_runtime(app);
}

void app_close(struct app *app)
{
    if (app->types)
        type_system_free(app->types);
    if (app->references)
        references_free(app->references);
    VEC_EACH (file, &app->files)
        free(file->name);
    vec_free(&app->files);
    string_vec_free(&app->entry_names);
    string_vec_free(&app->frameworks);
    vec_free(&app->own);
    vec_free(&app->referrers);
    free(app->folder);
}

const struct app_file *app_file_of(const struct app *app, const struct assembly *assembly)
{
    uint32_t position = assembly->id < app->own.count ? app->own.items[assembly->id] : 0;
    return position ? &app->files.items[position - 1] : NULL;
}

static uint32_t reference_in(const struct metadata *file, const char *name)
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
        uint32_t token = reference_in(*referrer, name);
        if (token) {
            *file = *referrer;
            return token;
        }
    }
    return 0;
}
