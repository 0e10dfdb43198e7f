/* One method a line, sorted, so that lists compare well under version control. */
#include "base/json.h"
#include "base/text.h"
#include "profile/method_list.h"
#include "profile/mono.h"
#include "types/reflection.h"

bool method_is_open(const struct method *method)
{
    const struct type *owner = method->owner;
    bool owner_is_open =
        owner->kind == TYPE_NAMED &&
        (type_token(owner) ? type_arity(owner) != 0 : strchr(owner->name, '`') != NULL);
    return owner_is_open || method->declared->arity != method->arguments->count ||
           method_traits(method) & HAS_VARIABLES;
}

static cJSON *type_json(const struct type *type)
{
    AUTO(buffer_free) struct buffer name = {0};
    reflection_spell(&name, type);
    return cJSON_CreateString(buffer_string(&name));
}

static void add_types(cJSON *object, const char *key, const struct type_list *list)
{
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (uint32_t i = 0; i < list->count; i++)
        cJSON_AddItemToArray(array, type_json(list->items[i]));
}

static char *method_line(const struct method *method)
{
    AUTO_PTR(cJSON_Delete) cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToObject(object, "type", type_json(method->owner));
    cJSON_AddStringToObject(object, "name", method->name);
    if (method->arguments->count)
        add_types(object, "genericArguments", method->arguments);
    add_types(object, "parameterTypes", method_signature(method)->parameters);
    AUTO_FREE char *line = cJSON_PrintUnformatted(object);
    struct buffer valid = {0}; /* a damaged name may be any bytes */
    text_from_utf8(&valid, bytes_of(line));
    return buffer_take_string(&valid);
}

static void print_setting(FILE *stream, const char *key, const char *value)
{
    AUTO_PTR(cJSON_Delete) cJSON *text = cJSON_CreateString(value && *value ? value : NOT_STATED);
    fprintf(stream, "  \"%s\": ", key);
    json_print_record(stream, text);
    fputs(",\n", stream);
}

npgo_error *method_list_print(FILE *stream, const npgo_profile *profile, const struct npgo_log *log)
{
    TRY(mono_check_described(profile, log));
    AUTO(string_vec_free) string_vec lines = {0};
    size_t open = 0;
    VEC_EACH (entry, &profile->entries) {
        if (method_is_described(entry->method))
            continue;
        if (method_is_open(entry->method) || !method_signature(entry->method))
            open++;
        else
            vec_push(&lines, method_line(entry->method));
    }
    if (open)
        log_write(log, NPGO_LOG_WARNING,
                  "%zu generic methods have no type arguments, which a method list needs, and are "
                  "left out",
                  open);
    vec_sort(&lines, compare_strings);
    fputs("{\n", stream);
    print_setting(stream, "runtime", profile_get(profile, CONFIG_RUNTIME));
    print_setting(stream, "os", profile_get(profile, CONFIG_OS));
    print_setting(stream, "architecture", profile_get(profile, CONFIG_ARCH));
    fputs("  \"methods\": [", stream);
    for (size_t i = 0; i < lines.count; i++)
        if (!i || strcmp(lines.items[i - 1], lines.items[i]) != 0)
            fprintf(stream, "%s\n    %s", i ? "," : "", lines.items[i]);
    fputs("\n  ]\n}\n", stream);
    return NULL;
}
