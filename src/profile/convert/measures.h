/* What the runs measured about the methods of a profile: the order of first use, on-stack
 * replacement, instrumentation data, and weights from samples. Several runs add up as in a merge.
 */
#pragma once

#include "profile/convert/resolver.h"
#include "profile/profile.h"

/* `written` is by the model's method id, and NULL for those that were left out. Returns how
 * often it estimated a method's counts from samples. */
uint64_t measures_add(npgo_profile *profile, struct resolver *resolver,
                      const struct method_selection *selection, const struct method *const *written,
                      const struct npgo_create_options *options);

/* Says why there are no counts, if the runtime was counting. */
void measures_explain(const struct model *model, const struct method_selection *selection,
                      const char *name, const struct npgo_log *log);
