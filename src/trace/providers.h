/* dotnet-trace's provider syntax, Name[:Keywords[:Level[:Key=Value;...]]] with commas between:
 * what to ask of a runtime, and what to keep of a trace. */
#pragma once

#include "base/vec.h"
#include "trace/event.h"

struct provider {
    char *name;
    char *arguments; /* as typed; NULL if none */
    uint64_t keywords;
    uint32_t level;
    bool level_given; /* if not, `level` is dotnet-trace's default, informational */
};

typedef VEC(struct provider) provider_list;

/* Adds to the list. A provider named twice gets the keywords and level of both. */
MUST_USE npgo_error *providers_parse(const char *text, provider_list *list);
/* A number, or a name such as "verbose". */
MUST_USE npgo_error *providers_parse_level(const char *text, uint32_t *level);
/* Ignores letter case, as .NET does. */
struct provider *providers_find(const provider_list *list, const char *name);
void providers_free(provider_list *list);

/* Whether the list asks for samples, and this kind of event gives their frames names. */
bool providers_need_for_samples(const provider_list *list, const struct event_type *type);
/* Whether the list asks for this kind of event. Keywords or a level left out ask for all. */
bool providers_select(const provider_list *list, const struct event_type *type);
