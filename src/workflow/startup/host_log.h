/* Which app a command starts, be it through a tool's shim, a script or `env`. The .NET host logs
 * that before it starts the runtime. So it is known while the runtime waits for us, and before the
 * app can change its own folder; a trace would say it too late. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* All paths are resolved. A zeroed one can be freed. */
struct hosted_app {
    char *host;           /* `dotnet`, a launcher, a shim or a single-file app */
    char *app;            /* its .dll; or the host, if that holds the .dll */
    char *runtime_folder; /* NULL if the host holds the runtime */
};

/* Adds the NAME=VALUE settings that make a host write its log to this file. */
void host_log_settings(const char *path, string_vec *settings);
MUST_USE npgo_error *host_log_read(const char *path, struct hosted_app *hosted);
void hosted_app_free(struct hosted_app *hosted);

/* Fills `copy`, and closes it with NULL: the command, made to start the app's copy in `folder`.
 * False if no word of it names the app or its host, as with a script. */
bool hosted_app_redirect(const struct hosted_app *hosted, const char *const *command,
                         const char *folder, string_vec *copy);
