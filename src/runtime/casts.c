/* Also the checks on what goes into an array of references. */
#include "runtime/casts.h"

#include "runtime/exceptions.h"
#include "runtime/gates.h"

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

static struct native_object *is_instance(const struct native_type *type,
                                         struct native_object *object)
{
    if ((type->flags & NATIVE_CATEGORY) == NATIVE_NULLABLE)
        type = type->element;
    return object && cast_allows(object->type, type) ? object : NULL;
}

static bool catches(const struct native_type *type, const struct native_object *exception)
{
    return cast_allows(exception->type, type);
}

static struct native_object *cast(const struct native_type *type, struct native_object *object)
{
    if (object && !cast_allows(object->type, type))
        exception_raise_cast(object->type, type);
    return object;
}

static struct native_object **element_at(struct native_array *array, uint64_t index)
{
    if (index >= array->length)
        exception_raise(NATIVE_OUT_OF_RANGE);
    return (struct native_object **)array->data + index;
}

/* An array may be one of a derived type. */
static void check_element(const struct native_array *array, const struct native_object *object)
{
    if (object && !cast_allows(object->type, array->type->element))
        exception_raise(NATIVE_ARRAY_MISMATCH);
}

static void store_element(struct native_array *array, uint64_t index, struct native_object *object)
{
    struct native_object **element = element_at(array, index);
    check_element(array, object);
    *element = object;
}

static void *element_address(struct native_array *array, uint64_t index,
                             const struct native_type *type)
{
    struct native_object **element = element_at(array, index);
    if (array->type->element != type)
        exception_raise(NATIVE_ARRAY_MISMATCH);
    return element;
}

LEAF(cast_allows, cast_allows);
LEAF(is_instance, is_instance);
LEAF(catches, catches);
GATE(cast, cast, 0);
GATE(check_element, check_element, 0);
GATE(store_element, store_element, 0);
GATE(element_address, element_address, 0);
