/* The side-car as an assembly of its own. The runtime searches it for other assemblies' generics
 * once one of its methods has run, and a startup hook is the one way to run it without changing the
 * app. */
#pragma once

#include "aot/app/folder.h"

#define HOOK_ASSEMBLY "netpgo.sidecar"
#define HOOK_TYPE "StartupHook"
#define HOOK_METHOD "Initialize"

/* Fills an empty buffer with the IL-only assembly. */
MUST_USE npgo_error *hook_build(struct buffer *out);
/* Whether the program's configuration lets hooks run. */
bool hook_is_allowed(const struct app *app, const char *program);
/* Writes the program's runtimeconfig.json, and its deps.json if it has one, with the hook added. */
MUST_USE npgo_error *hook_register(const struct folder *folder, const struct app *app,
                                   const char *program);
