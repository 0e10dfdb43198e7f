/* It copies whatever model/name_syntax.h cannot take apart. */
#include "model/spelling.h"

#include "base/text.h"
#include "model/name_syntax.h"

#include <ctype.h>

enum { MOST_NESTING = 64, MOST_SUBSTITUTED_SIZE = 1024 };

static const char UNNAMED[] = "?";

struct speller {
    struct buffer *out;
    struct span owner_arguments; /* what !0 and !1 stand for */
    unsigned depth;
    bool is_monos;
};

static void copy(struct speller *speller, struct span span)
{
    text_printable_bytes(speller->out, (struct bytes){(const uint8_t *)span.at, span_size(span)});
}

static struct span next_item(struct span *list)
{
    return name_take_part(list, ',');
}

static const char *end_of_level(const struct speller *speller, struct span name)
{
    return name_find(name, speller->is_monos ? '/' : '+');
}

static size_t read_number(struct span *span)
{
    size_t number = 0;
    while (span->at < span->end && isdigit((unsigned char)*span->at))
        number = number * 10 + (size_t)(*span->at++ - '0');
    return number;
}

static void spell_type(struct speller *speller, struct span type, bool is_qualified);

/* Takes up to `count` items off the list. */
static void spell_list(struct speller *speller, struct span *list, size_t count)
{
    for (size_t i = 0; i < count && list->at < list->end; i++) {
        buffer_append(speller->out, ", ", i ? 2 : 0);
        spell_type(speller, next_item(list), false);
    }
}

static bool spell_keyword(struct speller *speller, struct span name)
{
#define KEYWORD(spelled, keyword)                                                                  \
    {                                                                                              \
        spelled, keyword, sizeof(spelled) - 1                                                      \
    }
    static const struct {
        const char *spelled, *keyword;
        size_t size;
    } KEYWORDS[] = {
        KEYWORD("System.Object", "object"),
        KEYWORD("System.String", "string"),
        KEYWORD("System.Boolean", "bool"),
        KEYWORD("System.Char", "char"),
        KEYWORD("System.SByte", "sbyte"),
        KEYWORD("System.Byte", "byte"),
        KEYWORD("System.Int16", "short"),
        KEYWORD("System.UInt16", "ushort"),
        KEYWORD("System.Int32", "int"),
        KEYWORD("System.UInt32", "uint"),
        KEYWORD("System.Int64", "long"),
        KEYWORD("System.UInt64", "ulong"),
        KEYWORD("System.IntPtr", "nint"),
        KEYWORD("System.UIntPtr", "nuint"),
        KEYWORD("System.Single", "float"),
        KEYWORD("System.Double", "double"),
        KEYWORD("wchar", "char"),
        KEYWORD("refany", "TypedReference"),
        KEYWORD("int8", "sbyte"),
        KEYWORD("unsigned int8", "byte"),
        KEYWORD("int16", "short"),
        KEYWORD("unsigned int16", "ushort"),
        KEYWORD("int32", "int"),
        KEYWORD("unsigned int32", "uint"),
        KEYWORD("int64", "long"),
        KEYWORD("unsigned int64", "ulong"),
        KEYWORD("unsigned int", "nuint"),
        KEYWORD("float32", "float"),
        KEYWORD("float64", "double"),
        KEYWORD("uint16", "ushort"),
        KEYWORD("single", "float"),
        KEYWORD("intptr", "nint"),
        KEYWORD("uintptr", "nuint"),
        KEYWORD("int", "nint"), /* last, since to Mono it is int */
    };
#undef KEYWORD
    for (size_t i = 0; i < COUNT_OF(KEYWORDS) - speller->is_monos; i++)
        if (KEYWORDS[i].size == span_size(name) &&
            memcmp(name.at, KEYWORDS[i].spelled, KEYWORDS[i].size) == 0) {
            buffer_text(speller->out, KEYWORDS[i].keyword);
            return true;
        }
    return false;
}

static void spell_variable(struct speller *speller, struct span name)
{
    bool is_methods = span_accept(&name, "!");
    size_t index = read_number(&name);
    struct span arguments = speller->owner_arguments, argument = {name.end, name.end};
    for (size_t i = 0; !is_methods && i <= index && (i == 0 || span_size(argument)); i++)
        argument = next_item(&arguments);
    struct speller inner = {speller->out, {name.end, name.end}, speller->depth};
    if (span_size(argument) && span_size(argument) <= MOST_SUBSTITUTED_SIZE)
        spell_type(&inner, argument, false);
    else
        buffer_format(speller->out, is_methods ? "T%zu" : "!%zu", index);
}

/* Each level of a nested type takes as many arguments as its `N says, and the last takes the rest.
 */
