/* Turns the typed fields of a CTF event into the packed payload that every sink reads. */
#pragma once

#include "babeltrace/module/graph.h"
#include "base/buffer.h"

/* A field list for an event that we know no layout of. What CTF has beyond numbers, strings,
 * structures and arrays becomes an empty object. `class` may be NULL. */
struct payload_field packing_describe(const bt_field_class *class, struct arena *arena);
/* Fields go to those of the layout by position. `payload` may be NULL. */
void packing_pack(const bt_field *payload, const struct payload_field *layout, struct buffer *out);
/* 0 for NULL, and for anything but a whole number or a boolean. */
uint64_t packing_integer(const bt_field *field);

static inline bool packing_is(const bt_field *field, bt_field_class_type type)
{
    return field && bt_field_class_type_is(bt_field_get_class_type(field), type);
}
