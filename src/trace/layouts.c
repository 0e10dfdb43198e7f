#include "trace/layouts.h"

#include "base/vec.h"

#include <ctype.h>

enum role { ROLE_PLAIN, ROLE_CONTEXT };

static const struct built_in {
    const char *provider, *name, *layout;
    uint32_t id;
    enum role role;
} BUILT_IN[KNOWN_EVENT_COUNT] = {
#define EVENT(provider, id, name, role, layout)                                                    \
    [EVENT_##name] = {provider##_PROVIDER, #name, layout, id, ROLE_##role},
#include "formats/runtime_events.def"
};

/* The layouts are our own text, and a unit test parses them all, so nothing here can fail. */
struct layout_parser {
    const char *at;
    uint32_t pointer_size;
    struct arena *arena;
};

typedef VEC(struct payload_field) field_vec;

static bool accept_mark(struct layout_parser *parser, char mark)
{
    parser->at += strspn(parser->at, " ");
    if (*parser->at != mark)
        return false;
    parser->at += mark != '\0';
    return true;
}

static const char *parse_word(struct layout_parser *parser)
{
    const char *start = parser->at += strspn(parser->at, " ");
    while (isalnum((unsigned char)*parser->at))
        parser->at++;
    return arena_copy(parser->arena, start, (size_t)(parser->at - start));
}

static enum field_kind parse_scalar(struct layout_parser *parser)
{
    static const struct {
        const char *word;
        enum field_kind kind;
    } SCALARS[] = {
        {"u8", FIELD_U8},     {"u16", FIELD_U16},          {"u32", FIELD_U32},
        {"u64", FIELD_U64},   {"i32", FIELD_I32},          {"i64", FIELD_I64},
        {"f32", FIELD_F32},   {"f64", FIELD_F64},          {"bool", FIELD_BOOLEAN32},
        {"guid", FIELD_GUID}, {"str", FIELD_UTF16_STRING}, {"utf8", FIELD_UTF8_STRING},
    };
    const char *word = parse_word(parser);
    if (strcmp(word, "ptr") == 0)
        return parser->pointer_size == sizeof(uint32_t) ? FIELD_U32 : FIELD_U64;
    for (size_t i = 0; i < COUNT_OF(SCALARS); i++)
        if (strcmp(word, SCALARS[i].word) == 0)
            return SCALARS[i].kind;
    abort();
}

static struct payload_field parse_array(struct layout_parser *parser, struct payload_field element,
                                        const field_vec *earlier)
{
    struct payload_field array = {.kind = FIELD_ARRAY};
    array.inner = arena_copy(parser->arena, &element, sizeof element);
    const char *length = parse_word(parser);
    for (uint32_t i = 0; i < earlier->count; i++)
        if (strcmp(earlier->items[i].name, length) == 0)
            array = (struct payload_field){
                .kind = FIELD_COUNTED_ARRAY, .count = i, .inner = array.inner};
    if (!accept_mark(parser, ']') || (*length && array.kind != FIELD_COUNTED_ARRAY))
        abort();
    return array;
}

static struct payload_field parse_object(struct layout_parser *parser, char closing)
{
    AUTO_VEC field_vec members = {0};
    while (!accept_mark(parser, closing)) {
        struct payload_field member = accept_mark(parser, '{')
                                          ? parse_object(parser, '}')
                                          : (struct payload_field){.kind = parse_scalar(parser)};
        if (accept_mark(parser, '['))
            member = parse_array(parser, member, &members);
        member.name = parse_word(parser);
        vec_push(&members, member);
    }
    return (struct payload_field){
        .kind = FIELD_OBJECT,
        .count = (uint32_t)members.count,
        .inner = arena_copy(parser->arena, members.items, members.count * sizeof *members.items)};
}

enum known_event layouts_find(const char *provider, uint32_t id)
{
    for (enum known_event known = 1; known < KNOWN_EVENT_COUNT; known++)
        if (BUILT_IN[known].id == id && strcmp(BUILT_IN[known].provider, provider) == 0)
            return known;
    return EVENT_UNKNOWN;
}

void layouts_complete(struct event_type *type, uint32_t pointer_size, struct arena *arena)
{
    type->known = layouts_find(type->provider, type->id);
    type->is_context = BUILT_IN[type->known].role == ROLE_CONTEXT ||
                       strcmp(type->provider, RUNDOWN_PROVIDER) == 0 ||
                       strcmp(type->provider, UNIVERSAL_SYSTEM_PROVIDER) == 0;
    if (!type->known)
        return;
    if (!*type->name)
        type->name = BUILT_IN[type->known].name;
    if (!type->payload.count) {
        struct layout_parser parser = {BUILT_IN[type->known].layout, pointer_size, arena};
        type->payload = parse_object(&parser, '\0');
        type->built_in_layout = true;
    }
}

bool layouts_identify(const char *name, struct event_type *type)
{
    for (enum known_event known = 1; known < KNOWN_EVENT_COUNT; known++)
        if (strcmp(BUILT_IN[known].name, name) == 0) {
            type->provider = BUILT_IN[known].provider;
            type->id = BUILT_IN[known].id;
            type->name = BUILT_IN[known].name;
            return true;
        }
    return false;
}
