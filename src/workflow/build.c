#include "aot/app/frameworks.h"
#include "aot/target/target.h"
#include "profile/profile.h"

#include <inttypes.h>
#include <netpgo/build.h>

enum { MOST_STALE_PERCENT = 10, MOST_NAMED = 3 };

/* The framework's methods come and go with its patches, the platform and trimming. */
static bool is_stale(const struct npgo_assembly_check *assembly)
{
    return !frameworks_own_name(assembly->name) &&
           100 * (assembly->methods - assembly->resolved) > MOST_STALE_PERCENT * assembly->methods;
}

static npgo_error *warn_if_stale(const struct npgo_build_options *options)
{
    struct npgo_assemblies assemblies = {options->assemblies.references, options->assemblies.count};
    AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
    struct npgo_check check;
    TRY(npgo_profile_open(options->assemblies.output, &assemblies, NULL, &profile));
    TRY(npgo_profile_check(profile, &check));
    AUTO(buffer_free) struct buffer named = {0};
    size_t count = 0;
    for (size_t i = 0; i < check.assembly_count; i++) {
        const struct npgo_assembly_check *each = &check.assemblies[i];
        if (is_stale(each) && count++ < MOST_NAMED)
            buffer_format(&named, "%s%" PRIu64 " of %" PRIu64 " in %s", named.size ? ", " : "",
                          each->methods - each->resolved, each->methods, each->name);
    }
    if (count > MOST_NAMED)
        buffer_format(&named, ", and some in %zu more", count - MOST_NAMED);
    if (count)
        log_write(options->log, NPGO_LOG_WARNING,
                  "the profile is stale: this build lacks methods that it names (%s). Record it "
                  "again; 'netpgo check' lists them",
                  buffer_string(&named));
    return NULL;
}

npgo_error *npgo_build_prepare(const struct npgo_build_options *options,
                               struct npgo_build_plan *plan)
{
    /* Bound to the framework that is installed, names could follow another version's forwarders. */
    struct npgo_merge_options merging = {options->profiles, options->profile_count,
                                         .assemblies.output = options->assemblies.output,
                                         .log = options->log};
    AUTO_PTR(npgo_profile_free) npgo_profile *merged = NULL;
    TRY(npgo_profile_merge(&merging, &merged));
    struct npgo_profile_statistics written;
    TRY(npgo_profile_save(merged, options->assemblies.output,
                          &(struct npgo_save_options){.written = &written, .log = options->log}));
    struct platform platform = platform_of_identifier(options->target ? options->target : "");
    *plan = (struct npgo_build_plan){
        written.methods, target_find(platform_name(platform).text, options->dotnet_major) != NULL};

    AUTO_PTR(npgo_error_free)
    npgo_error *unchecked = options->assemblies.count ? warn_if_stale(options) : NULL;
    if (unchecked)
        log_write(options->log, NPGO_LOG_WARNING, "cannot tell whether the profile is stale: %s",
                  npgo_error_message(unchecked));
    return NULL;
}
