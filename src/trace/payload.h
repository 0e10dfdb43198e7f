/* Decodes any event's payload by its field list, as a series of values. Code that knows one kind of
 * event reads its payload with a cursor instead, which is faster. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "trace/event.h"

enum value_kind {
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_REAL,
    VALUE_BOOLEAN,
    VALUE_TEXT,   /* strings and characters; GUIDs and dates in their usual spelling */
    VALUE_BYTES,  /* an array of bytes, or raw bytes */
    VALUE_OBJECT, /* its members follow, then VALUE_END */
    VALUE_ARRAY,  /* its elements follow, then VALUE_END */
    VALUE_END,
};

struct value {
    enum value_kind kind;
    const char *name;                  /* NULL for an array's element */
    const struct payload_field *field; /* NULL for raw bytes */
    union {
        int64_t as_signed;
        uint64_t as_unsigned; /* also a boolean, and the length of an array */
        double as_real;
        const char *as_text; /* valid UTF-8, until the visitor returns */
        struct bytes as_bytes;
    };
};

/* The name under which bytes that no field accounts for are given. */
#define RAW_BYTES_NAME "RawBytes"

typedef void value_visitor(void *context, const struct value *value);

/* Visits the top-level fields in order, for as long as they are certain. Nothing is lost: whatever
 * follows comes as one more value of raw bytes. */
void payload_visit(const struct event *event, value_visitor *visitor, void *context);

/* For payload_fit.c. `used` is how many bytes the fields account for. */
bool payload_fits_as_declared(const struct event *event, size_t *used);
bool payload_skip_field(const struct event *event, const struct payload_field *field,
                        struct cursor *cursor);

/* The kind of the value that a visit gives for this field. */
enum value_kind payload_value_kind(const struct payload_field *field);
/* 0 if it varies. */
size_t payload_scalar_size(enum field_kind kind);

/* Appends a value that is no object or array, as a person would type it; bytes as hexadecimal. */
void value_spell(struct buffer *out, const struct value *value);
void guid_spell(struct buffer *out, const uint8_t guid[GUID_SIZE]);
/* The reverse. Digits that are missing count as zeros. */
void guid_parse(const char *text, uint8_t guid[GUID_SIZE]);

static inline struct cursor event_payload(const struct event *event)
{
    return cursor_over(event->payload, event->offset);
}
