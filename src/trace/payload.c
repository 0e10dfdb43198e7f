#include "trace/payload.h"

#include "base/text.h"
#include "trace/payload_fit.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

/* Fields that give an array's length come early in our own layouts. */
enum { MOST_LENGTH_FIELDS = 32 };
/* Empty objects take no bytes and located arrays can overlap, so bytes alone do not bound the work.
 */
enum { MOST_VALUES_PER_BYTE = 4, MOST_EMPTY_VALUES = 1024 };

/* A walk with no visitor only sees whether the fields fit. */
struct walk {
    value_visitor *visitor;
    void *context;
    struct bytes payload;
    struct buffer text;
    size_t values_left;
    size_t located_end; /* how far arrays that lie after the fields reach */
};

static inline void give(struct walk *walk, const struct payload_field *field, struct value value)
{
    value.field = field;
    value.name = field->name;
    if (walk->visitor)
        walk->visitor(walk->context, &value);
}

static const uint8_t SPELLED_ORDER[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};

void guid_parse(const char *text, uint8_t guid[GUID_SIZE])
{
    for (size_t i = 0; i < GUID_SIZE; i++) {
        text += *text == '-';
        char digits[3] = {0};
        memcpy(digits, text, strnlen(text, 2));
        text += strlen(digits);
        guid[SPELLED_ORDER[i]] = (uint8_t)strtoul(digits, NULL, 16);
    }
}

static void spell_byte(struct buffer *out, uint8_t byte)
{
    static const char HEX[] = "0123456789abcdef";
    buffer_u8(out, (uint8_t)HEX[byte >> 4]);
    buffer_u8(out, (uint8_t)HEX[byte & 0xF]);
}

void guid_spell(struct buffer *out, const uint8_t guid[GUID_SIZE])
{
    for (size_t i = 0; i < GUID_SIZE; i++) {
        buffer_append(out, "-", i >= 4 && i <= 10 && i % 2 == 0);
        spell_byte(out, guid[SPELLED_ORDER[i]]);
    }
}

static void spell_file_time(struct buffer *out, struct bytes bytes)
{
    const int64_t units_per_second = 10000000, seconds_from_1601_to_1970 = 11644473600;
    struct cursor cursor = cursor_over(bytes, 0);
    uint64_t units = cursor_u64(&cursor);
    time_t seconds = (time_t)(units / units_per_second) - seconds_from_1601_to_1970;
    struct tm date;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &date));
    buffer_format(out, "%s.%07" PRIu64 "Z", text, units % units_per_second);
}

static void give_text(struct walk *walk, const struct payload_field *field,
                      enum field_kind encoding, struct bytes bytes)
{
    if (!walk->visitor)
        return;
    walk->text.size = 0;
    if (encoding == FIELD_GUID)
        guid_spell(&walk->text, bytes.data);
    else if (encoding == FIELD_FILE_TIME)
        spell_file_time(&walk->text, bytes);
    else if (encoding == FIELD_UTF16_UNIT)
        text_from_utf16(&walk->text, bytes);
    else
        text_from_utf8(&walk->text, bytes);
    give(walk, field, (struct value){VALUE_TEXT, .as_text = buffer_string(&walk->text)});
}

size_t payload_scalar_size(enum field_kind kind)
{
    static const uint8_t SIZES[FIELD_COUNTED_ARRAY + 1] = {
        [FIELD_BOOLEAN32] = 4, [FIELD_UTF16_UNIT] = 2, [FIELD_I8] = 1,    [FIELD_U8] = 1,
        [FIELD_I16] = 2,       [FIELD_U16] = 2,        [FIELD_I32] = 4,   [FIELD_U32] = 4,
        [FIELD_I64] = 8,       [FIELD_U64] = 8,        [FIELD_F32] = 4,   [FIELD_F64] = 8,
        [FIELD_DECIMAL] = 16,  [FIELD_FILE_TIME] = 8,  [FIELD_GUID] = 16, [FIELD_UTF8_UNIT] = 1,
        [FIELD_BOOLEAN8] = 1};
    return SIZES[kind];
}

static inline uint64_t read_bits(struct cursor *cursor, size_t size)
{
    switch (size) {
    case sizeof(uint8_t):
        return cursor_u8(cursor);
    case sizeof(uint16_t):
        return cursor_u16(cursor);
    case sizeof(uint32_t):
        return cursor_u32(cursor);
    case sizeof(uint64_t):
        return cursor_u64(cursor);
    default:
        return cursor_varint(cursor);
    }
}

