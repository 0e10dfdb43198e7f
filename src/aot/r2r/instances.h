/* An image's table of generic instantiations, which the runtime searches by a hash of their names.
 */
#pragma once

#include "types/members.h"

/* Of a canonical method. */
uint32_t instance_hash(const struct method *method);

/* Whether `assembly` is a ReadyToRun image with code for this canonical instantiation. The types in
 * an entry are not read, so about one answer in 50,000 is a false yes. */
bool image_has_instance(const struct assembly *assembly, const struct method *method);
