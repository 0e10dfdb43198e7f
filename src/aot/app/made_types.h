/* The classes whose constructors ran in training, by each type that they can be cast to. Where a
 * profile has no histogram for a virtual call, these are the likely types of its object. */
#pragma once

#include "aot/lower/needs.h"
#include "base/hash.h"

/* A zeroed one is empty. */
struct made_types {
    struct map indexes; /* by a type's id: its place in `lists`, plus one */
    VEC(struct subtypes) lists;
};

void made_types_add(struct made_types *made, const struct type *type);
struct subtypes made_types_under(const struct made_types *made, const struct type *type);
void made_types_free(struct made_types *made);
