#include "types/system.h"

static const struct method *method_intern(struct method *parts)
{
    struct type_system *system = parts->owner->system;
    size_t key_size = offsetof(struct method, definition);
    return intern(system, INTERN_METHODS, parts, key_size, parts, sizeof *parts);
}

static const struct method *definition_of(const struct type *owner, const char *name,
                                          const struct signature *declared, uint32_t private_token)
{
    if (!owner || !declared)
        return NULL;
    struct method parts = {type_definition(owner), intern_name(owner->system, name), declared,
                           owner->system->empty_list, private_token};
    return method_intern(&parts);
}

const struct method *method_instance(const struct method *method, const struct type *owner,
                                     const struct type_list *arguments)
{
    if (!method || !owner)
        return NULL;
    const struct method *definition = method->definition;
    arguments = arguments ? arguments : owner->system->empty_list;
    if (type_definition(owner) != definition->owner ||
        (arguments->count && arguments->count != definition->declared->arity))
        return NULL;
    if (owner == definition->owner && !arguments->count)
        return definition;
    struct method parts = {owner,     definition->name,          definition->declared,
                           arguments, definition->private_token, definition};
    return method_intern(&parts);
}

const struct method *method_named(const struct type *owner, const char *name,
                                  const struct signature *declared)
{
    return method_instance(definition_of(owner, name, declared, 0), owner, NULL);
}

const struct method *method_defined(const struct assembly *scope, uint32_t token)
{
    token_memo *memo = token_table(token) == TABLE_METHOD_DEF ? scope_memo(scope, token) : NULL;
    if (!memo || *memo)
        return memo ? *memo : NULL;
    const struct metadata *file = assembly_metadata(scope);
    struct method_def_row row = metadata_method_def(file, token);
    bool is_private = (row.flags & MEMBER_ACCESS_MASK) == ACCESS_COMPILER_CONTROLLED;
    struct method *method = (struct method *)definition_of(
        decode_type_token(scope, metadata_owner_of(file, token)), metadata_string(file, row.name),
        decode_signature(scope, row.signature), is_private ? token : 0);
    if (method && !scope_of(scope)->folded_name) /* its token is not the bound file's */
        return method;
    if (!method || method->owner->assembly != scope)
        return NULL;
    /* Of two methods with one name and signature, only one can go by them. */
    uint32_t known = 0;
    if (!atomic_compare_exchange_strong(&method->known_token, &known, token) && known != token)
        return NULL;
    REMEMBER(*memo, method);
    return method;
}

const struct method *method_at(const struct type *owner, uint32_t method_def,
                               const struct type_list *arguments)
{
    return owner
               ? method_instance(method_defined(type_assembly(owner), method_def), owner, arguments)
               : NULL;
}

/* Tells most overloads apart without decoding their signatures. */
static bool may_be_declared_as(struct bytes blob, const struct signature *declared)
{
    struct cursor in = cursor_over(blob, 0);
    uint32_t arity = cursor_u8(&in) & SIGNATURE_GENERIC ? cursor_compressed(&in) : 0;
    return arity == declared->arity && cursor_compressed(&in) == declared->parameters->count;
}

/* It passes over some that are not `declared`, if that is given. */
static const struct method *next_like(const struct type *owner, const char *name,
                                      const struct signature *declared,
                                      const struct method *previous)
{
    const struct metadata *file = type_metadata(owner);
    if (!file)
        return NULL;
    struct token_range methods = metadata_methods_of(file, type_token(owner));
    for (uint32_t token = previous ? method_token(previous) + 1 : methods.first;
         token < methods.end; token++) {
        const char *own = metadata_string(file, metadata_method_def(file, token).name);
        if (*own != *name || strcmp(own, name) != 0)
            continue;
        if (declared &&
            !may_be_declared_as(metadata_blob(file, metadata_method_def(file, token).signature),
                                declared))
            continue;
        const struct method *method = method_defined(type_assembly(owner), token);
        if (method && method->owner == type_definition(owner))
            return method;
    }
    return NULL;
}

const struct method *method_next_named(const struct type *owner, const char *name,
                                       const struct method *previous)
{
    return next_like(owner, name, NULL, previous);
}

const struct method *method_find(const struct type *owner, const char *name,
                                 const struct signature *declared)
{
    const struct method *method = NULL;
    do
        method = next_like(owner, name, declared, method);
    while (method && declared && method->declared != declared);
    return method_instance(method, owner, NULL);
}

