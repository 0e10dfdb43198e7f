/* An app as the host would see it: the files in its folder, the assemblies among them that it would
 * load by name, and the platform and shared frameworks that it would run on. */
#pragma once

#include "aot/app/listing.h"
#include "aot/app/platform.h"
#include "aot/target/target.h"
#include "base/hash.h"
#include "types/references.h"

#define CONFIG_SUFFIX ".runtimeconfig.json"
#define DEPENDENCIES_SUFFIX ".deps.json"
/* Marks a folder as our output, which a later run may replace. */
#define OUTPUT_MARK ".netpgo-aot"
/* In an app that was compiled in place: the way back. */
#define ORIGINALS_FOLDER ".netpgo-originals"

/* What the caller knows of an app beyond its path. Any part may be left out. */
struct app_request {
    const char *const *frameworks; /* folders, in place of those that it asks for */
    size_t framework_count;
    const char *target;         /* a runtime identifier */
    const char *runtime_folder; /* of the runtime that it was seen to run on */
    const char *snapshot;       /* a copy of its folder to read instead, which nobody else uses */
};

struct app {
    char *folder;
    char *source; /* where its files are read: the folder, or a snapshot */
    bool is_snapshot;
    app_files files;
    /* Its own assemblies and settings are the files whose names start with `prefix`, and are read
     * in `home`. For a plain app those are "" and `source`. */
    char *prefix, *home;
    char *single_file;      /* the name of the program that holds them, if one does */
    const struct app *host; /* of a plug-in, which has the same `files` and another `prefix` */
    string_vec entry_names; /* of the programs here, or the one that the caller named */

    struct platform platform;
    bool is_portable; /* nothing in it names that platform */
    const struct target *target;
    string_vec frameworks; /* folders */

    struct references *references;
    struct type_system *types;
    /* The assemblies that the run is known to use, the first first; the compiler fills this in. */
    VEC(const struct metadata *) referrers;
    u32_vec own; /* by assembly id: the index of its file, plus one */
};

/* `path` is a folder, or a program's .dll or single file in one. Fails unless the compiler has a
 * target for it. */
MUST_USE npgo_error *app_open(struct app *app, const char *path, const struct app_request *request);
/* The subfolder `prefix` of an app, as a load context sees it: its own assemblies, then the host's,
 * which are not to be compiled again. */
MUST_USE npgo_error *app_open_plugin(struct app *plugin, const struct app *host,
                                     const char *prefix);
void app_close(struct app *app);

/* Where to read the file. The caller frees it. */
char *app_path_of(const struct app *app, const struct app_file *file);
/* Refuses an output that is a file of the app or of its frameworks. */
MUST_USE npgo_error *app_spare(const struct app *app, const char *output);
/* False if the program's runtimeconfig.json sets this property to false, or cannot be read. */
bool app_leaves_on(const struct app *app, const char *program, const char *property);
/* By its runtimeconfig.json and our own environment. `program` may be NULL. */
bool app_has_tiers(const struct app *app, const char *program);
/* NULL for an assembly of the framework, or one that is missing. */
const struct app_file *app_file_of(const struct app *app, const struct assembly *assembly);
/* The AssemblyRef of this name, or 0. */
uint32_t app_reference_in(const struct metadata *file, const char *name);
/* A reference_finder over a `struct app`. */
uint32_t app_find_reference(const void *context, const struct assembly *assembly,
                            const struct metadata **file);

/* In destination.c. Settles the platform, the frameworks, the references and the target. */
MUST_USE npgo_error *app_find_target(struct app *app, const struct app_request *request);
/* Refuses a version of .NET that the compiler does not serve on this platform. */
MUST_USE npgo_error *app_check_target(struct platform platform, unsigned dotnet_major);
