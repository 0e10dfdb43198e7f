#include "trace/payload_json.h"

#include "base/json.h"
#include "trace/payload.h"

#include <math.h>

struct json_writer {
    struct buffer *out;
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
    payload_visit(event, write_value, &(struct json_writer){out});
    buffer_u8(out, '}');
}
