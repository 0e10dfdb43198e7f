/* An image's table of generic instantiations, which the runtime searches by a hash of their names.
 */
#pragma once

#include "types/members.h"

/* Of a canonical method. */
uint32_t instance_hash(const struct method *method);

/* The assembly whose ReadyToRun image has code for a canonical method, or NULL. `entry` is left
 * past its signature. The types in an entry are not read, so about one answer in 50,000 for an
 * instantiation is a false yes. */
const struct assembly *image_with_entry(const struct method *method, struct cursor *entry);
/* Whether that code runs where Vector<T> has the size that the runtime's checks call `size_set`. */
bool entry_suits_vectors(const struct pe *image, struct cursor entry, uint32_t size_set);
