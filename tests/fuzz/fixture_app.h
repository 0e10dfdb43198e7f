/* An empty profile over the fixture app's two assemblies and no others, so that names can resolve.
 */
#pragma once

#include "fuzz.h"

#include "metadata/metadata.h"
#include "profile/profile.h"

static inline npgo_profile *fixture_app_profile(void)
{
    static const char *const PATHS[] = {FIXTURES "/generics.dll", FIXTURES "/shapes.dll"};
    static struct metadata *files[COUNT_OF(PATHS)];
    npgo_profile *profile = profile_new(NULL);
    profile->has_assemblies = true;
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        if (!files[i] && !succeeded(metadata_open(PATHS[i], &files[i])))
            abort();
        assembly_bind(profile->types, files[i]);
    }
    return profile;
}
