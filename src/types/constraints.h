/* Whether the runtime takes an instantiation. One that IL names was checked by its compiler, but
 * one from a profile may be older than a constraint. */
#pragma once

#include "types/members.h"

/* For types without variables. Whatever involves __Canon passes, as it does in the runtime. */
bool type_meets_constraints(const struct type *type);
/* Its owner's and its own. */
bool method_meets_constraints(const struct method *method);
