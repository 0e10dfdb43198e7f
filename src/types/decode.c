/* Type tokens and signature blobs (ECMA-335 II.23.2), decoded into types. A decoder returns NULL on
 * a fault; the constructors pass that on. `depth` counts nesting, through TypeSpecs too, so that a
 * cycle ends. */
#include "types/system.h"

struct decoder {
    const struct assembly *scope;
    struct cursor in;
    unsigned depth;
};

static const struct type *read_type(struct decoder *decoder);
static const struct type *type_at(const struct assembly *scope, uint32_t token, unsigned depth);

static struct decoder decoder_over(const struct assembly *scope, uint32_t blob, unsigned depth)
{
    return (struct decoder){scope, cursor_over(metadata_blob(assembly_metadata(scope), blob), 0),
                            depth};
}

/* A scope that takes no part in binding defines its types under its file's name. */
static const struct assembly *home_of(const struct assembly *scope)
{
    return scope_of(scope)->folded_name
               ? scope
               : assembly_named(scope->system, scope_of(scope)->file->name);
}

/* The file that is bound under this name may lack the type, and a signature has to say which it is.
 */
static void claim_category(const struct type *type, const struct metadata *file, uint32_t token)
{
    uint32_t base = metadata_type_def(file, token).extends;
    const char *name = metadata_name_of(file, base);
    bool is_value = strcmp(metadata_namespace_of(file, base), "System") == 0 &&
                    (strcmp(name, "ValueType") == 0 || strcmp(name, "Enum") == 0);
    ((struct type *)type)->claimed_categories |= is_value ? CATEGORY_VALUE : CATEGORY_REFERENCE;
}

static const struct type *type_at_def(const struct assembly *scope, uint32_t token, unsigned depth)
{
    const struct metadata *file = assembly_metadata(scope);
    const char *namespace = metadata_namespace_of(file, token),
               *name = metadata_name_of(file, token);
    uint32_t enclosing = metadata_owner_of(file, token);
    const struct type *type = enclosing
                                  ? type_nested(type_at(scope, enclosing, depth), namespace, name)
                                  : type_named(home_of(scope), namespace, name);
    if (type && home_of(scope) != scope)
        claim_category(type, file, token);
    /* The second of two types with one name has no name of its own to go by. */
    return home_of(scope) != scope || type_token(type) == token ? type : NULL;
}

static const struct type *type_at_ref(const struct assembly *scope, uint32_t token, unsigned depth)
{
    const struct metadata *file = assembly_metadata(scope);
    struct type_ref_row row = metadata_type_ref(file, token);
    const char *namespace = metadata_string(file, row.namespace),
               *name = metadata_string(file, row.name);
    switch (token_table(row.scope)) {
    case TABLE_TYPE_REF:
        return type_nested(type_at(scope, row.scope, depth), namespace, name);
    case TABLE_MODULE:
        return type_named(home_of(scope), namespace, name);
    case TABLE_ASSEMBLY_REF:
        return type_named(resolve_assembly(scope, row.scope), namespace, name);
    default: { /* .NET has no assemblies of several modules, but see scope_bind_module */
        token_memo *module = row.scope ? scope_memo(scope, row.scope) : NULL;
        return module && *module ? type_named(*module, namespace, name) : NULL;
    }
    }
}

void scope_bind_module(const struct assembly *scope, uint32_t module_ref,
                       const struct assembly *assembly)
{
    token_memo *memo = scope_memo(scope, module_ref);
    if (memo)
        *memo = assembly;
}

const struct assembly *resolve_assembly(const struct assembly *scope, uint32_t token)
{
    token_memo *memo = token_table(token) == TABLE_ASSEMBLY_REF ? scope_memo(scope, token) : NULL;
    if (memo && !*memo)
        *memo = assembly_named(scope->system, metadata_name_of(assembly_metadata(scope), token));
    return memo ? *memo : NULL;
}

static const struct type *type_at(const struct assembly *scope, uint32_t token, unsigned depth)
{
    enum table table = token_table(token);
    if (table != TABLE_TYPE_DEF && table != TABLE_TYPE_REF && table != TABLE_TYPE_SPEC)
        return NULL;
    token_memo *memo = scope_memo(scope, token);
    const struct type *type = memo ? *memo : NULL;
    if (type || !memo || depth >= TYPE_MOST_DEPTH)
        return type;
    if (table == TABLE_TYPE_SPEC) {
        uint32_t blob = metadata_type_spec(assembly_metadata(scope), token).signature;
        struct decoder decoder = decoder_over(scope, blob, depth + 1);
        type = read_type(&decoder);
    } else {
        type = (table == TABLE_TYPE_DEF ? type_at_def : type_at_ref)(scope, token, depth + 1);
    }
    if (type)
        REMEMBER(*memo, type);
    return type;
}

static const struct type *read_token(struct decoder *decoder)
{
    return type_at(decoder->scope, cursor_type_token(&decoder->in), decoder->depth);
}

void type_system_check_categories(struct type_system *system)
{
    system->checks_categories = true;
}

/* A profile is no assembly, and may well be older than the type. */
static bool is_false_claim(const struct assembly *scope, const struct type *type,
                           enum category claim)
{
    return scope->system->checks_categories && scope_of(scope)->folded_name && type_token(type) &&
           type_category(type) != claim;
}

static const struct type *read_named(struct decoder *decoder, enum element element)
{
    const struct type *type = read_token(decoder);
    if (!type || (element != ELEMENT_CLASS && element != ELEMENT_VALUETYPE))
        return NULL;
    _Atomic uint8_t *claims = &((struct type *)type)->claimed_categories;
    enum category claim = element == ELEMENT_CLASS ? CATEGORY_REFERENCE : CATEGORY_VALUE;
    if (is_false_claim(decoder->scope, type, claim))
        return NULL;
    if (!(*claims & claim))
        *claims |= claim;
    return type;
}

