#include "base/json.h"
#include "base/text.h"
#include "profile/method_list.h"
#include "types/reflection.h"
#include "types/spell.h"

#include <strings.h>

struct wanted {
    const struct type *owner;
    const char *name;
    const struct type_list *arguments;
    const cJSON *parameters; /* NULL if any will do */
    /* An item is NULL for a function pointer, which goes by its text. */
    VEC(const struct type *) parameter_types;
};

/* Blanks out comments and trailing commas, which dotnet-pgo allows. Lines keep their numbers. */
static void make_strict(char *text)
{
    char *comma = NULL;
    for (char *at = text; *at; at++) {
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            char *closing = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
            if (at[1] == '*' && !closing)
                return; /* and the parser names this line */
            char *end = closing ? closing + 2 : at + strcspn(at, "\n");
            for (; at < end; at++)
                *at = *at == '\n' ? '\n' : ' ';
            at--;
        } else if (!strchr(" \t\r\n", *at)) {
            if (comma && (*at == ']' || *at == '}'))
                *comma = ' ';
            comma = *at == ',' ? at : NULL;
            if (*at != '"')
                continue;
            while (at[1] && *++at != '"')
                at += at[0] == '\\' && at[1];
        }
    }
}

static npgo_error *parse_json(char *text, cJSON **document)
{
    make_strict(text);
    const char *end = text;
    *document = cJSON_ParseWithOpts(text, &end, true);
    return *document ? NULL : error_new("line %zu: not valid JSON", text_line_at(text, end));
}

/* `keys` is closed by NULL. */
static npgo_error *check_keys(const cJSON *object, const char *const *keys)
{
    if (!cJSON_IsObject(object))
        return error_new("expected an object with \"%s\"", keys[0]);
    for (const cJSON *member = object->child; member; member = member->next) {
        const char *const *key = keys;
        while (*key && strcasecmp(*key, member->string) != 0)
            key++;
        if (!*key)
            return error_new("unknown key \"%s\". The keys here are %s, %s, %s and %s",
                             member->string, keys[0], keys[1], keys[2], keys[3]);
        if (cJSON_GetObjectItem(object, *key) != member)
            return error_new("\"%s\" is given twice", *key);
    }
    return NULL;
}

static npgo_error *get_text(const cJSON *object, const char *key, const char **text)
{
    char *value = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    *text = value ? text_trim(value) : "";
    return **text ? NULL : error_new("\"%s\" must be a string that is not empty", key);
}

static npgo_error *get_names(const cJSON *object, const char *key, const cJSON **array)
{
    *array = cJSON_GetObjectItem(object, key);
    if (cJSON_IsNull(*array))
        *array = NULL;
    bool is_valid = !*array || cJSON_IsArray(*array);
    for (const cJSON *item = *array ? (*array)->child : NULL; item; item = item->next)
        is_valid &= cJSON_IsString(item);
    return is_valid ? NULL : error_new("\"%s\" must be an array of type names", key);
}

static npgo_error *resolve_name(struct type_system *types, const char *name,
                                const struct type **type)
{
    *type = reflection_parse(types, name);
    if (!*type)
        return error_new(
            "'%s' is not a type name with its assembly, such as 'System.Int32, " CORE_LIBRARY "'",
            name);
    const struct type *missing = type_missing_part(*type);
    if (!missing && (*type)->kind == TYPE_NAMED && type_arity(*type))
        missing = *type;
    if (!missing)
        return NULL;
    AUTO_FREE char *text = type_text(missing);
    const char *assembly = assembly_name(missing->assembly);
    if (!assembly_metadata(missing->assembly))
        return error_new("the assembly %s, for %s, was not found. Give it as a --reference",
                         assembly, text);
    if (type_token(missing))
        return error_new("%s takes %u type argument%s", text, type_arity(missing),
                         text_plural(type_arity(missing)));
    return error_new("%s has no type %s", assembly, text);
}

static npgo_error *read_wanted(struct type_system *types, const cJSON *entry, struct wanted *wanted)
{
    const char *owner;
    const cJSON *arguments, *item;
    const struct type *type;
    TRY(check_keys(entry,
                   (const char *[]){"type", "name", "parameterTypes", "genericArguments", NULL}));
    TRY(get_text(entry, "type", &owner));
    TRY(get_text(entry, "name", &wanted->name));
    TRY(get_names(entry, "genericArguments", &arguments));
    TRY(get_names(entry, "parameterTypes", &wanted->parameters));
    TRY(resolve_name(types, owner, &wanted->owner));
    AUTO_VEC VEC(const struct type *) items = {0};
    for (item = arguments ? arguments->child : NULL; item; item = item->next) {
        TRY(resolve_name(types, item->valuestring, &type));
        vec_push(&items, type);
    }
    wanted->arguments = type_list_of(types, items.items, items.count);
    for (item = wanted->parameters ? wanted->parameters->child : NULL; item; item = item->next) {
        type = NULL;
        if (!strstr(item->valuestring, "delegate*"))
            TRY(resolve_name(types, item->valuestring, &type));
        vec_push(&wanted->parameter_types, type);
    }
    return wanted->arguments ? NULL : error_new("the generic arguments are too many");
}

