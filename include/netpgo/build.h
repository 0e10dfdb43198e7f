/* What a build system does with an app's profiles before any compiler runs. */
#ifndef NETPGO_BUILD_H
#define NETPGO_BUILD_H

#include <netpgo/check.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero what you do not set. */
struct npgo_build_options {
    const char *const *profiles;
    size_t profile_count;
    /* The app's assemblies, and in `output` the one .mibc or .aotprofile to write. */
    struct npgo_assemblies assemblies;
    const char *target; /* a runtime identifier */
    unsigned dotnet_major;
    const struct npgo_log *log;
};

struct npgo_build_plan {
    uint64_t methods;
    bool has_target; /* npgo_aot_compile can compile for it */
};

/* Merges the profiles into the output. Warns if over a tenth of the methods that they have of some
 * assembly, the framework's aside, are gone from it. */
npgo_error *npgo_build_prepare(const struct npgo_build_options *options,
                               struct npgo_build_plan *plan);

#ifdef __cplusplus
}
#endif
#endif
