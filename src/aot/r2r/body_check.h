/* The form in which the runtime compares a method's IL with what was compiled. Its tokens are
 * renumbered in order of appearance and spelled out, so it is equal across builds of an assembly as
 * long as the method means the same. */
#pragma once

#include "base/vec.h"
#include "types/members.h"

struct body_check {
    struct buffer blob;
    VEC(const struct type *) types; /* the definitions that the blob refers to by number */
};

/* Fills a zeroed check. It stays empty, and so matches nothing, if the IL is malformed.
 * `more_code`, which holds no tokens, is taken to follow the method's own. */
void body_check_make(struct body_check *check, const struct method *method, struct bytes more_code);
void body_check_free(struct body_check *check);
