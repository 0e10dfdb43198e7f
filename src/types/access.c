#include "types/access.h"

#include <strings.h>

static enum member_access access_of(const struct type *definition)
{
    static const uint8_t BY_VISIBILITY[] = {
        ACCESS_ASSEMBLY,
        ACCESS_PUBLIC,
        ACCESS_PUBLIC,
        ACCESS_PRIVATE,
        ACCESS_FAMILY,
        ACCESS_ASSEMBLY,
        ACCESS_FAMILY_AND_ASSEMBLY,
        ACCESS_FAMILY_OR_ASSEMBLY,
    };
    return BY_VISIBILITY[type_flags(definition) & TYPE_ATTR_VISIBILITY_MASK];
}

bool member_is_public(const struct type *owner, uint32_t flags)
{
    owner = type_definition(owner);
    while (owner && access_of(owner) == ACCESS_PUBLIC)
        owner = owner->enclosing;
    return !owner && (flags & MEMBER_ACCESS_MASK) == ACCESS_PUBLIC;
}

/* The attribute's argument is a simple name, with a public key after a comma. */
static bool names_friend(struct bytes argument, const char *name)
{
    struct cursor in = cursor_over(argument, 0);
    cursor_skip(&in, sizeof(uint16_t));
    struct bytes text = cursor_bytes(&in, cursor_compressed(&in));
    size_t length = strlen(name);
    return text.size >= length && !strncasecmp((const char *)text.data, name, length) &&
           (text.size == length || text.data[length] == ',');
}

static bool is_friend(const struct type *owner, const struct type *user)
{
    const struct metadata *file = type_metadata(owner);
    struct token_range rows =
        metadata_find(file, TABLE_CUSTOM_ATTRIBUTE, COLUMN(custom_attribute, parent),
                      token_of(TABLE_ASSEMBLY, 1));
    for (uint32_t token = rows.first; token < rows.end; token++) {
        if (metadata_attribute_is(file, token, "System.Runtime.CompilerServices",
                                  "InternalsVisibleToAttribute") &&
            names_friend(metadata_blob(file, metadata_custom_attribute(file, token).value),
                         assembly_name(type_assembly(user))))
            return true;
    }
    return false;
}

static bool derives_from(const struct type *type, const struct type *definition, unsigned depth)
{
    if (!type || depth > TYPE_MOST_DEPTH)
        return false;
    if (type_definition(type) == definition)
        return true;
    const struct type_list *interfaces =
        type_is_interface(definition) ? type_interfaces(type) : NULL;
    for (uint32_t i = 0; interfaces && i < interfaces->count; i++) {
        if (type_definition(interfaces->items[i]) == definition)
            return true;
    }
    return derives_from(type_base(type), definition, depth + 1);
}

static bool is_family(const struct type *owner, const struct type *user)
{
    for (user = type_definition(user); user; user = user->enclosing) {
        if (derives_from(user, type_definition(owner), 0))
            return true;
    }
    return false;
}

bool member_is_accessible(const struct type *owner, uint32_t flags, const struct type *user)
{
    if ((flags & MEMBER_ACCESS_MASK) == ACCESS_PUBLIC ||
        type_assembly(owner) == type_assembly(user))
        return true;
    switch (flags & MEMBER_ACCESS_MASK) {
    case ACCESS_ASSEMBLY:
        return is_friend(owner, user);
    case ACCESS_FAMILY:
        return is_family(owner, user);
    case ACCESS_FAMILY_OR_ASSEMBLY:
        return is_family(owner, user) || is_friend(owner, user);
    case ACCESS_FAMILY_AND_ASSEMBLY:
        return is_family(owner, user) && is_friend(owner, user);
    default:
        return false;
    }
}

bool type_is_accessible(const struct type *type, const struct type *user)
{
    while (type->kind >= TYPE_VECTOR && type->kind <= TYPE_BYREF)
        type = type->element;
    if (type->primitive || type->kind > TYPE_INSTANCE)
        return true;
    for (uint32_t i = 0; type->kind == TYPE_INSTANCE && i < type->arguments->count; i++) {
        if (!type_is_accessible(type->arguments->items[i], user))
            return false;
    }
    type = type_definition(type);
    if (type->assembly == type_assembly(user) || !type_token(type))
        return true;
    return member_is_accessible(type->enclosing ? type->enclosing : type, access_of(type), user) &&
           (!type->enclosing || type_is_accessible(type->enclosing, user));
}
