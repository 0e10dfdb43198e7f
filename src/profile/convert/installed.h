/* Where .NET's own assemblies lie on this machine, for a trace that was recorded on another. */
#pragma once

#include "base/vec.h"

/* Adds the folders of the installed runtimes and of the runtime packs in NuGet's cache. */
void installed_framework_folders(string_vec *folders);
/* Only the installed runtimes, which are what an app can run on. */
void installed_shared_folders(string_vec *folders);

#define MONO_PACK "Microsoft.NETCore.App.Runtime.Mono."
/* Whether one of those folders is in a runtime pack of Mono's. */
bool installed_folder_is_monos(const char *folder);
