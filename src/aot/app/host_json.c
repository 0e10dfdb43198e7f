#include "aot/app/host_json.h"

#include "base/file.h"
#include "base/vec.h"

static size_t string_size(const char *text)
{
    size_t size = 1;
    while (text[size] && text[size] != '"')
        size += text[size] == '\\' && text[size + 1] ? 2 : 1;
    return size + (text[size] != '\0');
}

/* Zero where no comment starts, or where it never ends. */
static size_t comment_size(const char *text)
{
    if (!strncmp(text, "//", 2))
        return strcspn(text, "\n");
    const char *end = strncmp(text, "/*", 2) ? NULL : strstr(text + 2, "*/");
    return end ? end + 2 - text : 0;
}

/* Blanks the comments and lists the numbers. Not by cJSON_Minify, which misses the end of a string
 * that ends in a backslash, and then strips the spaces from the strings after it. */
static void scan(char *text, string_vec *numbers)
{
    for (size_t size; *text; text += size ? size : 1) {
        if (*text == '"') {
            size = string_size(text);
        } else if (strchr("-0123456789", *text)) {
            size = strspn(text, "+-.0123456789eE");
            vec_push(numbers, str_format("%.*s", (int)size, text));
        } else {
            size = comment_size(text);
            memset(text, ' ', size);
        }
    }
}

static void restore_numbers(cJSON *parent, const string_vec *numbers, size_t *used)
{
    for (cJSON *item = parent->child; item; item = item->next) {
        restore_numbers(item, numbers, used);
        if (cJSON_IsNumber(item) && *used < numbers->count) {
            item->type = cJSON_Raw;
            item->valuestring = str_copy(numbers->items[(*used)++]);
        }
    }
}

npgo_error *host_json_read(const char *path, cJSON **json)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    TRY(file_load(path, &file));
    AUTO(buffer_free) struct buffer copy = {0};
    buffer_append(&copy, file.bytes.data, file.bytes.size);
    AUTO_FREE char *text = buffer_take_string(&copy);
    AUTO(string_vec_free) string_vec numbers = {0};
    scan(text, &numbers);
    *json = cJSON_Parse(text);
    if (!cJSON_IsObject(*json))
        return error_new("%s is not a JSON object in UTF-8, which the host needs", path);
    restore_numbers(*json, &numbers, &(size_t){0});
    return NULL;
}

const char *host_json_target_name(const cJSON *dependencies)
{
    const cJSON *target = host_json_get(dependencies, "runtimeTarget");
    return cJSON_IsObject(target) ? host_json_text(target, "name") : cJSON_GetStringValue(target);
}
