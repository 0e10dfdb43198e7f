#include "base/json.h"

#include "base/text.h"

#include <inttypes.h>

cJSON *json_u64(uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    return cJSON_CreateRaw(digits);
}

cJSON *json_i64(int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    return cJSON_CreateRaw(digits);
}

void json_add_u64(cJSON *object, const char *name, uint64_t value)
{
    cJSON_AddItemToObject(object, name, json_u64(value));
}

void json_add_i64(cJSON *object, const char *name, int64_t value)
{
    cJSON_AddItemToObject(object, name, json_i64(value));
}

void json_add_text(cJSON *object, const char *name, const char *text)
{
    cJSON_AddItemToObject(object, name,
                          text && *text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

/* A file's name may be any bytes, but JSON must be UTF-8. */
static void print_as_utf8(FILE *stream, const char *text)
{
    AUTO(buffer_free) struct buffer valid = {0};
    text_from_utf8(&valid, bytes_of(text));
    fputs(buffer_string(&valid), stream);
}

void json_print(FILE *stream, const cJSON *value)
{
    AUTO_FREE char *text = cJSON_Print(value);
    print_as_utf8(stream, text);
    fputc('\n', stream);
}

void json_print_record(FILE *stream, const cJSON *value)
{
    AUTO_FREE char *text = cJSON_PrintUnformatted(value);
    print_as_utf8(stream, text);
}

static bool needs_escapes(const char *text, size_t size)
{
    uint8_t any = 0;
    for (size_t i = 0; i < size; i++)
        any |= ((uint8_t)text[i] < ' ') | (text[i] == '"') | (text[i] == '\\');
    return any;
}

void json_append_string(struct buffer *out, const char *text)
{
    size_t size = strlen(text);
    if (!needs_escapes(text, size)) {
        buffer_u8(out, '"');
        buffer_append(out, text, size);
        buffer_u8(out, '"');
        return;
    }
    /* An escape takes up to six bytes, and cJSON asks for some to spare. */
    size_t room = 6 * size + 16;
    char *target = (char *)buffer_extend(out, room);
    cJSON string = {.type = cJSON_String, .valuestring = (char *)text};
    if (room > INT32_MAX || !cJSON_PrintPreallocated(&string, target, (int)room, false))
        strcpy(target, "null");
    out->size -= room - strlen(target);
}