static void spell_name(struct speller *speller, struct span name, struct span arguments)
{
    while (name.at < name.end) {
        struct span level = {name.at, end_of_level(speller, name)};
        name.at = level.end + (level.end < name.end);
        struct span arity = {name_find(level, '`'), level.end};
        copy(speller, (struct span){level.at, arity.at});
        span_accept(&arity, "`");
        size_t count = read_number(&arity);
        copy(speller, arity);
        if (name.at == name.end)
            count = SIZE_MAX;
        if (count && arguments.at < arguments.end) {
            buffer_u8(speller->out, '<');
            spell_list(speller, &arguments, count);
            buffer_u8(speller->out, '>');
        }
        if (level.end < name.end)
            buffer_u8(speller->out, strchr("+/", *level.end) ? '.' : (uint8_t)*level.end);
    }
}

static struct span without_namespace(const struct speller *speller, struct span name)
{
    const char *at = end_of_level(speller, name);
    for (int depth = 0; at > name.at && (depth || at[-1] != '.'); at--)
        depth += name_brackets_opened_by(at[-1]);
    return (struct span){at, name.end};
}

static void skip_prefixes(struct span *type)
{
    for (;;) {
        if (span_accept(type, "required_modifier ") || span_accept(type, "optional_modifier "))
            type->at = name_find(*type, ' ');
        else if (!span_accept(type, " ") && !span_accept(type, "value class ") &&
                 !span_accept(type, "class "))
            return;
    }
}

/* Mono puts them after a type and before its &. Returns what follows them. */
static struct span cut_modifiers(struct span *type)
{
    struct span rest = {name_find(*type, ' '), type->end};
    const char *first = rest.at;
    while (span_accept(&rest, " modreq(") || span_accept(&rest, " modopt(")) {
        rest.at = name_find(rest, 0);
        span_accept(&rest, ")");
    }
    if (rest.at == first)
        return (struct span){type->end, type->end};
    type->end = first;
    return rest;
}

static void spell_type(struct speller *speller, struct span type, bool is_qualified)
{
    skip_prefixes(&type);
    if (speller->depth == MOST_NESTING) {
        copy(speller, type);
        return;
    }
    if (span_accept(&type, "fnptr ") || span_accept(&type, "*()")) {
        buffer_text(speller->out, "delegate*");
        return;
    }
    speller->depth++;
    struct span after_modifiers = speller->is_monos ? cut_modifiers(&type) : (struct span){0};
    struct span arguments, name = name_split_type(&type, true, &arguments);
    if (span_accept(&name, "pMT: ")) /* in a stub's signature, a type given by its address */
        name = (struct span){UNNAMED, UNNAMED + strlen(UNNAMED)};
    if (span_accept(&name, "!"))
        spell_variable(speller, name);
    else if (is_qualified || !spell_keyword(speller, name))
        spell_name(speller, is_qualified ? name : without_namespace(speller, name), arguments);
    copy(speller, type);
    if (span_size(after_modifiers))
        copy(speller, after_modifiers);
    speller->depth--;
}

static struct span name_span(const struct model *model, name_id name)
{
    struct bytes bytes = interner_bytes(&model->names, name);
    return (struct span){(const char *)bytes.data, (const char *)bytes.data + bytes.size};
}

static void spell_parameters(struct speller *speller, struct span signature)
{
    if (!span_size(signature) || signature.end[-1] != ')')
        return;
    const char *open = name_find_parameters(signature);
    struct span list = {open + (*open == '('), signature.end - 1};
    buffer_u8(speller->out, '(');
    spell_list(speller, &list, SIZE_MAX);
    buffer_u8(speller->out, ')');
}

size_t model_spell_method(const struct model *model, uint32_t id, struct buffer *out)
{
    const struct model_method *method = model_method(model, id);
    size_t start = out->size;
    struct span owner = name_span(model, method->type_name);
    struct speller speller = {
        out, {owner.at, owner.at}, .is_monos = model_names_are_monos(model, method)};
    if (!method->name) {
        buffer_format(out, "[method 0x%08X in %s]", method->token,
                      method->assembly ? model_method_assembly(model, id) : "an unknown assembly");
        return out->size - start;
    }
    if (method->type_name) {
        spell_type(&speller, owner, true);
        buffer_u8(out, '.');
        name_split_type(&owner, true, &speller.owner_arguments);
    }
    copy(&speller, name_span(model, method->name));
    size_t name_size = out->size - start;
    spell_parameters(&speller, name_span(model, method->signature));
    return name_size;
}

void model_spell_type(const char *name, struct buffer *out)
{
    spell_type(&(struct speller){out, {name, name}}, (struct span){name, name + strlen(name)},
               true);
}

const char *model_method_assembly(const struct model *model, uint32_t method)
{
    uint32_t assembly = model_method(model, method)->assembly;
    return assembly ? model_text(model, model_assembly(model, assembly)->name) : "";
}
