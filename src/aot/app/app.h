/* An app as the host would see it: the files in its folder, the assemblies among them that it would
 * load by name, and the shared frameworks that it would run on. */
#pragma once

#include "base/hash.h"
#include "types/references.h"

#include <sys/types.h>

#define CONFIG_SUFFIX ".runtimeconfig.json"
/* Marks a folder as our output, which a later run may replace. */
#define OUTPUT_MARK ".netpgo-aot"

struct app_file {
    char *name; /* from the app's folder */
    mode_t mode;
    const struct assembly *assembly; /* if the file is the one that goes by its name */
    bool is_il_only;
};

struct app {
    char *folder;
    VEC(struct app_file) files; /* by name, so each folder comes before its contents */
    string_vec entry_names;     /* of the programs here, or the one that the caller named */
    string_vec frameworks;      /* folders */
    struct references *references;
    struct type_system *types;
    /* The assemblies that the run is known to use, the first first; the compiler fills this in. */
    VEC(const struct metadata *) referrers;
    u32_vec own; /* by assembly id: the index of its file, plus one */
};

/* `path` is a folder, or a program's .dll in one. Fails unless the app runs on .NET 10 for Linux on
 * x64. With no `frameworks`, finds those that it asks for. */
MUST_USE npgo_error *app_open(struct app *app, const char *path, const char *const *frameworks,
                              size_t framework_count);
void app_close(struct app *app);

/* NULL for an assembly of the framework, or one that is missing. */
const struct app_file *app_file_of(const struct app *app, const struct assembly *assembly);
/* A reference_finder over a `struct app`. */
uint32_t app_find_reference(const void *context, const struct assembly *assembly,
                            const struct metadata **file);
