/* A profile names shared code, such as List<__Canon>.Add, but the runtime also loads each exact
 * type and method that such code runs as. These are guessed from the IL: by following the calls to
 * methods of the profile, with their callers' type arguments. */
#pragma once

#include "aot/ahead/schedule.h"
#include "profile/profile.h"

typedef VEC(const struct method *) method_vec;

/* The profile's canonical methods that have IL, and that the runtime still takes. */
void methods_by_first_use(const npgo_profile *profile, method_vec *methods);

/* Start with a zeroed one that has its schedule. */
struct uses {
    struct schedule *schedule;
    struct dense_map has_run, seen_methods, seen_types; /* by id */
};

void uses_begin(struct uses *uses, const method_vec *methods);
/* Adds the steps that one of those methods leads to. */
void uses_schedule(struct uses *uses, const struct method *method);
void uses_free(struct uses *uses);