bool type_has_initializer(const struct type *type)
{
    struct type *definition = (struct type *)type_definition(type);
    if (!definition->known_initializer)
        REMEMBER(definition->known_initializer, method_find(definition, ".cctor", NULL) ? 1 : -1);
    return definition->known_initializer > 0;
}

uint32_t method_token(const struct method *method)
{
    if (!method)
        return 0;
    struct method *definition = (struct method *)method->definition;
    if (!definition->known_token &&
        method_find(definition->owner, definition->name, definition->declared) != definition)
        definition->known_token = NOT_DEFINED;
    uint32_t token = definition->known_token;
    return token == NOT_DEFINED ? 0 : token;
}

struct method_def_row method_row(const struct method *method)
{
    uint32_t token = method_token(method);
    return token ? metadata_method_def(type_metadata(method->owner), token)
                 : (struct method_def_row){0};
}

const struct method *method_canonical(const struct method *method)
{
    if (!method || !method_is_instantiation(method) || type_is_array(method->owner))
        return method;
    const struct method *canonical = method->known_canonical;
    if (canonical)
        return canonical;
    canonical = method_instance(method, type_canonical(method->owner),
                                type_list_canonical(method->owner->system, method->arguments));
    if (!type_missing_part(method->owner) && !type_list_missing_part(method->arguments))
        REMEMBER(((struct method *)method)->known_canonical, canonical);
    return canonical;
}

const struct method *method_substitute(const struct method *method,
                                       const struct generic_context *context)
{
    if (!method || !context || !(method_traits(method) & HAS_VARIABLES))
        return method;
    const struct type *owner = type_substitute(method->owner, context);
    /* An array's methods have no definition: their signatures speak of the caller's variables. */
    if (type_is_array(method->owner))
        return method_named(owner, method->name, signature_substitute(method->declared, context));
    const struct type_list *arguments =
        type_list_substitute(method->owner->system, method->arguments, context);
    return arguments ? method_instance(method, owner, arguments) : NULL;
}

struct generic_context method_context(const struct method *method)
{
    return (struct generic_context){type_arguments(method->owner), method->arguments};
}

const struct signature *method_signature(const struct method *method)
{
    if (!method)
        return NULL;
    if (!method->known_signature) {
        struct generic_context context = method_context(method);
        REMEMBER(((struct method *)method)->known_signature,
                 signature_substitute(signature_plain(method->declared), &context));
    }
    return method->known_signature;
}

const struct field *field_at(const struct type *owner, uint32_t token)
{
    const struct metadata *file = type_metadata(owner);
    if (!file)
        return NULL;
    struct type_system *system = owner->system;
    struct field parts = {owner, token};
    size_t key_size = offsetof(struct field, flags);
    const struct field *known = intern_find(system, INTERN_FIELDS, &parts, key_size);
    if (known)
        return known;
    struct token_range fields = metadata_fields_of(file, type_token(owner));
    if (token < fields.first || token >= fields.end)
        return NULL;
    struct field_row row = metadata_field(file, token);
    parts.flags = row.flags;
    parts.name = metadata_string(file, row.name);
    parts.declared = decode_field_type(type_assembly(owner), row.signature);
    parts.type = type_substitute(type_plain(parts.declared),
                                 &(struct generic_context){type_arguments(owner)});
    return parts.type ? intern(system, INTERN_FIELDS, &parts, key_size, &parts, sizeof parts)
                      : NULL;
}

const struct field *field_next_instance(const struct type *owner, const struct field *previous)
{
    const struct metadata *file = type_metadata(owner);
    if (!file)
        return NULL;
    struct token_range fields = metadata_fields_of(file, type_token(owner));
    for (uint32_t token = previous ? previous->token + 1 : fields.first; token < fields.end;
         token++)
        if (!(metadata_field(file, token).flags & FIELD_ATTR_STATIC))
            return field_at(owner, token);
    return NULL;
}

const struct field *field_find(const struct type *owner, const char *name,
                               const struct type *declared)
{
    const struct metadata *file = type_metadata(owner);
    if (!file)
        return NULL;
    struct token_range fields = metadata_fields_of(file, type_token(owner));
    for (uint32_t token = fields.first; token < fields.end; token++) {
        if (strcmp(metadata_name_of(file, token), name) != 0)
            continue;
        const struct field *field = field_at(owner, token);
        if (field && (!declared || field->declared == declared))
            return field;
    }
    return NULL;
}

bool method_is_complete(const struct method *method)
{
    return !type_list_missing_part(method->arguments) && !type_missing_part(method->owner) &&
           method->arguments->count == method->declared->arity;
}
