/* A signature is compared as text, without its spaces and without the words that would need other
 * assemblies to decide ("class", "value class") or that runtimes have changed (conventions). */
#include "profile/convert/traced_names.h"

#include "base/text.h"

static const char *const PRIMITIVES[] = {
    [ELEMENT_VOID] = "void",        [ELEMENT_BOOLEAN] = "bool",      [ELEMENT_CHAR] = "wchar",
    [ELEMENT_I1] = "int8",          [ELEMENT_U1] = "unsignedint8",   [ELEMENT_I2] = "int16",
    [ELEMENT_U2] = "unsignedint16", [ELEMENT_I4] = "int32",          [ELEMENT_U4] = "unsignedint32",
    [ELEMENT_I8] = "int64",         [ELEMENT_U8] = "unsignedint64",  [ELEMENT_R4] = "float32",
    [ELEMENT_R8] = "float64",       [ELEMENT_TYPEDBYREF] = "refany", [ELEMENT_I] = "int",
    [ELEMENT_U] = "unsignedint",
};

static void spell_type(struct buffer *out, const struct type *type);

static void spell_list(struct buffer *out, char open, const struct type_list *types, char close)
{
    buffer_u8(out, (uint8_t)open);
    for (uint32_t i = 0; i < types->count; i++) {
        if (i)
            buffer_u8(out, ',');
        spell_type(out, types->items[i]);
    }
    buffer_u8(out, (uint8_t)close);
}

static void spell_signature(struct buffer *out, const struct signature *signature)
{
    spell_type(out, signature->result);
    spell_list(out, '(', signature->parameters, ')');
}

static void append_without_spaces(struct buffer *out, const char *text)
{
    for (size_t size; *text; text += size + (text[size] == ' '))
        buffer_append(out, text, size = strcspn(text, " "));
}

/* A nested type goes by its own name alone. */
static void spell_name(struct buffer *out, const struct type *type)
{
    if (type->primitive < COUNT_OF(PRIMITIVES) && PRIMITIVES[type->primitive]) {
        buffer_text(out, PRIMITIVES[type->primitive]);
        return;
    }
    append_without_spaces(out, type->namespace);
    if (*type->namespace)
        buffer_u8(out, '.');
    append_without_spaces(out, type->name);
}

static void spell_suffix(struct buffer *out, const struct type *type)
{
    if (type->kind == TYPE_POINTER || type->kind == TYPE_BYREF) {
        buffer_u8(out, type->kind == TYPE_POINTER ? '*' : '&');
        return;
    }
    buffer_u8(out, '[');
    for (uint32_t i = 1; type->kind == TYPE_ARRAY && i < type->number; i++)
        buffer_u8(out, ',');
    buffer_u8(out, ']');
}

static void spell_type(struct buffer *out, const struct type *type)
{
    if (type->kind == TYPE_NAMED) {
        spell_name(out, type);
    } else if (type->kind == TYPE_INSTANCE) {
        spell_name(out, type->generic);
        spell_list(out, '<', type->arguments, '>');
    } else if (type->kind == TYPE_VARIABLE || type->kind == TYPE_METHOD_VARIABLE) {
        buffer_text(out, type->kind == TYPE_VARIABLE ? "!" : "!!");
        buffer_decimal(out, type->number, 0);
    } else if (type->kind == TYPE_FUNCTION_POINTER) {
        buffer_text(out, "fnptr");
        spell_signature(out, type->signature);
    } else if (type->kind == TYPE_MODIFIED) {
        buffer_text(out, type->number ? "required_modifier" : "optional_modifier");
        spell_type(out, type->modifier);
        spell_type(out, type->element);
    } else {
        spell_type(out, type->element);
        spell_suffix(out, type);
    }
}

/* The size of the word at `text`, with its space, if it is one to pass over; else 0. */
static size_t idle_word_size(const char *text)
{
    static const char *const WORDS[] = {"class ",    "value class ", "instance ", "generic ",
                                        "explicit ", "unmanaged ",   "cdecl ",    "stdcall ",
                                        "thiscall ", "fastcall ",    "vararg "};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (*text == *WORDS[i] && strncmp(text, WORDS[i], strlen(WORDS[i])) == 0)
            return strlen(WORDS[i]);
    return 0;
}

static bool same_but_for_idle_words(const char *traced, const char *spelled)
{
    for (bool at_word = true; *traced;) {
        size_t idle = at_word ? idle_word_size(traced) : 0;
        if (idle) {
            traced += idle;
            continue;
        }
        char next = *traced++;
        if (next != ' ' && next != *spelled++)
            return false;
        at_word = next == ' ' || next == '(' || next == ',' || next == '<';
    }
    return !*spelled;
}

static bool is_task(const struct type *type)
{
    const struct type *definition = type_definition(type);
    return definition->kind == TYPE_NAMED &&
           strcmp(definition->namespace, "System.Threading.Tasks") == 0 &&
           (text_starts_with(definition->name, "Task") ||
            text_starts_with(definition->name, "ValueTask")) &&
           strcmp(strstr(definition->name, "Task"), type == definition ? "Task" : "Task`1") == 0;
}

static bool matches_with_result(const char *text, struct signature signature,
                                const struct type *result, struct buffer *scratch)
{
    signature.result = result;
    scratch->size = 0;
    spell_signature(scratch, &signature);
    return same_but_for_idle_words(text, buffer_string(scratch));
}

/* Under runtime-async, a method that returns a task has a second variant with the same token, which
 * returns what the task holds; or nothing, to override one that returns a plain Task. */
static bool matches_async_variant(const char *text, const struct signature *declared,
                                  struct buffer *scratch)
{
    const struct type *task = declared->result;
    while (task->kind == TYPE_MODIFIED)
        task = task->element;
    return is_task(task) &&
           ((task->kind == TYPE_INSTANCE &&
             matches_with_result(text, *declared, task->arguments->items[0], scratch)) ||
            matches_with_result(text, *declared, type_primitive(task->system, ELEMENT_VOID),
                                scratch));
}

bool traced_signature_matches(const char *text, const struct signature *declared,
                              bool or_async_variant, struct buffer *scratch)
{
    bool has_this = text_starts_with(text, "instance ");
    bool is_generic = text_starts_with(text + (has_this ? strlen("instance ") : 0), "generic ");
    if (has_this != ((declared->header & SIGNATURE_HAS_THIS) != 0) ||
        is_generic != (declared->arity != 0))
        return false;
    return matches_with_result(text, *declared, declared->result, scratch) ||
           (or_async_variant && matches_async_variant(text, declared, scratch));
}
