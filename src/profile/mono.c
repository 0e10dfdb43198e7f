#include "profile/mono.h"

#include "profile/merge.h"

static const struct {
    const char *keyword, *meaning;
} PRIMITIVES[ELEMENT_OBJECT + 1] = {
    [ELEMENT_VOID] = {"void", "System.Void"},
    [ELEMENT_BOOLEAN] = {"bool", "System.Boolean"},
    [ELEMENT_CHAR] = {"char", "System.Char"},
    [ELEMENT_I1] = {"sbyte", "System.SByte"},
    [ELEMENT_U1] = {"byte", "System.Byte"},
    [ELEMENT_I2] = {"int16", "System.Int16"},
    [ELEMENT_U2] = {"uint16", "System.UInt16"},
    [ELEMENT_I4] = {"int", "System.Int32"},
    [ELEMENT_U4] = {"uint", "System.UInt32"},
    [ELEMENT_I8] = {"long", "System.Int64"},
    [ELEMENT_U8] = {"ulong", "System.UInt64"},
    [ELEMENT_R4] = {"single", "System.Single"},
    [ELEMENT_R8] = {"double", "System.Double"},
    [ELEMENT_STRING] = {"string", "System.String"},
    [ELEMENT_TYPEDBYREF] = {"typedbyref", "System.TypedReference"},
    [ELEMENT_I] = {"intptr", "System.IntPtr"},
    [ELEMENT_U] = {"uintptr", "System.UIntPtr"},
    [ELEMENT_OBJECT] = {"object", "System.Object"},
};

static void spell(struct buffer *out, const struct type *type, const struct method *method);

void mono_spell_name(struct buffer *out, const struct type *definition)
{
    if (definition->enclosing) {
        mono_spell_name(out, definition->enclosing);
        buffer_u8(out, '/');
    }
    buffer_text(out, definition->namespace);
    buffer_text(out, *definition->namespace ? "." : "");
    buffer_text(out, definition->name);
}

static void spell_list(struct buffer *out, const struct type_list *list, const char *separator,
                       const struct method *method)
{
    for (uint32_t i = 0; i < list->count; i++) {
        buffer_text(out, i ? separator : "");
        spell(out, list->items[i], method);
    }
}

/* By its declared name, where the definition is at hand. */
static void spell_variable(struct buffer *out, const struct type *type, const struct method *method)
{
    bool of_type = type->kind == TYPE_VARIABLE;
    const struct metadata *file = method ? type_metadata(method->owner) : NULL;
    struct token_range rows = {0};
    if (file)
        rows = metadata_generic_params_of(file, of_type ? type_token(method->owner)
                                                        : method_token(method));
    if (type->number < rows.end - rows.first)
        buffer_text(out, metadata_string(
                             file, metadata_generic_param(file, rows.first + type->number).name));
    else
        buffer_format(out, "%s%u", of_type ? "!" : "!!", type->number);
}

static void spell_bare(struct buffer *out, const struct type *type, const struct method *method)
{
    switch (type->kind) {
    case TYPE_NAMED:
        if (type->primitive)
            buffer_text(out, PRIMITIVES[type->primitive].keyword);
        else
            mono_spell_name(out, type);
        break;
    case TYPE_INSTANCE:
        mono_spell_name(out, type->generic);
        buffer_u8(out, '<');
        spell_list(out, type->arguments, ", ", method);
        buffer_u8(out, '>');
        break;
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        spell(out, type_plain(type->element), method);
        buffer_u8(out, '[');
        for (uint32_t i = 1; i < type->number; i++)
            buffer_u8(out, ',');
        buffer_u8(out, ']');
        break;
    case TYPE_POINTER:
        spell(out, type->element, method);
        buffer_u8(out, '*');
        break;
    case TYPE_FUNCTION_POINTER:
        buffer_text(out, "*()");
        break;
    default:
        spell_variable(out, type, method);
    }
}

static bool is_decoration(const struct type *type)
{
    return type->kind == TYPE_MODIFIED || type->kind == TYPE_BYREF || type->kind == TYPE_PINNED;
}

/* To Mono, modifiers and by-ref are marks on one type: it prints the type, the modifiers, the &. */
static void spell(struct buffer *out, const struct type *type, const struct method *method)
{
    const struct type *bare = type;
    while (is_decoration(bare))
        bare = bare->element;
    spell_bare(out, bare, method);
    bool is_byref = false;
    for (; type != bare; type = type->element) {
        is_byref |= type->kind == TYPE_BYREF;
        if (type->kind != TYPE_MODIFIED)
            continue;
        buffer_text(out, type->number ? " modreq(" : " modopt(");
        spell(out, type->modifier, method);
        buffer_u8(out, ')');
    }
    buffer_text(out, is_byref ? "&" : "");
}

