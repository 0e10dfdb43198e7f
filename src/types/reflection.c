#include "types/reflection.h"

#include "base/text.h"
#include "base/vec.h"
#include "types/spell.h"

#define PUNCTUATION "\\,+&*[]"

static void spell_escaped(struct buffer *out, const char *name)
{
    for (; *name; name++) {
        if (strchr(PUNCTUATION, *name))
            buffer_u8(out, '\\');
        buffer_u8(out, *name);
    }
}

static void spell_unqualified(struct buffer *out, const struct type *type)
{
    switch (type->kind) {
    case TYPE_NAMED:
        if (type->enclosing) {
            spell_unqualified(out, type->enclosing);
            buffer_u8(out, '+');
        }
        spell_escaped(out, type->namespace);
        buffer_text(out, *type->namespace ? "." : "");
        spell_escaped(out, type->name);
        break;
    case TYPE_INSTANCE:
        spell_unqualified(out, type->generic);
        for (uint32_t i = 0; i < type->arguments->count; i++) {
            buffer_text(out, i ? "],[" : "[[");
            reflection_spell(out, type->arguments->items[i]);
        }
        buffer_text(out, "]]");
        break;
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        spell_unqualified(out, type->element);
        buffer_text(out, type->number == 1 ? "[*" : "[");
        for (uint32_t i = 1; i < type->number; i++)
            buffer_u8(out, ',');
        buffer_u8(out, ']');
        break;
    case TYPE_POINTER:
    case TYPE_BYREF:
        spell_unqualified(out, type->element);
        buffer_u8(out, type->kind == TYPE_POINTER ? '*' : '&');
        break;
    default:
        type_spell(out, type, SPELL_SHORT);
    }
}

void reflection_spell(struct buffer *out, const struct type *type)
{
    spell_unqualified(out, type);
    buffer_text(out, ", ");
    spell_escaped(out, assembly_name(type_assembly(type)));
}

struct parser {
    struct type_system *system;
    const char *at;
    unsigned depth;
    struct buffer word;
};

static const struct type *parse_qualified(struct parser *parser);

static bool accept_mark(struct parser *parser, char mark)
{
    parser->at += strspn(parser->at, " ");
    bool found = *parser->at == mark;
    parser->at += found;
    return found;
}

/* Up to the next punctuation, unescaped and trimmed. Valid until the next call. */
static char *parse_word(struct parser *parser)
{
    parser->word.size = 0;
    for (; *parser->at && (*parser->at == '\\' || !strchr(PUNCTUATION, *parser->at));
         parser->at++) {
        parser->at += parser->at[0] == '\\' && parser->at[1];
        buffer_u8(&parser->word, *parser->at);
    }
    return text_trim((char *)buffer_string(&parser->word));
}

/* The first comma outside brackets, or else the bracket that closes this name, or the end. */
static const char *end_of_type(const char *at)
{
    for (size_t open = 0; *at && (open || (*at != ',' && *at != ']')); at++) {
        open += (*at == '[') - (*at == ']');
        at += at[0] == '\\' && at[1];
    }
    return at;
}

static const struct type *parse_definition(struct parser *parser, const struct assembly *assembly)
{
    char *name = parse_word(parser), *dot = strrchr(name, '.');
    if (!*name)
        return NULL;
    if (dot)
        *dot = 0;
    const struct type *type = type_named(assembly, dot ? name : "", dot ? dot + 1 : name);
    while (accept_mark(parser, '+'))
        type = type_nested(type, "", parse_word(parser));
    return type;
}

static const struct type *parse_type(struct parser *parser, const struct assembly *assembly);

static const struct type *parse_arguments(struct parser *parser, const struct type *generic)
{
    AUTO_VEC VEC(const struct type *) items = {0};
    do {
        bool qualified = accept_mark(parser, '[');
        vec_push(&items, qualified ? parse_qualified(parser)
                                   : parse_type(parser, assembly_core(parser->system)));
        if (!*vec_last(&items) || (qualified && !accept_mark(parser, ']')))
            return NULL;
    } while (accept_mark(parser, ','));
    return type_instance(generic, type_list_of(parser->system, items.items, items.count));
}

static const struct type *parse_brackets(struct parser *parser, const struct type *type)
{
    bool is_array = accept_mark(parser, '*');
    uint32_t rank = 1;
    while (accept_mark(parser, ','))
        rank++;
    if (is_array || rank > 1)
        type = type_array(type, rank);
    else
        type = *parser->at == ']' ? type_vector(type) : parse_arguments(parser, type);
    return accept_mark(parser, ']') ? type : NULL;
}

static const struct type *parse_type(struct parser *parser, const struct assembly *assembly)
{
    const struct type *type =
        ++parser->depth < TYPE_MOST_DEPTH ? parse_definition(parser, assembly) : NULL;
    while (type) {
        if (accept_mark(parser, '*'))
            type = type_pointer(type);
        else if (accept_mark(parser, '&'))
            type = type_byref(type);
        else if (accept_mark(parser, '['))
            type = parse_brackets(parser, type);
        else
            break;
    }
    parser->depth--;
    return type;
}

/* The assembly comes last but is needed first. Its version, culture and key do not matter. */
static const struct type *parse_qualified(struct parser *parser)
{
    const char *start = parser->at, *end = parser->at = end_of_type(start);
    const struct assembly *assembly = parser->depth ? assembly_core(parser->system) : NULL;
    if (accept_mark(parser, ','))
        assembly = assembly_named(parser->system, parse_word(parser));
    const char *after = parser->at + strcspn(parser->at, "]");
    parser->at = start;
    const struct type *type = parse_type(parser, assembly);
    bool is_whole = parser->at == end;
    parser->at = after;
    return is_whole ? type : NULL;
}

const struct type *reflection_parse(struct type_system *system, const char *text)
{
    struct parser parser = {system, text};
    const struct type *type = parse_qualified(&parser);
    buffer_free(&parser.word);
    return *parser.at ? NULL : type;
}
