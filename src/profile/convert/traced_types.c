#include "profile/convert/traced_names.h"

#include "base/buffer.h"
#include "model/name_syntax.h"
#include "profile/mono.h"
#include "types/resolve.h"

struct type_builder {
    struct arena *arena;
    bool is_monos;
};

static const char *unescape(struct span level, struct arena *arena)
{
    AUTO(buffer_free) struct buffer name = {0};
    for (; level.at < level.end; level.at++) {
        level.at += level.at[0] == '\\' && span_size(level) > 1;
        buffer_u8(&name, (uint8_t)*level.at);
    }
    return name.size ? arena_copy(arena, name.data, name.size) : NULL;
}

static bool build_path(struct span name, struct arena *arena, struct traced_type *type)
{
    AUTO_VEC VEC(const char *) path = {0};
    while (span_size(name))
        if (!vec_push(&path, unescape(name_take_part(&name, '+'), arena)))
            return false;
    type->path = ARENA_COPY_VEC(arena, &path);
    type->depth = path.count;
    return path.count;
}

static bool build_flat_name(struct span name, struct arena *arena, struct traced_type *type)
{
    AUTO(buffer_free) struct buffer flat = {0};
    while (span_size(name)) {
        struct span level = name_take_part(&name, '/');
        buffer_append(&flat, ".", flat.size > 0);
        buffer_append(&flat, level.at, (size_t)(name_find(level, '`') - level.at));
    }
    type->flat_name = arena_string(arena, mono_keyword_meaning(buffer_string(&flat)));
    return flat.size;
}

static bool take_suffix(struct span *rest, struct traced_type *type)
{
    if (!span_accept(rest, "[")) {
        type->kind = *rest->at == '*' ? MODEL_TYPE_POINTER : MODEL_TYPE_BYREF;
        return span_accept(rest, "*") || span_accept(rest, "&");
    }
    type->kind = span_size(*rest) && *rest->at == ']' ? MODEL_TYPE_VECTOR : MODEL_TYPE_ARRAY;
    span_accept(rest, "*");
    for (type->rank = 1; span_accept(rest, ",");)
        type->rank++;
    return span_accept(rest, "]");
}

static const struct traced_type *build_type(struct type_builder builder, struct span text,
                                            unsigned depth)
{
    const char *end = text.end;
    struct span list, name = name_split_type(&text, builder.is_monos, &list);
    struct traced_type *type = ARENA_NEW(builder.arena, struct traced_type);
    bool is_unclosed = span_size(list) && list.end == end;
    if (++depth > TYPE_MOST_DEPTH || is_unclosed ||
        !(builder.is_monos ? build_flat_name : build_path)(name, builder.arena, type))
        return NULL;
    AUTO_VEC VEC(const struct traced_type *) arguments = {0};
    while (span_size(list)) {
        span_accept(&list, " ");
        if (!vec_push(&arguments, build_type(builder, name_take_part(&list, ','), depth)))
            return NULL;
    }
    type->arguments = ARENA_COPY_VEC(builder.arena, &arguments);
    type->argument_count = arguments.count;
    while (span_size(text)) {
        const struct traced_type **element = ARENA_NEW(builder.arena, const struct traced_type *);
        *element = type;
        type = ARENA_NEW(builder.arena, struct traced_type);
        *type = (struct traced_type){.arguments = element, .argument_count = 1};
        if (++depth > TYPE_MOST_DEPTH || !take_suffix(&text, type))
            return NULL;
    }
    return type;
}

const struct traced_type *traced_type_parse(const char *text, struct arena *arena)
{
    return build_type((struct type_builder){arena}, (struct span){text, text + strlen(text)}, 0);
}

const struct traced_type *traced_type_parse_monos(struct bytes text, struct arena *arena)
{
    const char *start = (const char *)text.data;
    return build_type((struct type_builder){arena, true}, (struct span){start, start + text.size},
                      0);
}

/* Compilers put dots in the names of types that they make, so any dot, or none, may be the one
 * that ends the namespace. */
static uint32_t find_name(struct type_home within, const char *dotted)
{
    uint32_t found = within.token || !strchr(dotted, '.')
                         ? scope_find_type(within.scope, within.token, "", dotted)
                         : 0;
    AUTO_FREE char *namespace = found ? NULL : str_copy(dotted);
    for (char *dot; !found && (dot = strrchr(namespace, '.'));) {
        *dot = 0;
        found =
            scope_find_type(within.scope, within.token, namespace, dotted + (dot - namespace) + 1);
    }
    return found ? found : scope_find_type(within.scope, within.token, "", dotted);
}

static struct type_home bound_home(const struct type *type)
{
    return type && type_token(type) ? (struct type_home){type_assembly(type), type_token(type)}
                                    : (struct type_home){0};
}

static struct type_home follow_forwarder(struct type_home found)
{
    if (token_table(found.token) != TABLE_EXPORTED_TYPE)
        return found;
    const struct metadata *file = assembly_metadata(found.scope);
    uint32_t target = metadata_exported_type(file, found.token).implementation;
    return bound_home(type_named(resolve_assembly(found.scope, target),
                                 metadata_namespace_of(file, found.token),
                                 metadata_name_of(file, found.token)));
}

struct type_home traced_type_find(const struct traced_type *traced, const struct assembly *scope)
{
    struct type_home home = {scope};
    for (size_t i = 0; i < traced->depth && (i == 0 || home.token); i++)
        home = follow_forwarder((struct type_home){home.scope, find_name(home, traced->path[i])});
    return home.token ? home : (struct type_home){0};
}

static uint32_t token_in(const struct assembly *scope, const struct type *type)
{
    uint32_t enclosing = type->enclosing ? token_in(scope, type->enclosing) : 0;
    uint32_t token = enclosing || !type->enclosing
                         ? scope_find_type(scope, enclosing, type->namespace, type->name)
                         : 0;
    return token_table(token) == TABLE_TYPE_DEF && resolve_type(scope, token, NULL) == type ? token
                                                                                            : 0;
}

struct type_home type_home_in(const struct assembly *scope, const struct type *type)
{
    uint32_t token = scope ? token_in(scope, type_definition(type)) : 0;
    return token ? (struct type_home){scope, token} : bound_home(type);
}
