/* Reading an object through its type, and the header word that lies before it. */
#pragma once

#include "runtime/support.h"

/* The rest of the header is the object's lock. */
enum { HEADER_FINALIZER_SUPPRESSED = 1 };

static inline _Atomic uint64_t *object_header(struct native_object *object)
{
    return (_Atomic uint64_t *)object - 1;
}

static inline bool has_components(const struct native_type *type)
{
    return type->flags & NATIVE_HAS_COMPONENTS;
}

static inline size_t component_size(const struct native_type *type)
{
    return has_components(type) ? type->flags & NATIVE_COMPONENT_SIZE : 0;
}

static inline bool is_array(const struct native_type *type)
{
    return has_components(type) && (type->flags & NATIVE_ARRAY);
}

/* The elements of an array or the characters of a string; otherwise 0. */
static inline size_t object_length(const struct native_object *object)
{
    return has_components(object->type) ? ((const struct native_array *)object)->length : 0;
}

/* With the header. */
static inline size_t object_size(const struct native_type *type, size_t length)
{
    return type->base_size + length * component_size(type);
}

/* The first element, character or field. */
static inline uint8_t *object_data(struct native_object *object)
{
    if (is_array(object->type))
        return (uint8_t *)object + object->type->base_size - NATIVE_HEADER_SIZE;
    if (has_components(object->type))
        return (uint8_t *)((struct native_string *)object)->characters;
    return (uint8_t *)(object + 1);
}
