#include "trace/providers.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

/* EventSource sets these on every event, for its own bookkeeping. */
static const uint64_t EVENT_SOURCE_SESSION_KEYWORDS = 0xF00000000000;

npgo_error *providers_parse_level(const char *text, uint32_t *level)
{
    static const char *const NAMES[] = {"logalways", "critical",      "error",
                                        "warning",   "informational", "verbose"};
    for (*level = 0; *level < COUNT_OF(NAMES); ++*level)
        if (strcasecmp(text, NAMES[*level]) == 0)
            return NULL;
    if (!*text || text[strspn(text, "0123456789")])
        return error_usage("'%s' is not a level. Use 0 to 5, or a name such as verbose", text);
    *level = (uint32_t)MIN_OF(strtoull(text, NULL, 10), LEVEL_VERBOSE);
    return NULL;
}

static npgo_error *parse_keywords(const char *text, uint64_t *keywords)
{
    char *end;
    errno = 0;
    *keywords = strcmp(text, "*") == 0 ? UINT64_MAX : strtoull(text, &end, 16);
    if (strcmp(text, "*") != 0 && (errno || *end || !isxdigit((unsigned char)*text)))
        return error_usage("'%s' is not a keyword mask. Use up to 16 hexadecimal digits", text);
    return NULL;
}

struct provider *providers_find(const provider_list *list, const char *name)
{
    VEC_EACH (provider, list)
        if (strcasecmp(provider->name, name) == 0)
            return provider;
    return NULL;
}

static npgo_error *add_provider(provider_list *list, struct provider parsed)
{
    struct provider *known = providers_find(list, parsed.name);
    if (!known) {
        vec_push(list, parsed);
        known = vec_last(list);
        known->name = str_copy(parsed.name);
        known->arguments = NULL;
    }
    if (known->arguments && parsed.arguments)
        return error_usage("it is named twice with arguments. Join them with ';'");
    if (parsed.arguments)
        known->arguments = str_copy(parsed.arguments);
    known->keywords |= parsed.keywords;
    known->level = known->level && parsed.level ? MAX_OF(known->level, parsed.level) : LEVEL_ALWAYS;
    known->level_given &= parsed.level_given;
    return NULL;
}

static char *next_part(char **rest)
{
    return *rest ? text_trim(strsep(rest, ":")) : "";
}

static npgo_error *parse_provider(char *rest, provider_list *list)
{
    struct provider parsed = {.name = next_part(&rest), .level = LEVEL_INFORMATIONAL};
    const char *keywords = next_part(&rest);
    const char *level = next_part(&rest);
    if (!*parsed.name)
        return error_usage("it has no name. Write Name:Keywords:Level");
    if (*keywords)
        TRY(parse_keywords(keywords, &parsed.keywords));
    if (*level)
        TRY(providers_parse_level(level, &parsed.level));
    parsed.level_given = *level;
    parsed.arguments = rest && *rest ? rest : NULL;
    return add_provider(list, parsed);
}

/* A comma inside a quoted argument belongs to the argument. */
static size_t provider_size(const char *text)
{
    size_t size = 0;
    for (bool quoted = false; text[size] && (quoted || text[size] != ','); size++)
        quoted ^= text[size] == '"';
    return size;
}

npgo_error *providers_parse(const char *text, provider_list *list)
{
    for (size_t size; *text; text += size + (text[size] == ',')) {
        size = provider_size(text);
        AUTO_FREE char *copy = str_format("%.*s", (int)size, text);
        char *trimmed = text_trim(copy);
        if (*trimmed)
            TRY(error_within(parse_provider(trimmed, list), "provider '%.*s'", (int)size, text));
    }
    return NULL;
}

void providers_free(provider_list *list)
{
    VEC_EACH (provider, list) {
        free(provider->name);
        free(provider->arguments);
    }
    vec_free(list);
}

/* The runtime labels its named method events informational, yet writes them only when verbose. */
static uint32_t level_in_effect(const struct event_type *type)
{
    bool named_method =
        type->known == EVENT_MethodLoadVerbose || type->known == EVENT_MethodUnloadVerbose;
    return named_method ? LEVEL_VERBOSE : type->level;
}

bool providers_need_for_samples(const provider_list *list, const struct event_type *type)
{
    bool places_code = type->known == EVENT_MethodLoadVerbose ||
                       type->known == EVENT_MethodUnloadVerbose ||
                       type->known == EVENT_R2RGetEntryPoint;
    return places_code && (providers_find(list, SAMPLE_PROFILER_PROVIDER) ||
                           providers_find(list, UNIVERSAL_EVENTS_PROVIDER));
}

bool providers_select(const provider_list *list, const struct event_type *type)
{
    const struct provider *provider = providers_find(list, type->provider);
    if (!provider)
        return false;
    if (type->known == EVENT_ThreadSample) /* the sampler runs whatever the keywords and level */
        return true;
    uint64_t keywords = type->keywords & ~EVENT_SOURCE_SESSION_KEYWORDS;
    bool any_level = !provider->level_given || provider->level == LEVEL_ALWAYS;
    return (!keywords || !provider->keywords || (type->keywords & provider->keywords)) &&
           (any_level || level_in_effect(type) <= provider->level);
}
