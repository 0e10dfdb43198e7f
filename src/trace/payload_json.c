#include "trace/payload_json.h"

#include "base/json.h"
#include "trace/payload.h"

#include <math.h>

/* An array of objects repeats its members' names, which can be of any length. */
enum { SMALLEST_LIMIT = 1 << 17, MOST_GROWTH = 100, LARGEST_LIMIT = 1 << 28 };

struct json_writer {
    struct buffer *out;
    size_t limit;                       /* on the size of `out` */
    char closers[FIELD_MOST_DEPTH + 2]; /* 0 for an object whose members join its parent's */
    size_t depth;
};

static void write_name(struct buffer *out, const char *name)
{
    uint8_t last = out->data[out->size - 1];
    if (last != '{' && last != '[')
        buffer_u8(out, ',');
    if (name) {
        json_append_string(out, name);
        buffer_u8(out, ':');
    }
}

static void write_scalar(struct buffer *out, const struct value *value)
{
    if (value->kind == VALUE_TEXT) {
        json_append_string(out, value->as_text);
        return;
    }
    bool is_quoted =
        value->kind == VALUE_BYTES || (value->kind == VALUE_REAL && !isfinite(value->as_real));
    buffer_append(out, "\"", is_quoted);
    value_spell(out, value);
    buffer_append(out, "\"", is_quoted);
}

static void write_value(void *context, const struct value *value)
{
    struct json_writer *writer = context;
    if (writer->out->size > writer->limit)
        return;
    if (value->kind == VALUE_END) {
        const char *closer = &writer->closers[--writer->depth];
        buffer_append(writer->out, closer, *closer != 0);
        return;
    }
    /* EventSource.Write wraps its fields in an object that has no name. */
    if (value->kind == VALUE_OBJECT && value->name && !*value->name) {
        writer->closers[writer->depth++] = 0;
        return;
    }
    write_name(writer->out, value->name);
    if (value->kind != VALUE_OBJECT && value->kind != VALUE_ARRAY) {
        write_scalar(writer->out, value);
        return;
    }
    buffer_u8(writer->out, value->kind == VALUE_OBJECT ? '{' : '[');
    writer->closers[writer->depth++] = value->kind == VALUE_OBJECT ? '}' : ']';
}

void payload_append_json(struct buffer *out, const struct event *event)
{
    buffer_u8(out, '{');
    size_t start = out->size;
    size_t limit =
        start + MIN_OF(SMALLEST_LIMIT + MOST_GROWTH * event->payload.size, LARGEST_LIMIT);
    payload_visit(event, write_value, &(struct json_writer){out, limit});
    if (out->size > limit) {
        out->size = start;
        write_name(out, RAW_BYTES_NAME);
        write_scalar(out, &(struct value){VALUE_BYTES, .as_bytes = event->payload});
    }
    buffer_u8(out, '}');
}