static inline struct value read_number(struct cursor *cursor, enum field_kind kind)
{
    if (kind == FIELD_F32 || kind == FIELD_F64)
        return (struct value){VALUE_REAL, .as_real = kind == FIELD_F32 ? cursor_f32(cursor)
                                                                       : cursor_f64(cursor)};
    size_t size = payload_scalar_size(kind);
    uint64_t bits = read_bits(cursor, size);
    if (kind == FIELD_BOOLEAN32 || kind == FIELD_BOOLEAN8)
        return (struct value){VALUE_BOOLEAN, .as_unsigned = bits != 0};
    if (kind == FIELD_VARINT)
        return (struct value){VALUE_SIGNED, .as_unsigned = (bits >> 1) ^ -(bits & 1)};
    if (kind == FIELD_I8 || kind == FIELD_I16 || kind == FIELD_I32 || kind == FIELD_I64) {
        uint64_t sign = (uint64_t)1 << (8 * size - 1);
        return (struct value){VALUE_SIGNED, .as_unsigned = (bits ^ sign) - sign};
    }
    return (struct value){VALUE_UNSIGNED, .as_unsigned = bits};
}

enum value_kind payload_value_kind(const struct payload_field *field)
{
    enum field_kind kind = field->kind;
    if (kind == FIELD_OBJECT)
        return VALUE_OBJECT;
    if (field->inner && field->inner->kind == FIELD_U8)
        return VALUE_BYTES;
    if (field->inner)
        kind = field->inner->kind;
    if (kind == FIELD_UTF8_UNIT || kind == FIELD_UTF16_UNIT)
        return VALUE_TEXT;
    if (field->inner)
        return VALUE_ARRAY;
    if (kind == FIELD_UTF16_STRING || kind == FIELD_UTF8_STRING || kind == FIELD_GUID ||
        kind == FIELD_FILE_TIME)
        return VALUE_TEXT;
    struct cursor nothing = cursor_over((struct bytes){0}, 0);
    return kind == FIELD_DECIMAL ? VALUE_BYTES : read_number(&nothing, kind).kind;
}

static uint64_t walk_field(struct walk *walk, struct cursor *cursor,
                           const struct payload_field *field, const uint64_t *earlier);

/* `resized` is as in struct payload_fit. */
static void walk_members(struct walk *walk, struct cursor *cursor,
                         const struct payload_field *object, bool may_end_early, uint64_t resized)
{
    uint64_t numbers[MOST_LENGTH_FIELDS];
    for (uint32_t i = 0; i < object->count && cursor_ok(cursor); i++, resized >>= 1) {
        const struct payload_field *member = &object->inner[i];
        if (may_end_early && !cursor_left(cursor) && member->kind != FIELD_COUNTED_ARRAY)
            return;
        if (resized & 1) {
            give(walk, member, read_number(cursor, payload_other_kind(member->kind)));
            continue;
        }
        uint64_t number = walk_field(walk, cursor, member, numbers);
        if (i < MOST_LENGTH_FIELDS)
            numbers[i] = number;
    }
}

static void walk_array(struct walk *walk, struct cursor *cursor, const struct payload_field *array,
                       uint64_t length)
{
    enum field_kind kind = array->inner->kind;
    if (kind == FIELD_U8) {
        give(walk, array, (struct value){VALUE_BYTES, .as_bytes = cursor_bytes(cursor, length)});
    } else if (kind == FIELD_UTF8_UNIT || kind == FIELD_UTF16_UNIT) {
        give_text(walk, array, kind, cursor_bytes(cursor, length * payload_scalar_size(kind)));
    } else {
        give(walk, array, (struct value){VALUE_ARRAY, .as_unsigned = length});
        for (; length && cursor_ok(cursor); length--)
            walk_field(walk, cursor, array->inner, NULL);
        give(walk, array, (struct value){VALUE_END});
    }
}

static uint64_t fixed_size(const struct payload_field *field)
{
    uint64_t size = payload_scalar_size(field->kind);
    if (field->kind == FIELD_FIXED_ARRAY)
        size = field->count * fixed_size(field->inner);
    for (uint32_t i = 0; field->kind == FIELD_OBJECT && i < field->count; i++)
        size += fixed_size(&field->inner[i]);
    return size;
}

/* The field holds only the place and size of its elements, which lie elsewhere in the payload. */
static void walk_located_array(struct walk *walk, struct cursor *cursor,
                               const struct payload_field *array)
{
    size_t position = cursor_u16(cursor), size = cursor_u16(cursor);
    if (array->kind == FIELD_RELATIVE_ARRAY)
        position += (size_t)(cursor->at - walk->payload.data);
    struct cursor elements = cursor_over(walk->payload, 0);
    cursor_seek(&elements, position);
    elements = cursor_split(&elements, size);
    uint64_t element_size = fixed_size(array->inner);
    walk_array(walk, &elements, array, element_size ? size / element_size : 0);
    if (!cursor_ok(&elements) || cursor_left(&elements))
        cursor_fail(cursor);
    walk->located_end = MAX_OF(walk->located_end, position + size);
}

