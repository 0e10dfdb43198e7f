/* From a model to a profile: select the methods, find their assemblies, resolve them, and account
 * for every one that is left out. */
#pragma once

#include "model/model.h"

#include <netpgo/create.h>

/* `name` is the model's source, for messages. */
MUST_USE npgo_error *convert_to_profile(const struct model *model, const char *name,
                                        const struct npgo_create_options *options,
                                        npgo_profile **profile,
                                        struct npgo_create_summary *summary);
