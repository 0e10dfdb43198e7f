/* Which installed shared frameworks an app runs on. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/vec.h"

/* Adds their folders: the newest patch of .NET 10 of each that the programs ask for. A
 * self-contained app's is its own folder. */
MUST_USE npgo_error *frameworks_find(const char *app_folder, const string_vec *programs,
                                     string_vec *folders);
/* Whether an assembly of this name in a self-contained app is part of the framework. */
bool frameworks_own_name(const char *name);

/* A runtimeconfig.json or deps.json, which may have comments. The caller deletes it. */
MUST_USE npgo_error *host_json_read(const char *path, cJSON **json);
