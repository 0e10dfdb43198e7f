/* Which shared frameworks an app runs on. */
#pragma once

#include "aot/app/platform.h"
#include "base/error.h"
#include "metadata/metadata.h"

struct framework_search {
    const char *app_folder;
    const string_vec *programs; /* whose runtimeconfig.json files say what is wanted; may be NULL */
    struct platform platform;
    const char *runtime_folder; /* of the CoreLib that the app was seen to run on; may be NULL */
};

/* Adds their folders, chosen as the host would: by the app's version and its rule for rolling
 * forward, the newest patch. They are sought among the installed runtimes, if those are of the
 * platform, and then in NuGet's cache. A self-contained app's is its own folder. */
MUST_USE npgo_error *frameworks_find(const struct framework_search *search, string_vec *folders);
/* The highest major version that a program asks for; 0 if none says. */
unsigned frameworks_least_major(const struct framework_search *search);
bool frameworks_are_carried(const char *app_folder);
/* Whether the frameworks have assemblies with names like this one. */
bool frameworks_own_name(const char *name);
/* Whether an assembly of a self-contained app is part of the framework. */
bool frameworks_include(const struct metadata *file, unsigned dotnet_major);
