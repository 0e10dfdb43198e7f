#include "babeltrace/module/packing.h"

#include "base/text.h"
#include "trace/payload.h"

/* CoreCLR writes an event with many fields, a GUID or an array as bytes in this one field. */
#define PACKED_NAME "__data__"

enum { BITS_PER_BYTE = 8 };

uint64_t packing_integer(const bt_field *field)
{
    if (packing_is(field, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        return bt_field_integer_unsigned_get_value(field);
    if (packing_is(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return (uint64_t)bt_field_integer_signed_get_value(field);
    return packing_is(field, BT_FIELD_CLASS_TYPE_BOOL) && bt_field_bool_get_value(field);
}

static const char *member_name(const bt_field_class *object, uint64_t index)
{
    return bt_field_class_structure_member_get_name(
        bt_field_class_structure_borrow_member_by_index_const(object, index));
}

/* CTF needs a member for the length of each array, and tracers name it after the array. */
static bool is_length(const char *name)
{
    return *name == '_' && (text_ends_with(name, "_len") || text_ends_with(name, "_length"));
}

static bool is_packed(const bt_field_class *class)
{
    return bt_field_class_structure_borrow_member_by_name_const(class, PACKED_NAME);
}

static struct payload_field describe(const bt_field_class *class, struct arena *arena,
                                     unsigned depth);

static struct payload_field describe_object(const bt_field_class *class, struct arena *arena,
                                            unsigned depth)
{
    uint64_t count = bt_field_class_structure_get_member_count(class);
    struct payload_field *members = ARENA_ARRAY(arena, struct payload_field, count);
    struct payload_field object = {.kind = FIELD_OBJECT, .inner = members};
    for (uint64_t i = 0; i < count; i++) {
        if (is_length(member_name(class, i)))
            continue;
        members[object.count] =
            describe(bt_field_class_structure_member_borrow_field_class_const(
                         bt_field_class_structure_borrow_member_by_index_const(class, i)),
                     arena, depth + 1);
        members[object.count++].name = arena_string(arena, member_name(class, i));
    }
    return object;
}

static struct payload_field describe(const bt_field_class *class, struct arena *arena,
                                     unsigned depth)
{
    bt_field_class_type type = bt_field_class_get_type(class);
    struct payload_field field = {.kind = FIELD_OBJECT};
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
        bool is_byte = bt_field_class_integer_get_field_value_range(class) <= BITS_PER_BYTE;
        field.kind = is_byte ? FIELD_U8 : FIELD_U64;
    } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) {
        field.kind = FIELD_I64;
    } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_REAL)) {
        field.kind = FIELD_F64;
    } else if (type == BT_FIELD_CLASS_TYPE_STRING) {
        field.kind = FIELD_UTF8_STRING;
    } else if (depth < FIELD_MOST_DEPTH && type == BT_FIELD_CLASS_TYPE_STRUCTURE) {
        field = describe_object(class, arena, depth);
    } else if (depth < FIELD_MOST_DEPTH &&
               bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY)) {
        struct payload_field element = describe(
            bt_field_class_array_borrow_element_field_class_const(class), arena, depth + 1);
        field.kind = FIELD_ARRAY;
        field.inner = arena_copy(arena, &element, sizeof element);
    }
    return field;
}

struct payload_field packing_describe(const bt_field_class *class, struct arena *arena)
{
    return class && !is_packed(class) ? describe(class, arena, 0)
                                      : (struct payload_field){.kind = FIELD_OBJECT};
}

static void pack_field(const bt_field *field, const struct payload_field *layout,
                       struct buffer *out);

static void pack_array(const bt_field *array, const struct payload_field *layout,
                       struct buffer *out)
{
    uint64_t length =
        packing_is(array, BT_FIELD_CLASS_TYPE_ARRAY) ? bt_field_array_get_length(array) : 0;
    if (layout->kind == FIELD_ARRAY)
        buffer_u16(out, (uint16_t)(length = MIN_OF(length, UINT16_MAX)));
    for (uint64_t i = 0; i < length; i++)
        pack_field(bt_field_array_borrow_element_field_by_index_const(array, i), layout->inner,
                   out);
}

static void pack_bytes(const bt_field *array, struct buffer *out)
{
    static const struct payload_field BYTE = {.kind = FIELD_U8};
    pack_array(array, &(struct payload_field){.kind = FIELD_COUNTED_ARRAY, .inner = &BYTE}, out);
}

static void pack_object(const bt_field *object, const struct payload_field *layout,
                        struct buffer *out)
{
    if (!packing_is(object, BT_FIELD_CLASS_TYPE_STRUCTURE))
        return;
    const bt_field_class *class = bt_field_borrow_class_const(object);
    uint32_t next = 0;
    for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(class); i++) {
        const bt_field *member = bt_field_structure_borrow_member_field_by_index_const(object, i);
        const char *name = member_name(class, i);
        const struct payload_field *expected = next < layout->count ? &layout->inner[next] : NULL;
        if (is_length(name))
            continue;
        /* Our own output keeps what a layout does not cover under this name. */
        if (strcmp(name, RAW_BYTES_NAME) == 0 && !(expected && strcmp(expected->name, name) == 0))
            pack_bytes(member, out);
        else if (expected)
            pack_field(member, expected, out);
        next++;
    }
}

static double real_of(const bt_field *field)
{
    if (packing_is(field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL))
        return bt_field_real_single_precision_get_value(field);
    return packing_is(field, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL)
               ? bt_field_real_double_precision_get_value(field)
               : 0;
}

static void pack_field(const bt_field *field, const struct payload_field *layout,
                       struct buffer *out)
{
    const char *text =
        packing_is(field, BT_FIELD_CLASS_TYPE_STRING) ? bt_field_string_get_value(field) : "";
    if (layout->kind == FIELD_OBJECT) {
        pack_object(field, layout, out);
    } else if (layout->inner) {
        pack_array(field, layout, out);
    } else if (layout->kind == FIELD_UTF16_STRING) {
        text_to_utf16(out, text);
        buffer_u16(out, 0);
    } else if (layout->kind == FIELD_UTF8_STRING) {
        buffer_append(out, text, strlen(text) + 1);
    } else if (layout->kind == FIELD_GUID) {
        guid_parse(text, buffer_extend(out, GUID_SIZE));
    } else if (layout->kind == FIELD_F32) {
        buffer_append(out, &(float){(float)real_of(field)}, sizeof(float));
    } else if (layout->kind == FIELD_F64) {
        buffer_append(out, &(double){real_of(field)}, sizeof(double));
    } else {
        buffer_append(out, &(uint64_t){packing_integer(field)}, payload_scalar_size(layout->kind));
    }
}

void packing_pack(const bt_field *payload, const struct payload_field *layout, struct buffer *out)
{
    if (payload && is_packed(bt_field_borrow_class_const(payload)))
        pack_bytes(bt_field_structure_borrow_member_field_by_name_const(payload, PACKED_NAME), out);
    else
        pack_object(payload, layout, out);
}
