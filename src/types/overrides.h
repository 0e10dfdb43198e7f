/* Which method a virtual call runs, by the rules of ECMA-335 II.10.3 and II.12.2, for types without
 * variables. */
#pragma once

#include "types/members.h"

/* What a call of `method` runs on an object whose type is exactly `type`, or a static abstract call
 * on `type`. The result has the method's own generic arguments. For the generic interfaces of T[]
 * it is a method of SZArrayHelper, whose `this` is the array. NULL if there is no one such method.
 */
const struct method *method_implementation(const struct type *type, const struct method *method);
/* Whether the type leaves a class's virtual `method` as its base type has it, where `inherited`
 * runs. This looks at the one type, where method_implementation walks up through all. */
bool method_is_inherited(const struct type *type, const struct method *method,
                         const struct method *inherited);
/* With the owner's arguments filled in and the method's own variables left as they are. */
const struct signature *method_signature_on_owner(const struct method *method);

/* A MethodImpl row, in the terms of the type that has it. */
struct explicit_override {
    uint32_t token;
    const struct method *declared;
    const struct method *body; /* NULL if it cannot be resolved */
};

/* Steps `each`, which starts as zeros, through the type's own rows for methods of this name. */
bool explicit_override_next(const struct type *type, const char *name,
                            struct explicit_override *each);
