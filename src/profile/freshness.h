/* Whether an entry's counts and histograms, which name IL offsets, are of the body at hand. */
#pragma once

#include "profile/profile.h"

/* Of a body's instructions, the names of the members and types in them, and its clauses. What moves
 * when the rest of the assembly is edited plays no part. 0 if the method has no readable IL. */
uint32_t body_hash(const struct metadata *file, uint32_t method_def);

/* `method` is the entry's, as the assemblies at hand define it. False if they do not. */
bool counts_are_outdated(const struct profile_entry *entry, const struct method *method);

/* Gives whether there were any. */
bool drop_outdated_counts(struct profile_entry *entry, const struct method *method);