static void spell_signature(struct buffer *out, const struct signature *signature,
                            const struct method *method)
{
    spell(out, signature->result, method);
    buffer_u8(out, '(');
    spell_list(out, signature->parameters, ",", method);
    buffer_u8(out, ')');
}

void mono_spell_declared(struct buffer *out, const struct signature *declared)
{
    spell_signature(out, declared, NULL);
}

void mono_spell_type(struct buffer *out, const struct type *type)
{
    spell(out, type, NULL);
}

const char *mono_keyword_meaning(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++)
        if (PRIMITIVES[i].keyword && strcmp(PRIMITIVES[i].keyword, name) == 0)
            return PRIMITIVES[i].meaning;
    return name;
}

bool mono_spell_signature(struct buffer *out, const struct method *method)
{
    if (method_is_described(method)) {
        buffer_text(out, signature_description(method->declared));
        return true;
    }
    struct generic_context context = method_context(method);
    const struct signature *signature = signature_substitute(method->declared, &context);
    if (signature)
        spell_signature(out, signature, method);
    return signature != NULL;
}

/* An .aotprofile cannot name arrays; they too share the code for object. */
static const struct type *concrete_type(const struct type *type, bool keeps_arrays);

static const struct type_list *concrete_list(struct type_system *types,
                                             const struct type_list *list, bool keeps_arrays)
{
    if (!list->count)
        return list;
    AUTO_FREE const struct type **items = NEW_ARRAY(const struct type *, list->count);
    for (uint32_t i = 0; i < list->count; i++)
        items[i] = concrete_type(list->items[i], keeps_arrays);
    return type_list_of(types, items, list->count);
}

static const struct type *concrete_type(const struct type *type, bool keeps_arrays)
{
    bool is_array = type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY;
    if (type == type_canon(type->system) ||
        (is_array && (!keeps_arrays || type->traits & HAS_CANON)))
        return type_primitive(type->system, ELEMENT_OBJECT);
    if (type->kind == TYPE_INSTANCE)
        return type_instance(type->generic,
                             concrete_list(type->system, type->arguments, keeps_arrays));
    return keeps_arrays || type->kind == TYPE_NAMED ? type : NULL;
}

static const struct method *concrete_method(const struct method *method, bool keeps_arrays)
{
    const struct type_list *arguments =
        concrete_list(method->owner->system, method->arguments, keeps_arrays);
    return arguments
               ? method_instance(method, concrete_type(method->owner, keeps_arrays), arguments)
               : NULL;
}

const struct method *mono_described_method(const struct method *method)
{
    if (method_is_described(method))
        return method;
    method = concrete_method(method, false);
    AUTO(buffer_free) struct buffer text = {0};
    if (!method || !mono_spell_signature(&text, method))
        return NULL;
    const struct signature *described =
        signature_described(method->owner->system, buffer_string(&text),
                            method->declared->parameters->count, method->arguments->count);
    return method_instance(method_named(method->owner, method->name, described), method->owner,
                           method->arguments);
}

npgo_profile *mono_profile_as_mibc(const npgo_profile *profile)
{
    npgo_profile *restated = profile_new(profile->types);
    profile_set(restated, CONFIG_FORMAT_VERSION, FORMAT_VERSION);
    VEC_EACH (setting, &profile->config)
        profile_set(restated, setting->key, setting->value);
    profile_set(restated, CONFIG_RUNTIME, RUNTIME_MONO);
    AUTO(merger_free) struct merger merger = {0};
    VEC_EACH (entry, &profile->entries) {
        struct profile_entry kept = {concrete_method(entry->method, true), entry->weight,
                                     entry->rank, entry->osr};
        if (kept.method)
            merge_entry(&merger, restated, &kept);
    }
    return restated;
}

npgo_profile *mono_profile_as_aotprofile(const npgo_profile *profile, size_t *unnameable)
{
    npgo_profile *restated = profile_new(profile->types);
    profile_set(restated, CONFIG_RUNTIME, RUNTIME_MONO);
    *unnameable = 0;
    VEC_EACH (entry, &profile->entries) {
        const struct method *method = mono_described_method(entry->method);
        if (method)
            profile_add(restated, method);
        else
            ++*unnameable;
    }
    return restated;
}

npgo_error *mono_check_described(const npgo_profile *profile, const struct npgo_log *log)
{
    size_t count = 0;
    VEC_EACH (entry, &profile->entries)
        count += method_is_described(entry->method);
    if (count && !profile->has_assemblies)
        return error_new("an .aotprofile does not hold whole signatures, which this format needs. "
                         "Give the app's assemblies and Mono's class libraries as --reference");
    if (count)
        log_write(log, NPGO_LOG_WARNING,
                  "%zu of the .aotprofile's methods are not in these assemblies, and are left out. "
                  "'netpgo check' lists them",
                  count);
    return NULL;
}
