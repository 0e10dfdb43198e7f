#include "types/system.h"

const struct type *resolve_type(const struct assembly *scope, uint32_t token,
                                const struct generic_context *context)
{
    return type_substitute(type_plain(decode_type_token(scope, token)), context);
}

/* A reference spells its signature in the variables of the type that it names, so that is how each
 * base type's methods are compared. */
static const struct method *find_inherited(const struct method *reference)
{
    if (strcmp(reference->name, ".ctor") == 0 || strcmp(reference->name, ".cctor") == 0)
        return NULL;
    const struct type *base = type_base(reference->definition->owner);
    for (unsigned depth = 0; base && depth < TYPE_MOST_DEPTH; base = type_base(base), depth++) {
        struct generic_context inside = {type_arguments(base)};
        struct generic_context outside = {type_arguments(reference->owner)};
        for (const struct method *method = NULL;
             (method = method_next_named(base, reference->name, method));)
            if (signature_substitute(method->declared, &inside) == reference->declared)
                return method_instance(method, type_substitute(base, &outside), NULL);
    }
    return NULL;
}

const struct method *method_or_inherited(const struct method *method)
{
    if (!method || method_token(method) || !type_token(method->owner))
        return method;
    const struct method *inherited = find_inherited(method);
    return inherited ? method_instance(inherited, inherited->owner, method->arguments) : method;
}

/* What an earlier reference with the same name and signature stands for, if one is at hand. */
static const struct method *recent_namesake(const struct assembly *scope, uint32_t token,
                                            struct member_ref_row row)
{
    _Atomic uint32_t *recent = scope_of(scope)->recent_references;
    if (!recent)
        return NULL;
    const struct metadata *file = assembly_metadata(scope);
    recent +=
        hash_u64((uint64_t)row.name << 32 | row.signature) % file->row_counts[TABLE_MEMBER_REF];
    uint32_t earlier = *recent;
    REMEMBER(*recent, token);
    struct member_ref_row other = metadata_member_ref(file, earlier);
    return earlier && other.name == row.name && other.signature == row.signature
               ? *scope_memo(scope, earlier)
               : NULL;
}

static const struct method *method_at_member_ref(const struct assembly *scope, uint32_t token)
{
    const struct metadata *file = assembly_metadata(scope);
    struct member_ref_row row = metadata_member_ref(file, token);
    if (token_table(row.parent) == TABLE_METHOD_DEF) /* a vararg call site */
        return method_defined(scope, row.parent);
    const struct type *owner = resolve_type(scope, row.parent, NULL);
    const struct method *like = recent_namesake(scope, token, row);
    if (like && owner && like->definition->owner == type_definition(owner))
        return method_instance(like, owner, NULL);
    return method_named(owner, metadata_string(file, row.name),
                        like ? like->declared : decode_signature(scope, row.signature));
}

static const struct method *method_at_spec(const struct assembly *scope, uint32_t token)
{
    struct method_spec_row row = metadata_method_spec(assembly_metadata(scope), token);
    const struct method *generic = resolve_method_as_named(scope, row.method);
    const struct type_list *arguments = type_list_plain(
        scope->system, decode_list(scope, row.instantiation, SIGNATURE_INSTANTIATION));
    if (!generic || !arguments || !arguments->count)
        return NULL;
    return method_instance(generic, generic->owner, arguments);
}

const struct method *resolve_method_as_named(const struct assembly *scope, uint32_t token)
{
    enum table table = token_table(token);
    if (table != TABLE_MEMBER_REF && table != TABLE_METHOD_SPEC)
        return method_defined(scope, token);
    token_memo *memo = scope_memo(scope, token);
    const struct method *method = memo ? *memo : NULL;
    if (memo && !method) {
        method = (table == TABLE_MEMBER_REF ? method_at_member_ref : method_at_spec)(scope, token);
        REMEMBER(*memo, method);
    }
    return method;
}

const struct method *resolve_method(const struct assembly *scope, uint32_t token,
                                    const struct generic_context *context)
{
    return method_substitute(method_or_inherited(resolve_method_as_named(scope, token)), context);
}

bool resolve_is_field(const struct assembly *scope, uint32_t token)
{
    const struct metadata *file = assembly_metadata(scope);
    if (!file || token_table(token) != TABLE_MEMBER_REF)
        return token_table(token) == TABLE_FIELD;
    struct bytes signature = metadata_blob(file, metadata_member_ref(file, token).signature);
    return signature.size && signature.data[0] == SIGNATURE_FIELD;
}

static const struct field *field_at_token(const struct assembly *scope, uint32_t token,
                                          const struct generic_context *context)
{
    const struct metadata *file = assembly_metadata(scope);
    if (token_table(token) == TABLE_FIELD)
        return field_at(decode_type_token(scope, metadata_owner_of(file, token)), token);
    struct member_ref_row row = metadata_member_ref(file, token);
    const struct type *declared = decode_field_type(scope, row.signature);
    if (!declared)
        return NULL;
    return field_find(resolve_type(scope, row.parent, context), metadata_string(file, row.name),
                      declared);
}

const struct field *resolve_field(const struct assembly *scope, uint32_t token,
                                  const struct generic_context *context)
{
    token_memo *memo = scope_field_memo(scope, token);
    if (!memo)
        return NULL;
    const struct field *field = *memo;
    if (!field)
        REMEMBER(*memo, field = field_at_token(scope, token, NULL));
    if (!field) /* the owner may be a bare variable */
        return field_at_token(scope, token, context);
    const struct type *owner = type_substitute(field->owner, context);
    return owner == field->owner ? field : field_at(owner, field->token);
}

const struct signature *resolve_signature(const struct assembly *scope, uint32_t token,
                                          const struct generic_context *context)
{
    const struct metadata *file = assembly_metadata(scope);
    if (!file)
        return NULL;
    uint32_t blob = metadata_standalone_sig(file, token).signature;
    return signature_substitute(decode_signature(scope, blob), context);
}

const struct type_list *resolve_locals(const struct assembly *scope, uint32_t token,
                                       const struct generic_context *context)
{
    const struct metadata *file = assembly_metadata(scope);
    if (!file || !token)
        return file ? scope->system->empty_list : NULL;
    token_memo *memo = token_table(token) == TABLE_STANDALONE_SIG ? scope_memo(scope, token) : NULL;
    if (memo && !*memo)
        REMEMBER(*memo, decode_list(scope, metadata_standalone_sig(file, token).signature,
                                    SIGNATURE_LOCALS));
    return memo ? type_list_substitute(scope->system, *memo, context) : NULL;
}

bool type_is_pinned(const struct type *local)
{
    while (local->kind == TYPE_MODIFIED)
        local = local->element;
    return local->kind == TYPE_PINNED;
}
