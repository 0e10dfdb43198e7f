/* Tells the user which files cost methods, why, and what would get them back. */
#pragma once

#include "profile/convert/resolver.h"

/* `cost` is by the model's assembly id: the methods left out on its account. */
void warn_of_files(const struct resolver *resolver, const struct method_selection *selection,
                   const uint64_t *cost, const struct npgo_log *log);
