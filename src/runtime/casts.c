#include "runtime/casts.h"

bool cast_allows(const struct native_type *from, const struct native_type *to)
{
    for (const struct native_type *type = from; type; type = type->parent)
        if (type == to)
            return true;
    for (size_t i = 0; i < from->supertype_count; i++)
        if (from->supertypes[i] == to)
            return true;
    return false;
}
