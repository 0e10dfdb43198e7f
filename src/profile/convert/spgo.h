/* Block counts from samples, for `create-mibc --spgo`. */
#pragma once

#include "model/activity.h"
#include "profile/profile.h"

/* An entry with a counter for each basic block of the method's IL, given the samples of one of its
 * bodies. It has no counters if the IL is not at hand. They lie in the arena. */
struct profile_entry spgo_counts(const struct method *method, const struct code_samples *rows,
                                 size_t row_count, struct arena *arena);
