#include "profile/convert/traced_names.h"

#include "base/buffer.h"
#include "profile/mono.h"
#include "types/resolve.h"

struct type_parser {
    const char *at;
    struct arena *arena;
    bool is_monos;
    unsigned depth;
};

static bool accept_mark(struct type_parser *parser, char mark)
{
    bool found = *parser->at == mark;
    parser->at += found;
    return found;
}

/* A backslash comes before each mark that is part of a name. */
static const char *parse_name(struct type_parser *parser)
{
    AUTO(buffer_free) struct buffer name = {0};
    for (; *parser->at && !strchr("+[],*&", *parser->at); parser->at++) {
        parser->at += parser->at[0] == '\\' && parser->at[1];
        buffer_u8(&name, (uint8_t)*parser->at);
    }
    return name.size ? arena_copy(parser->arena, name.data, name.size) : NULL;
}

static bool parse_path(struct type_parser *parser, struct traced_type *type)
{
    AUTO_VEC VEC(const char *) path = {0};
    do {
        if (!vec_push(&path, parse_name(parser)))
            return false;
    } while (accept_mark(parser, '+'));
    type->path = arena_copy(parser->arena, path.items, path.count * sizeof *path.items);
    type->depth = path.count;
    return true;
}

/* A '<' that starts a level is part of a generated name, such as Program.<Main>d__0. */
static bool parse_flat_name(struct type_parser *parser, struct traced_type *type)
{
    AUTO(buffer_free) struct buffer name = {0};
    bool starts_level = true, is_arity = false;
    for (unsigned open = 0; *parser->at; parser->at++) {
        char next = *parser->at;
        if (!open && (strchr(",>[]*&", next) || (next == '<' && !starts_level)))
            break;
        open += (next == '<') - (next == '>');
        starts_level = next == '.' || next == '/';
        is_arity = next == '`' || (is_arity && next != '/');
        if (!is_arity)
            buffer_u8(&name, next == '/' ? '.' : (uint8_t)next);
    }
    type->flat_name = arena_string(parser->arena, mono_keyword_meaning(buffer_string(&name)));
    return name.size;
}

static const struct traced_type *parse_type(struct type_parser *parser);

static bool parse_arguments(struct type_parser *parser, struct traced_type *type)
{
    const char *brackets = parser->is_monos ? "<>" : "[]";
    if (parser->at[0] != brackets[0] || strchr("],*", parser->at[1])) /* none, or an array's */
        return true;
    parser->at++;
    AUTO_VEC VEC(const struct traced_type *) arguments = {0};
    do {
        parser->at += parser->is_monos && *parser->at == ' ';
        if (!vec_push(&arguments, parse_type(parser)))
            return false;
    } while (accept_mark(parser, ','));
    type->arguments =
        arena_copy(parser->arena, arguments.items, arguments.count * vec_item_size(&arguments));
    type->argument_count = arguments.count;
    return accept_mark(parser, brackets[1]);
}

static bool parse_suffix(struct type_parser *parser, struct traced_type *type)
{
    if (!accept_mark(parser, '[')) {
        type->kind = *parser->at++ == '*' ? MODEL_TYPE_POINTER : MODEL_TYPE_BYREF;
        return true;
    }
    type->kind = *parser->at == ']' ? MODEL_TYPE_VECTOR : MODEL_TYPE_ARRAY;
    accept_mark(parser, '*');
    for (type->rank = 1; accept_mark(parser, ',');)
        type->rank++;
    return accept_mark(parser, ']');
}

static const struct traced_type *parse_type(struct type_parser *parser)
{
    unsigned outer_depth = parser->depth;
    struct traced_type *type = ARENA_NEW(parser->arena, struct traced_type);
    if (++parser->depth > TYPE_MOST_DEPTH ||
        !(parser->is_monos ? parse_flat_name : parse_path)(parser, type) ||
        !parse_arguments(parser, type))
        return NULL;
    while (*parser->at && strchr("[*&", *parser->at)) {
        const struct traced_type **element = ARENA_NEW(parser->arena, const struct traced_type *);
        *element = type;
        type = ARENA_NEW(parser->arena, struct traced_type);
        *type = (struct traced_type){.arguments = element, .argument_count = 1};
        if (++parser->depth > TYPE_MOST_DEPTH || !parse_suffix(parser, type))
            return NULL;
    }
    parser->depth = outer_depth;
    return type;
}

static const struct traced_type *parse_whole(struct type_parser parser)
{
    const struct traced_type *type = parse_type(&parser);
    return *parser.at ? NULL : type;
}

const struct traced_type *traced_type_parse(const char *text, struct arena *arena)
{
    return parse_whole((struct type_parser){text, arena});
}

const struct traced_type *traced_type_parse_monos(struct bytes text, struct arena *arena)
{
    return parse_whole((struct type_parser){arena_copy(arena, text.data, text.size), arena, true});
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
