/* Compiling an app that runs in between, as `optimize` does. */
#pragma once

#include "aot/app/folder.h"

#include <netpgo/aot.h>

struct aot_source {
    const char *app;            /* as npgo_aot_compile takes it */
    const char *runtime_folder; /* of the runtime that it was seen to run on; may be NULL */
    struct folder *snapshot; /* aot_reserve fills it, and aot_compile takes it over; may be NULL */
};

MUST_USE npgo_error *aot_check_output(const char *output, const struct npgo_aot_options *options);
/* Refuses all that aot_compile would refuse without a profile, and any of `other_outputs`, which
 * NULL closes, that is a file of the app. Then, for a copy, keeps the app's files as they are now.
 */
MUST_USE npgo_error *aot_reserve(struct aot_source source, const char *output,
                                 const struct npgo_aot_options *options,
                                 const char *const *other_outputs);
MUST_USE npgo_error *aot_compile(struct aot_source source, const char *output,
                                 const struct npgo_aot_options *options, npgo_aot **result);
