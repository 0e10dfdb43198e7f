/* Types from types: substitution, the plain form and the canonical form. Each is a function that
 * decides about one type, and leaves the types inside it to map_parts. */
#include "types/system.h"

typedef const struct type *type_map(const struct type *type, const struct generic_context *context);

static const struct type_list *map_list(struct type_system *system, const struct type_list *list,
                                        type_map *map, const struct generic_context *context)
{
    if (!list)
        return NULL;
    AUTO(list_room_close) struct list_room room;
    list_room_open(&room, list->count);
    bool changed = false;
    for (uint32_t i = 0; i < list->count; i++) {
        room.items[i] = map(list->items[i], context);
        changed |= room.items[i] != list->items[i];
    }
    return changed ? type_list_of(system, room.items, list->count) : list;
}

/* `map` changes only what has `trait`. */
static const struct signature *map_signature(const struct signature *signature,
                                             enum type_trait trait, type_map *map,
                                             const struct generic_context *context)
{
    if (!signature || !((signature->result->traits | signature->parameters->traits) & trait))
        return signature;
    struct signature parts = *signature;
    parts.result = map(signature->result, context);
    parts.parameters = map_list(signature->result->system, signature->parameters, map, context);
    bool same = parts.result == signature->result && parts.parameters == signature->parameters;
    return same ? signature : signature_of(parts);
}

static const struct type *map_parts(const struct type *type, type_map *map,
                                    const struct generic_context *context)
{
    if (type->kind == TYPE_INSTANCE)
        return type_instance(type->generic, map_list(type->system, type->arguments, map, context));
    if (type->kind == TYPE_FUNCTION_POINTER) /* which only substitution looks into */
        return type_function_pointer(signature_substitute(type->signature, context));
    struct type parts = type_blank(type->system, type->kind);
    parts.number = type->number;
    parts.element = map(type->element, context);
    parts.modifier = type->modifier ? map(type->modifier, context) : NULL;
    parts.bounds = type->bounds;
    return type_intern(&parts);
}

const struct type *type_substitute(const struct type *type, const struct generic_context *context)
{
    if (!type || !context || !(type->traits & HAS_VARIABLES))
        return type;
    if (type->kind != TYPE_VARIABLE && type->kind != TYPE_METHOD_VARIABLE)
        return map_parts(type, type_substitute, context);
    const struct type_list *arguments =
        type->kind == TYPE_VARIABLE ? context->type_arguments : context->method_arguments;
    if (!arguments || !arguments->count)
        return type;
    return type->number < arguments->count ? arguments->items[type->number] : NULL;
}

const struct type_list *type_list_substitute(struct type_system *system,
                                             const struct type_list *list,
                                             const struct generic_context *context)
{
    return list && (list->traits & HAS_VARIABLES) ? map_list(system, list, type_substitute, context)
                                                  : list;
}

const struct signature *signature_substitute(const struct signature *signature,
                                             const struct generic_context *context)
{
    return map_signature(signature, HAS_VARIABLES, type_substitute, context);
}

static const struct type *plain(const struct type *type, const struct generic_context *context)
{
    if (!type || !(type->traits & HAS_MODIFIERS))
        return type;
    if (type->kind == TYPE_MODIFIED || type->kind == TYPE_PINNED)
        return plain(type->element, context);
    if (type->kind == TYPE_ARRAY)
        return type_array(plain(type->element, context), type->number);
    return map_parts(type, plain, context);
}

const struct type *type_plain(const struct type *type)
{
    return plain(type, NULL);
}

const struct type_list *type_list_plain(struct type_system *system, const struct type_list *list)
{
    return list && (list->traits & HAS_MODIFIERS) ? map_list(system, list, plain, NULL) : list;
}

const struct signature *signature_plain(const struct signature *signature)
{
    return map_signature(signature, HAS_MODIFIERS, plain, NULL);
}

static const struct type *canonical_argument(const struct type *type,
                                             const struct generic_context *context)
{
    (void)context;
    if (type_is_reference(type))
        return type->system->canon;
    return type && type->kind == TYPE_INSTANCE ? type_canonical(type) : type;
}

const struct type *type_canonical_argument(const struct type *type)
{
    return canonical_argument(type, NULL);
}

const struct type_list *type_list_canonical(struct type_system *system,
                                            const struct type_list *arguments)
{
    return map_list(system, arguments, canonical_argument, NULL);
}

const struct type *type_canonical(const struct type *type)
{
    if (!type || (type->kind != TYPE_INSTANCE && !type_is_array(type)))
        return type;
    const struct type *canonical = type->known_canonical;
    if (canonical)
        return canonical;
    canonical = map_parts(type, canonical_argument, NULL);
    /* What a missing type is taken for can change with the next signature that names it. */
    if (!type_missing_part(type))
        REMEMBER(((struct type *)type)->known_canonical, canonical);
    return canonical;
}
