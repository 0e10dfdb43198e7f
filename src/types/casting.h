/* Which casts succeed, among types without variables. */
#pragma once

#include "base/vec.h"
#include "types/types.h"

typedef VEC(const struct type *) type_vec;

/* Appends, once each, the interfaces that `type` lists and those that they extend. With
 * `inherited`, those of its base types too. */
void type_collect_interfaces(const struct type *type, bool inherited, type_vec *interfaces);
/* Whether two instances of one generic interface or delegate differ only as its variance allows. */
bool type_is_variant_of(const struct type *from, const struct type *to);
/* Whether `type` is IList<T> or another of the generic interfaces that every T[] has. */
bool type_is_vector_interface(const struct type *type);
/* Whether an object whose type is exactly `from`, boxed if that is a value, can be cast to `to`. */
bool type_is_assignable(const struct type *from, const struct type *to);
