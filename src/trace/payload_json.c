#include "trace/payload_json.h"

#include "trace/payload.h"

#include <math.h>

struct json_builder {
    cJSON *open[FIELD_MOST_DEPTH + 2];
    size_t depth;
    struct buffer text;
};

static cJSON *json_of(struct json_builder *builder, const struct value *value)
{
    if (value->kind == VALUE_OBJECT)
        return cJSON_CreateObject();
    if (value->kind == VALUE_ARRAY)
        return cJSON_CreateArray();
    builder->text.size = 0;
    value_spell(&builder->text, value);
    bool is_text = value->kind == VALUE_TEXT || value->kind == VALUE_BYTES ||
                   (value->kind == VALUE_REAL && !isfinite(value->as_real));
    return (is_text ? cJSON_CreateString : cJSON_CreateRaw)(buffer_string(&builder->text));
}

static void add_value(void *context, const struct value *value)
{
    struct json_builder *builder = context;
    if (value->kind == VALUE_END) {
        builder->depth--;
        return;
    }
    cJSON *parent = builder->open[builder->depth], *item = parent;
    /* EventSource.Write wraps its fields in an object that has no name. */
    bool is_wrapper = value->kind == VALUE_OBJECT && value->name && !*value->name;
    if (!is_wrapper) {
        item = json_of(builder, value);
        if (value->name)
            cJSON_AddItemToObjectCS(parent, value->name, item);
        else
            cJSON_AddItemToArray(parent, item);
    }
    if (value->kind == VALUE_OBJECT || value->kind == VALUE_ARRAY)
        builder->open[++builder->depth] = item;
}

cJSON *payload_json(const struct event *event)
{
    struct json_builder builder = {{cJSON_CreateObject()}};
    payload_visit(event, add_value, &builder);
    buffer_free(&builder.text);
    return builder.open[0];
}
