#include "types/spell.h"

#include "base/text.h"
#include "types/system.h"

static const char *const KEYWORDS[ELEMENT_OBJECT + 1] = {
    [ELEMENT_VOID] = "void", [ELEMENT_BOOLEAN] = "bool",  [ELEMENT_CHAR] = "char",
    [ELEMENT_I1] = "sbyte",  [ELEMENT_U1] = "byte",       [ELEMENT_I2] = "short",
    [ELEMENT_U2] = "ushort", [ELEMENT_I4] = "int",        [ELEMENT_U4] = "uint",
    [ELEMENT_I8] = "long",   [ELEMENT_U8] = "ulong",      [ELEMENT_R4] = "float",
    [ELEMENT_R8] = "double", [ELEMENT_STRING] = "string", [ELEMENT_I] = "nint",
    [ELEMENT_U] = "nuint",   [ELEMENT_OBJECT] = "object",
};

static void spell_name(struct buffer *out, const char *name, size_t size)
{
    text_printable_bytes(out, (struct bytes){(const uint8_t *)name, size});
}

static void spell_namespace(struct buffer *out, const struct type *type)
{
    spell_name(out, type->namespace, strlen(type->namespace));
    buffer_text(out, *type->namespace ? "." : "");
}

static void spell_list(struct buffer *out, const struct type *const *items, size_t count,
                       const char *brackets, enum spelling spelling)
{
    buffer_u8(out, brackets[0]);
    for (size_t i = 0; i < count; i++) {
        buffer_text(out, i ? ", " : "");
        type_spell(out, items[i], spelling);
    }
    buffer_u8(out, brackets[1]);
}

/* Each level of a nested type takes as many arguments as the `n that ends its name, and the
 * innermost takes the rest. Returns how many have been taken. */
static size_t spell_named(struct buffer *out, const struct type *type,
                          const struct type_list *arguments, bool innermost, enum spelling spelling)
{
    size_t taken = 0;
    if (type->enclosing) {
        taken = spell_named(out, type->enclosing, arguments, false, spelling);
        buffer_u8(out, spelling == SPELL_AS_TRACED ? '.' : '+');
    } else if (spelling == SPELL_EXACT) {
        const char *assembly = assembly_name(type->assembly);
        buffer_u8(out, '[');
        spell_name(out, assembly, strlen(assembly));
        buffer_u8(out, ']');
    }
    if (spelling != SPELL_AS_TRACED)
        spell_namespace(out, type);

    const char *tick = strrchr(type->name, '`');
    char *end = NULL;
    size_t arity = tick ? strtoul(tick + 1, &end, 10) : 0, left = arguments->count - taken;
    bool counted = arity && !*end && (innermost ? arity == left : arity <= left);
    spell_name(out, type->name, counted ? (size_t)(tick - type->name) : strlen(type->name));
    size_t own = innermost ? left : counted ? arity : 0;
    if (own)
        spell_list(out, arguments->items + taken, own, "<>", spelling);
    return taken + own;
}

static void spell_owner(struct buffer *out, const struct type *type, enum spelling spelling)
{
    if (type_definition(type)->kind == TYPE_NAMED)
        spell_named(out, type_definition(type), type_arguments(type), true, spelling);
    else
        type_spell(out, type, spelling);
}

static void spell_rank(struct buffer *out, const struct type *type)
{
    buffer_text(out, type->kind == TYPE_ARRAY && type->number == 1 ? "[*" : "[");
    for (uint32_t i = 1; i < type->number; i++)
        buffer_u8(out, ',');
    buffer_u8(out, ']');
}

static void spell_function_pointer(struct buffer *out, const struct signature *signature,
                                   enum spelling spelling)
{
    buffer_text(out,
                signature->header & SIGNATURE_KIND_MASK ? "delegate* unmanaged<" : "delegate*<");
    for (uint32_t i = 0; i < signature->parameters->count; i++) {
        type_spell(out, signature->parameters->items[i], spelling);
        buffer_text(out, ", ");
    }
    type_spell(out, signature->result, spelling);
    buffer_u8(out, '>');
}

void type_spell(struct buffer *out, const struct type *type, enum spelling spelling)
{
    switch (type->kind) {
    case TYPE_NAMED:
    case TYPE_INSTANCE:
        if (KEYWORDS[type->primitive] || type == type->system->canon)
            buffer_text(out, type->primitive ? KEYWORDS[type->primitive] : type->name);
        else
            spell_owner(out, type, spelling);
        break;
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        type_spell(out, type->element, spelling);
        spell_rank(out, type);
        break;
    case TYPE_POINTER:
        type_spell(out, type->element, spelling);
        buffer_u8(out, '*');
        break;
    case TYPE_BYREF:
    case TYPE_PINNED:
        buffer_text(out, type->kind == TYPE_BYREF ? "ref " : "pinned ");
        type_spell(out, type->element, spelling);
        break;
    case TYPE_FUNCTION_POINTER:
        spell_function_pointer(out, type->signature, spelling);
        break;
    case TYPE_VARIABLE:
    case TYPE_METHOD_VARIABLE:
        buffer_format(out, "%s%u", type->kind == TYPE_VARIABLE ? "!" : "!!", type->number);
        break;
    case TYPE_MODIFIED:
        type_spell(out, type->element, spelling);
        if (spelling == SPELL_EXACT) {
            buffer_text(out, type->number ? " modreq" : " modopt");
            spell_list(out, &type->modifier, 1, "()", spelling);
        }
        break;
    }
}

