/* Whether code may name another assembly's types and members. The JIT checks this; the runtime does
 * not when it binds precompiled code. Only what compilers emit counts as allowed, so a "no" may be
 * too strict, and within one assembly the answer is always "yes". */
#pragma once

#include "types/members.h"

/* Whether any assembly may. */
bool member_is_public(const struct type *owner, uint32_t flags);
/* `user` is the type that holds the code. Every part of `type` counts, but not its variables. */
bool type_is_accessible(const struct type *type, const struct type *user);
/* By its own flags, whatever its owner's are. */
bool member_is_accessible(const struct type *owner, uint32_t flags, const struct type *user);
