/* Which assemblies the runtime loads in order to load a type: those of its definition, arguments,
 * base types, interfaces and struct fields, and so on from each of them. CoreLib is left out. */
#pragma once

#include "base/vec.h"
#include "types/members.h"

typedef VEC(const struct assembly *) assembly_set;

bool assembly_set_has(const assembly_set *set, const struct assembly *assembly);
/* Adds them to the set, in an order that depends on the type alone. False if a type is missing, or
 * cannot be the base, interface or field that another takes it for. */
bool type_add_loads(const struct type *type, assembly_set *set);
/* The runtime loads no type that lacks a method of a defined interface which it lists. */
bool type_implements_all(const struct type *type, const struct type *interface);