static bool parameters_fit(const struct wanted *wanted, const struct signature *signature)
{
    if (!signature || signature->parameters->count != wanted->parameter_types.count)
        return false;
    const cJSON *item = wanted->parameters->child;
    for (uint32_t i = 0; i < signature->parameters->count; i++, item = item->next) {
        const struct type *type = signature->parameters->items[i];
        AUTO(buffer_free) struct buffer text = {0};
        if (!wanted->parameter_types.items[i])
            reflection_spell(&text, type);
        if (type != wanted->parameter_types.items[i] &&
            strcmp(buffer_string(&text), item->valuestring) != 0)
            return false;
    }
    return true;
}

/* Overloads that differ only in what a list cannot state, such as the result, are all taken. */
static npgo_error *add_matches(npgo_profile *profile, const struct wanted *wanted)
{
    size_t namesakes = 0, matches = 0;
    AUTO_FREE char *owner = type_text(wanted->owner);
    for (const struct method *each = NULL;
         (each = method_next_named(wanted->owner, wanted->name, each)); namesakes++) {
        if (each->declared->arity != wanted->arguments->count)
            continue;
        const struct method *method = method_instance(each, wanted->owner, wanted->arguments);
        if (wanted->parameters && !parameters_fit(wanted, method_signature(method)))
            continue;
        if (matches++ && !wanted->parameters)
            return error_new("%s.%s is ambiguous. Choose an overload with \"parameterTypes\"",
                             owner, wanted->name);
        if (profile_find(profile, method))
            return error_new("%s.%s is listed twice", owner, wanted->name);
        profile_add(profile, method);
    }
    if (!namesakes)
        return error_new("%s has no method %s", owner, wanted->name);
    return matches
               ? NULL
               : error_new("no overload of %s.%s has these parameters and %u generic argument%s",
                           owner, wanted->name, wanted->arguments->count,
                           text_plural(wanted->arguments->count));
}

static npgo_error *read_entry(npgo_profile *profile, const cJSON *entry)
{
    struct wanted wanted = {0};
    npgo_error *error = read_wanted(profile->types, entry, &wanted);
    error = error ? error : add_matches(profile, &wanted);
    vec_free(&wanted.parameter_types);
    return error;
}

/* Mono's compiler passes over any other spelling of its name. */
static const char *usual_spelling(const char *runtime)
{
    return strcasecmp(runtime, RUNTIME_MONO) == 0      ? RUNTIME_MONO
           : strcasecmp(runtime, RUNTIME_CORECLR) == 0 ? RUNTIME_CORECLR
                                                       : runtime;
}

static bool is_stated(const char *setting)
{
    return strcasecmp(setting, NOT_STATED) != 0;
}

npgo_error *method_list_read(char *text, npgo_profile *profile)
{
    AUTO_PTR(cJSON_Delete) cJSON *document = NULL;
    const char *runtime, *os, *architecture;
    TRY(parse_json(text, &document));
    TRY(check_keys(document, (const char *[]){"methods", "runtime", "os", "architecture", NULL}));
    TRY(get_text(document, "runtime", &runtime));
    TRY(get_text(document, "os", &os));
    TRY(get_text(document, "architecture", &architecture));
    if (is_stated(runtime)) {
        profile_set(profile, CONFIG_FORMAT_VERSION, FORMAT_VERSION);
        profile_set(profile, CONFIG_OS, is_stated(os) ? os : "");
        profile_set(profile, CONFIG_ARCH, is_stated(architecture) ? architecture : "");
        profile_set(profile, CONFIG_RUNTIME, usual_spelling(runtime));
    }
    const cJSON *methods = cJSON_GetObjectItem(document, "methods");
    if (!cJSON_IsArray(methods) || !methods->child)
        return error_new("\"methods\" must be an array that is not empty");
    size_t number = 1;
    for (const cJSON *entry = methods->child; entry; entry = entry->next, number++)
        TRY(error_within(read_entry(profile, entry), "method %zu", number));
    return NULL;
}

npgo_error *npgo_profile_open_method_list(const char *path,
                                          const struct npgo_assemblies *assemblies,
                                          const struct npgo_log *log, npgo_profile **profile)
{
    AUTO_FREE char *text = NULL;
    AUTO_PTR(npgo_profile_free) npgo_profile *listed = NULL;
    TRY(text_read_file(path, &text));
    TRY(profile_new_against(assemblies, log, &listed));
    TRY(error_within(method_list_read(text, listed), "%s", path));
    *profile = TAKE(listed);
    return NULL;
}
