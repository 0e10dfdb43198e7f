/* What a type's definition says about it. An answer is worked out without a lock and then
 * remembered: threads that race reach the same one. */
#include "types/system.h"

const struct type_list *type_arguments(const struct type *type)
{
    if (!type)
        return NULL;
    return type->kind == TYPE_INSTANCE ? type->arguments : type->system->empty_list;
}

const struct assembly *type_assembly(const struct type *type)
{
    switch (type->kind) {
    case TYPE_NAMED:
    case TYPE_INSTANCE:
        return type_definition(type)->assembly;
    case TYPE_FUNCTION_POINTER:
    case TYPE_VARIABLE:
    case TYPE_METHOD_VARIABLE:
        return type->system->core;
    default:
        return type_assembly(type->element);
    }
}

static uint32_t find_definition(const struct type *type)
{
    uint32_t enclosing = type_token(type->enclosing);
    if (type->enclosing && !enclosing)
        return NOT_DEFINED;
    uint32_t token = scope_find_type(type->assembly, enclosing, type->namespace, type->name);
    return token_table(token) == TABLE_TYPE_DEF ? token : NOT_DEFINED;
}

uint32_t type_token(const struct type *type)
{
    if (!type || type_definition(type)->kind != TYPE_NAMED)
        return 0;
    struct type *definition = (struct type *)type_definition(type);
    uint32_t token = definition->known_token;
    if (!token)
        REMEMBER(definition->known_token, token = find_definition(definition));
    return token == NOT_DEFINED ? 0 : token;
}

const struct metadata *type_metadata(const struct type *type)
{
    return type_token(type) ? assembly_metadata(type_definition(type)->assembly) : NULL;
}

uint32_t type_flags(const struct type *type)
{
    uint32_t token = type_token(type);
    return token ? metadata_type_def(type_metadata(type), token).flags : 0;
}

uint32_t type_arity(const struct type *type)
{
    uint32_t token = type_token(type);
    return token ? metadata_arity_of(type_metadata(type), token) : 0;
}

const struct type *type_list_missing_part(const struct type_list *list)
{
    const struct type *missing = NULL;
    for (uint32_t i = 0; !missing && i < list->count; i++)
        missing = type_missing_part(list->items[i]);
    return missing;
}

const struct type *signature_missing_part(const struct signature *signature)
{
    const struct type *missing = type_missing_part(signature->result);
    return missing ? missing : type_list_missing_part(signature->parameters);
}

static const struct type *find_missing_part(const struct type *type)
{
    switch (type->kind) {
    case TYPE_NAMED:
        return type->primitive || type == type->system->canon || type_token(type) ? NULL : type;
    case TYPE_INSTANCE:
        if (type_arity(type) != type->arguments->count)
            return type->generic;
        return type_list_missing_part(type->arguments);
    case TYPE_FUNCTION_POINTER:
        return signature_missing_part(type->signature);
    case TYPE_VARIABLE:
    case TYPE_METHOD_VARIABLE:
        return NULL;
    default: {
        const struct type *missing = type->modifier ? type_missing_part(type->modifier) : NULL;
        return missing ? missing : type_missing_part(type->element);
    }
    }
}

const struct type *type_missing_part(const struct type *type)
{
    if (type->known_whole)
        return NULL;
    const struct type *missing = find_missing_part(type);
    if (!missing)
        REMEMBER(((struct type *)type)->known_whole, true);
    return missing;
}

const struct type *type_base(const struct type *type)
{
    if (type && (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY))
        return type_named(type->system->core, "System", "Array");
    uint32_t token = type_token(type);
    uint32_t extends = token ? metadata_type_def(type_metadata(type), token).extends : 0;
    if (!extends)
        return NULL;
    return resolve_type(type_assembly(type), extends,
                        &(struct generic_context){type_arguments(type)});
}

/* Where the facades are missing, a core type cannot be followed home, so its name must do. */
static bool is_core_type(const struct type *type, const char *name)
{
    return type && type->kind == TYPE_NAMED && !type->enclosing && strcmp(type->name, name) == 0 &&
           strcmp(type->namespace, "System") == 0 &&
           (type->assembly == type->system->core || !type_token(type));
}

static enum category find_category(const struct type *type)
{
    if (!type_token(type))
        return CATEGORY_UNDEFINED;
    /* Decoding a generic base could ask for this category again. */
    uint32_t extends = metadata_type_def(type_metadata(type), type_token(type)).extends;
    if (token_table(extends) == TABLE_TYPE_SPEC)
        return CATEGORY_REFERENCE;
    const struct type *base = type_base(type);
    bool is_value = is_core_type(base, "Enum") ||
                    (is_core_type(base, "ValueType") && !is_core_type(type, "Enum"));
    return is_value ? CATEGORY_VALUE : CATEGORY_REFERENCE;
}

enum category type_category(const struct type *type)
{
    if (!type || type_definition(type)->kind != TYPE_NAMED)
        return CATEGORY_UNKNOWN;
    struct type *definition = (struct type *)type_definition(type);
    enum category category = definition->known_category;
    if (!category)
        definition->known_category = category = find_category(definition);
    if (category != CATEGORY_UNDEFINED)
        return category;
    /* If claims conflict, the outcome must not depend on which thread's came first. */
    unsigned claims = definition->claimed_categories;
    return claims & CATEGORY_VALUE ? CATEGORY_VALUE : claims;
}

bool type_is_value(const struct type *type)
{
    return type_category(type) == CATEGORY_VALUE;
}

bool type_is_reference(const struct type *type)
{
    return type && (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY ||
                    type_category(type) == CATEGORY_REFERENCE);
}

bool type_is_interface(const struct type *type)
{
    return type_flags(type) & TYPE_ATTR_INTERFACE;
}

const struct type *type_enum_underlying(const struct type *type)
{
    if (!type_is_value(type) || type->primitive ||
        !is_core_type(type_base(type_definition(type)), "Enum"))
        return NULL;
    const struct metadata *file = type_metadata(type);
    struct token_range fields = metadata_fields_of(file, type_token(type));
    for (uint32_t token = fields.first; token < fields.end; token++) {
        struct field_row field = metadata_field(file, token);
        if (field.flags & FIELD_ATTR_STATIC)
            continue;
        const struct type *value =
            type_plain(decode_field_type(type_assembly(type), field.signature));
        return value && value->primitive && type_is_value(value) ? value : NULL;
    }
    return NULL;
}

static const struct type_list *read_interfaces(const struct type *type)
{
    const struct metadata *file = type_metadata(type);
    struct token_range rows =
        metadata_find(file, TABLE_INTERFACE_IMPL, COLUMN(interface_impl, type), type_token(type));
    struct generic_context context = {type_arguments(type)};
    AUTO(list_room_close) struct list_room room;
    list_room_open(&room, rows.end - rows.first);
    for (uint32_t token = rows.first; token < rows.end; token++)
        room.items[token - rows.first] = resolve_type(
            type_assembly(type), metadata_interface_impl(file, token).interface, &context);
    return type_list_of(type->system, room.items, rows.end - rows.first);
}

const struct type_list *type_interfaces(const struct type *type)
{
    if (!type_token(type))
        return type ? type->system->empty_list : NULL;
    const struct type_list *list = type->known_interfaces;
    if (!list)
        REMEMBER(((struct type *)type)->known_interfaces, list = read_interfaces(type));
    return list;
}
