/* Which installed shared frameworks an app runs on. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "metadata/metadata.h"

/* Adds their folders: the newest patch of .NET 10 of each that the programs ask for. A
 * self-contained app's is its own folder. */
MUST_USE npgo_error *frameworks_find(const char *app_folder, const string_vec *programs,
                                     string_vec *folders);
/* Whether the frameworks have assemblies with names like this one. */
bool frameworks_own_name(const char *name);
/* Whether an assembly of a self-contained app is part of the framework. */
bool frameworks_include(const struct metadata *file);
