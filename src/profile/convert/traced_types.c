#include "profile/convert/traced_names.h"

#include "base/buffer.h"

struct type_parser {
    const char *at;
    struct arena *arena;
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

static const struct traced_type *parse_type(struct type_parser *parser);

static bool parse_arguments(struct type_parser *parser, struct traced_type *type)
{
    if (parser->at[0] != '[' || strchr("],*", parser->at[1])) /* none, or an array's brackets */
        return true;
    parser->at++;
    AUTO_VEC VEC(const struct traced_type *) arguments = {0};
    do {
        if (!vec_push(&arguments, parse_type(parser)))
            return false;
    } while (accept_mark(parser, ','));
    type->arguments =
        arena_copy(parser->arena, arguments.items, arguments.count * vec_item_size(&arguments));
    type->argument_count = arguments.count;
    return accept_mark(parser, ']');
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
    if (++parser->depth > TYPE_MOST_DEPTH || !parse_path(parser, type) ||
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

const struct traced_type *traced_type_parse(const char *text, struct arena *arena)
{
    struct type_parser parser = {text, arena};
    const struct traced_type *type = parse_type(&parser);
    return *parser.at ? NULL : type;
}

static const struct type *find_split(const struct assembly *assembly, const struct type *enclosing,
                                     const char *namespace, const char *name)
{
    if (!enclosing)
        return type_find(assembly, namespace, name);
    const struct type *nested = type_nested(enclosing, namespace, name);
    return nested && type_token(nested) ? nested : NULL;
}

/* Compilers put dots in the names of types that they make, so any dot, or none, may be the one
 * that ends the namespace. */
static const struct type *find_name(const struct assembly *assembly, const struct type *enclosing,
                                    const char *dotted)
{
    const struct type *found =
        enclosing || !strchr(dotted, '.') ? find_split(assembly, enclosing, "", dotted) : NULL;
    AUTO_FREE char *namespace = found ? NULL : str_copy(dotted);
    for (char *dot; !found && (dot = strrchr(namespace, '.'));) {
        *dot = 0;
        found = find_split(assembly, enclosing, namespace, dotted + (dot - namespace) + 1);
    }
    return found ? found : find_split(assembly, enclosing, "", dotted);
}

const struct type *traced_type_find(const struct traced_type *traced,
                                    const struct assembly *assembly)
{
    const struct type *type = find_name(assembly, NULL, traced->path[0]);
    for (size_t i = 1; type && i < traced->depth; i++)
        type = find_name(assembly, type, traced->path[i]);
    return type;
}