static void walk_sequence(struct walk *walk, struct cursor *cursor,
                          const struct payload_field *field, const uint64_t *earlier)
{
    if (field->kind == FIELD_ARRAY)
        walk_array(walk, cursor, field, cursor_u16(cursor));
    else if (field->kind == FIELD_FIXED_ARRAY)
        walk_array(walk, cursor, field, field->count);
    else if (field->kind == FIELD_COUNTED_ARRAY)
        walk_array(walk, cursor, field, earlier[field->count]);
    else
        walk_located_array(walk, cursor, field);
}

/* Returns the field's value if it is a number, since a later array's length may be in it. */
static uint64_t walk_field(struct walk *walk, struct cursor *cursor,
                           const struct payload_field *field, const uint64_t *earlier)
{
    enum field_kind kind = field->kind;
    if (!walk->values_left) {
        cursor_fail(cursor);
        return 0;
    }
    walk->values_left--;
    if (kind == FIELD_OBJECT) {
        give(walk, field, (struct value){VALUE_OBJECT});
        walk_members(walk, cursor, field, false, 0);
        give(walk, field, (struct value){VALUE_END});
    } else if (field->inner) {
        walk_sequence(walk, cursor, field, earlier);
    } else if (kind == FIELD_UTF16_STRING) {
        give_text(walk, field, FIELD_UTF16_UNIT, cursor_utf16(cursor));
    } else if (kind == FIELD_UTF8_STRING) {
        const char *text = cursor_string(cursor);
        give_text(walk, field, kind, bytes_of(text));
    } else if (kind == FIELD_GUID || kind == FIELD_FILE_TIME || kind == FIELD_UTF16_UNIT ||
               kind == FIELD_UTF8_UNIT) {
        give_text(walk, field, kind, cursor_bytes(cursor, payload_scalar_size(kind)));
    } else if (kind == FIELD_DECIMAL) {
        struct bytes bytes = cursor_bytes(cursor, payload_scalar_size(kind));
        give(walk, field, (struct value){VALUE_BYTES, .as_bytes = bytes});
    } else {
        struct value number = read_number(cursor, kind);
        give(walk, field, number);
        return number.as_unsigned;
    }
    return 0;
}

static struct walk begin_walk(const struct event *event, value_visitor *visitor, void *context)
{
    return (struct walk){visitor, context, event->payload,
                         .values_left =
                             MOST_EMPTY_VALUES + MOST_VALUES_PER_BYTE * event->payload.size};
}

static bool walk_payload(struct walk walk, const struct event *event, struct payload_fit fit,
                         size_t *used)
{
    struct cursor cursor = event_payload(event);
    struct payload_field certain = {.count = fit.certain_fields, event->type->payload.inner};
    walk_members(&walk, &cursor, &certain, event->type->built_in_layout, fit.resized);
    *used = cursor_ok(&cursor) ? MAX_OF(cursor_position(&cursor), walk.located_end) : 0;
    buffer_free(&walk.text);
    return cursor_ok(&cursor);
}

bool payload_fits_as_declared(const struct event *event, size_t *used)
{
    struct payload_fit all = {event->type->payload.count};
    return walk_payload(begin_walk(event, NULL, NULL), event, all, used);
}

bool payload_skip_field(const struct event *event, const struct payload_field *field,
                        struct cursor *cursor)
{
    struct walk walk = begin_walk(event, NULL, NULL);
    walk_field(&walk, cursor, field, NULL);
    return cursor_ok(cursor);
}

void payload_visit(const struct event *event, value_visitor *visitor, void *context)
{
    size_t used;
    walk_payload(begin_walk(event, visitor, context), event, payload_fit(event), &used);
    if (used < event->payload.size) {
        struct bytes rest = {event->payload.data + used, event->payload.size - used};
        visitor(context, &(struct value){VALUE_BYTES, RAW_BYTES_NAME, .as_bytes = rest});
    }
}

/* The fewest digits that read back as the same number. */
static void spell_real(struct buffer *out, const struct value *value)
{
    bool is_single = value->field->kind == FIELD_F32;
    char text[40];
    for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value->as_real);
        if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == value->as_real)
            break;
    }
    buffer_text(out, text);
}

void value_spell(struct buffer *out, const struct value *value)
{
    if (value->kind == VALUE_SIGNED)
        buffer_decimal(out, value->as_signed, 0);
    else if (value->kind == VALUE_UNSIGNED)
        buffer_unsigned(out, value->as_unsigned);
    else if (value->kind == VALUE_REAL)
        spell_real(out, value);
    else if (value->kind == VALUE_BOOLEAN)
        buffer_text(out, value->as_unsigned ? "true" : "false");
    else if (value->kind == VALUE_TEXT)
        buffer_text(out, value->as_text);
    for (size_t i = 0; value->kind == VALUE_BYTES && i < value->as_bytes.size; i++)
        spell_byte(out, value->as_bytes.data[i]);
}
