/* Plug-ins in an app's subfolders. Each may bring its own builds of other assemblies, so each is
 * compiled as a part of its own, with its own type system.
 *
 * Subfolders also hold assemblies that are data, or are meant for another runtime, and an image
 * would break those. So a folder counts only on evidence: the profile ran an assembly in it that
 * the app itself lacks; or, for --all, an assembly in it has a deps.json. */
#include "aot/app/compilation.h"
#include "base/text.h"

static bool lies_in(const char *name, const char *folder)
{
    AUTO_FREE char *path = str_format("/%s", name), *part = str_format("/%s/", folder);
    return strstr(path, part);
}

static bool may_be_plugin(const struct app_file *file)
{
    static const char *const OTHER_FOLDERS[] = {"runtimes", "ref", "refs", "wwwroot"};
    if (file->is_folder || file->is_bundled || !strchr(file->name, '/') ||
        !text_ends_with(file->name, ".dll"))
        return false;
    for (size_t i = 0; i < COUNT_OF(OTHER_FOLDERS); i++) {
        if (lies_in(file->name, OTHER_FOLDERS[i]))
            return false;
    }
    return true;
}

/* .NET Framework's assemblies refer to no other core. */
static bool is_for_this_runtime(const struct app *app, const struct app_file *file)
{
    AUTO_FREE char *path = app_path_of(app, file);
    AUTO_PTR(metadata_close) struct metadata *metadata = NULL;
    npgo_error_free(metadata_open(path, &metadata));
    return metadata && (app_reference_in(metadata, "System.Runtime") ||
                        app_reference_in(metadata, "netstandard"));
}

static bool is_wanted(const npgo_aot *aot, const struct map *profiled, const struct app_file *file,
                      const struct assembly *assembly)
{
    AUTO_FREE char *manifest = str_format("%.*s" DEPENDENCIES_SUFFIX,
                                          (int)(strlen(file->name) - strlen(".dll")), file->name);
    return (map_get(profiled, assembly->id) && !assembly_metadata(assembly)) ||
           (aot->options.all && listing_find(&aot->app.files, manifest));
}

void plugins_find(npgo_aot *aot, string_vec *prefixes)
{
    AUTO(map_free) struct map profiled = {0};
    VEC_EACH (file, &aot->app.files) {
        if (!may_be_plugin(file))
            continue;
        for (size_t i = profiled.table ? SIZE_MAX : 0; i < aot->profile->entries.count; i++)
            *map_slot(&profiled, type_assembly(aot->profile->entries.items[i].method->owner)->id) =
                true;
        const char *name = path_name(file->name);
        AUTO_FREE char *stem = str_format("%.*s", (int)(strlen(name) - strlen(".dll")), name);
        const struct assembly *assembly = assembly_named(aot->app.types, stem);
        if (!is_wanted(aot, &profiled, file, assembly) || !is_for_this_runtime(&aot->app, file))
            continue;
        *map_slot(&aot->plugged_in, assembly->id) = true;
        AUTO_FREE char *prefix = str_format("%.*s", (int)(name - file->name), file->name);
        size_t known = 0;
        while (known < prefixes->count && strcmp(prefixes->items[known], prefix) != 0)
            known++;
        if (known == prefixes->count)
            vec_push(prefixes, TAKE(prefix));
    }
}

/* An assembly that the host has too may be the host's at run time. */
static struct unit *private_unit_of(const npgo_aot *plugin, const struct type *type)
{
    struct unit *unit = own_unit(plugin, type_assembly(type));
    if (unit && !unit->is_shared)
        return unit;
    const struct type_list *arguments = type_arguments(type);
    unit = NULL;
    for (uint32_t i = 0; !unit && i < arguments->count; i++)
        unit = private_unit_of(plugin, arguments->items[i]);
    return unit;
}

/* That image is certain to be loaded when the method is needed. */
struct unit *plugins_unit_for(const npgo_aot *plugin, const struct method *method)
{
    struct unit *unit = private_unit_of(plugin, method->owner);
    for (uint32_t i = 0; !unit && i < method->arguments->count; i++)
        unit = private_unit_of(plugin, method->arguments->items[i]);
    return unit;
}

/* Only the app's loader knows which of two equal files a plug-in gets, so both are stamped. */
struct fate parts_fate_of(const npgo_aot *aot, size_t index)
{
    struct fate fate = {0};
    VEC_EACH (part, &aot->parts) {
        const struct assembly *assembly = (*part)->app.files.items[index].assembly;
        struct unit *unit = assembly ? own_unit(*part, assembly) : NULL;
        fate.assembly = fate.assembly ? fate.assembly : assembly;
        fate.image = unit && unit->nodes.count ? unit : fate.image;
    }
    for (size_t i = 0; fate.assembly && !fate.stamp && i < aot->parts.count; i++) {
        const npgo_aot *part = aot->parts.items[i];
        const struct assembly *namesake =
            assembly_named(part->app.types, assembly_name(fate.assembly));
        const struct stamp *stamp = ties_kept(part->ties, app_file_of(&part->app, namesake));
        if (stamp && bytes_equal(assembly_metadata(namesake)->pe.file,
                                 assembly_metadata(fate.assembly)->pe.file))
            fate.stamp = stamp;
    }
    return fate;
}