/* `fixed_count`, if given, allows a sentinel and receives the number of types before it. */
static const struct type_list *read_types(struct decoder *decoder, uint32_t count,
                                          uint32_t *fixed_count)
{
    if (!cursor_has(&decoder->in, count, 1) || count > TYPE_MOST_PARTS)
        return NULL;
    AUTO(list_room_close) struct list_room room;
    list_room_open(&room, count);
    for (uint32_t i = 0; i < count; i++) {
        if (fixed_count && cursor_left(&decoder->in) && *decoder->in.at == ELEMENT_SENTINEL) {
            cursor_skip(&decoder->in, 1);
            *fixed_count = i;
        }
        room.items[i] = read_type(decoder);
        if (!room.items[i])
            return NULL;
    }
    return type_list_of(decoder->scope->system, room.items, count);
}

static const struct signature *read_signature(struct decoder *decoder)
{
    struct signature parts = {.header = cursor_u8(&decoder->in)};
    unsigned kind = parts.header & SIGNATURE_KIND_MASK;
    if (kind > SIGNATURE_VARARG && kind != SIGNATURE_UNMANAGED)
        return NULL;
    if (parts.header & SIGNATURE_GENERIC)
        parts.arity = cursor_compressed(&decoder->in);
    parts.fixed_count = cursor_compressed(&decoder->in);
    parts.result = read_type(decoder);
    parts.parameters =
        parts.result ? read_types(decoder, parts.fixed_count, &parts.fixed_count) : NULL;
    return signature_of(parts);
}

static const struct type *read_array(struct decoder *decoder)
{
    struct cursor *in = &decoder->in;
    struct type parts = type_blank(decoder->scope->system, TYPE_ARRAY);
    parts.element = read_type(decoder);
    parts.number = cursor_compressed(in);
    const uint8_t *bounds = in->at;
    uint32_t sizes = cursor_compressed(in);
    for (uint32_t i = 0; i < sizes && cursor_ok(in); i++)
        cursor_compressed(in);
    uint32_t lower_bounds = cursor_compressed(in);
    bool usual = !sizes && lower_bounds == parts.number;
    for (uint32_t i = 0; i < lower_bounds && cursor_ok(in); i++)
        usual &= cursor_compressed(in) == 0;
    if (!parts.number || parts.number > ARRAY_MOST_RANK)
        return NULL;
    if (!usual)
        parts.bounds = intern_blob(parts.system, (struct bytes){bounds, (size_t)(in->at - bounds)});
    return type_intern(&parts);
}

static const struct type *read_modified(struct decoder *decoder, bool required)
{
    struct type parts = type_blank(decoder->scope->system, TYPE_MODIFIED);
    parts.number = required;
    parts.modifier = read_token(decoder);
    parts.element = parts.modifier ? read_type(decoder) : NULL;
    return type_intern(&parts);
}

static const struct type *read_instance(struct decoder *decoder)
{
    const struct type *generic = read_named(decoder, cursor_u8(&decoder->in));
    uint32_t count = cursor_compressed(&decoder->in);
    return generic && count ? type_instance(generic, read_types(decoder, count, NULL)) : NULL;
}

static const struct type *read_element(struct decoder *decoder, enum element element)
{
    struct type_system *system = decoder->scope->system;
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
        return read_named(decoder, element);
    case ELEMENT_GENERICINST:
        return read_instance(decoder);
    case ELEMENT_VAR:
        return type_variable(system, TYPE_VARIABLE, cursor_compressed(&decoder->in));
    case ELEMENT_MVAR:
        return type_variable(system, TYPE_METHOD_VARIABLE, cursor_compressed(&decoder->in));
    case ELEMENT_SZARRAY:
        return type_vector(read_type(decoder));
    case ELEMENT_ARRAY:
        return read_array(decoder);
    case ELEMENT_PTR:
        return type_pointer(read_type(decoder));
    case ELEMENT_BYREF:
        return type_byref(read_type(decoder));
    case ELEMENT_PINNED:
        return type_wrap(TYPE_PINNED, read_type(decoder));
    case ELEMENT_FNPTR:
        return type_function_pointer(read_signature(decoder));
    case ELEMENT_CMOD_REQD:
    case ELEMENT_CMOD_OPT:
        return read_modified(decoder, element == ELEMENT_CMOD_REQD);
    default:
        return type_primitive(system, element);
    }
}

static const struct type *read_type(struct decoder *decoder)
{
    if (decoder->depth > TYPE_MOST_DEPTH)
        return NULL;
    decoder->depth++;
    const struct type *type = read_element(decoder, cursor_u8(&decoder->in));
    decoder->depth--;
    return cursor_ok(&decoder->in) ? type : NULL;
}

const struct type *decode_type_token(const struct assembly *scope, uint32_t token)
{
    return type_at(scope, token, 0);
}

const struct signature *decode_signature(const struct assembly *scope, uint32_t blob)
{
    struct decoder decoder = decoder_over(scope, blob, 0);
    return read_signature(&decoder);
}

const struct type *decode_field_type(const struct assembly *scope, uint32_t blob)
{
    struct decoder decoder = decoder_over(scope, blob, 0);
    return cursor_u8(&decoder.in) == SIGNATURE_FIELD ? read_type(&decoder) : NULL;
}

const struct type_list *decode_list(const struct assembly *scope, uint32_t blob, uint8_t header)
{
    struct decoder decoder = decoder_over(scope, blob, 0);
    if (cursor_u8(&decoder.in) != header)
        return NULL;
    return read_types(&decoder, cursor_compressed(&decoder.in), NULL);
}