static void spell_signature(struct buffer *out, const struct signature *signature,
                            enum spelling spelling)
{
    const char *description = signature_description(signature);
    if (description) {
        size_t result_size = strcspn(description, "(");
        spell_name(out, description + result_size, strlen(description + result_size));
        buffer_text(out, spelling == SPELL_EXACT ? " : " : "");
        spell_name(out, description, spelling == SPELL_EXACT ? result_size : 0);
        return;
    }
    spell_list(out, signature->parameters->items, signature->parameters->count, "()", spelling);
    if (spelling == SPELL_EXACT) {
        buffer_text(out, " : ");
        type_spell(out, signature->result, spelling);
    }
}

static void spell_traced_list(struct buffer *out, const struct type_list *types,
                              const char *brackets, const struct type_list *owner_arguments);

/* An event has a parameter's type as it is declared, and of a nested type only the innermost name.
 */
static void spell_traced_parameter(struct buffer *out, const struct type *type,
                                   const struct type_list *owner_arguments)
{
    const struct type *named = type_definition(type);
    if (type->kind == TYPE_VARIABLE && type->number < owner_arguments->count) {
        type_spell(out, owner_arguments->items[type->number], SPELL_AS_TRACED);
    } else if (type->kind == TYPE_METHOD_VARIABLE) {
        buffer_format(out, "T%u", type->number);
    } else if (type->kind == TYPE_FUNCTION_POINTER) {
        buffer_text(out, "delegate*");
    } else if (type->kind == TYPE_INSTANCE || (type->kind == TYPE_NAMED && type->enclosing)) {
        spell_name(out, named->name, strcspn(named->name, "`"));
        if (type->kind == TYPE_INSTANCE)
            spell_traced_list(out, type->arguments, "<>", owner_arguments);
    } else if (type->kind == TYPE_NAMED || type->kind == TYPE_VARIABLE) {
        type_spell(out, type, SPELL_AS_TRACED);
    } else {
        spell_traced_parameter(out, type->element, owner_arguments);
        if (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY)
            spell_rank(out, type);
        buffer_text(out, type->kind == TYPE_POINTER ? "*" : type->kind == TYPE_BYREF ? "&" : "");
    }
}

static void spell_traced_list(struct buffer *out, const struct type_list *types,
                              const char *brackets, const struct type_list *owner_arguments)
{
    buffer_u8(out, brackets[0]);
    for (size_t i = 0; i < types->count; i++) {
        buffer_text(out, i ? ", " : "");
        spell_traced_parameter(out, types->items[i], owner_arguments);
    }
    buffer_u8(out, brackets[1]);
}

static void spell_as_traced(struct buffer *out, const struct method *method)
{
    const struct type *outermost = type_definition(method->owner);
    while (outermost->kind == TYPE_NAMED && outermost->enclosing)
        outermost = outermost->enclosing;
    if (outermost->kind == TYPE_NAMED)
        spell_namespace(out, outermost);
    spell_owner(out, method->owner, SPELL_AS_TRACED);
    buffer_u8(out, '.');
    spell_name(out, method->name, strlen(method->name));
    spell_traced_list(out, method->declared->parameters, "()", type_arguments(method->owner));
}

void method_spell(struct buffer *out, const struct method *method, enum spelling spelling)
{
    if (spelling == SPELL_AS_TRACED) {
        spell_as_traced(out, method);
        return;
    }
    /* M(T) and M(int) read alike once T is int, so the exact spelling keeps the variables. */
    const struct signature *signature = spelling == SPELL_EXACT ? NULL : method_signature(method);
    signature = signature ? signature : method->declared;
    spell_owner(out, method->owner, spelling);
    buffer_u8(out, '.');
    spell_name(out, method->name, strlen(method->name));
    if (method->arguments->count)
        spell_list(out, method->arguments->items, method->arguments->count, "<>", spelling);
    else if (signature->arity)
        buffer_format(out, "`%u", signature->arity);
    spell_signature(out, signature, spelling);
}

void field_spell(struct buffer *out, const struct field *field, enum spelling spelling)
{
    spell_owner(out, field->owner, spelling);
    buffer_u8(out, '.');
    spell_name(out, field->name, strlen(field->name));
}

bool method_name_holds(const struct method *method, const char *text)
{
    size_t size = strlen(text) - (text_ends_with(text, "(...)") ? strlen("...)") : 0);
    AUTO(buffer_free) struct buffer names = {0};
    method_spell(&names, method, SPELL_SHORT);
    buffer_u8(&names, '\n');
    method_spell(&names, method, SPELL_AS_TRACED);
    return memmem(names.data, names.size, text, size);
}

char *type_text(const struct type *type)
{
    struct buffer text = {0};
    type_spell(&text, type, SPELL_SHORT);
    return buffer_take_string(&text);
}

char *method_text(const struct method *method)
{
    struct buffer text = {0};
    method_spell(&text, method, SPELL_SHORT);
    return buffer_take_string(&text);
}
