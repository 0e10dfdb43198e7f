#include "types/casting.h"

/* Hostile metadata can make interfaces and variance expand without end. */
enum { MOST_INTERFACES = 10000, MOST_NESTED_QUESTIONS = 16 };

static bool is_assignable(const struct type *from, const struct type *to, unsigned depth);

static void add_listed(const struct type *type, type_vec *interfaces)
{
    const struct type_list *listed = type_interfaces(type);
    for (uint32_t i = 0; listed && i < listed->count; i++) {
        size_t known = 0;
        while (known < interfaces->count && interfaces->items[known] != listed->items[i])
            known++;
        if (known == interfaces->count && known < MOST_INTERFACES)
            vec_push(interfaces, listed->items[i]);
    }
}

void type_collect_interfaces(const struct type *type, bool inherited, type_vec *interfaces)
{
    size_t next = interfaces->count;
    for (unsigned depth = 0; type && depth < TYPE_MOST_DEPTH; depth++) {
        add_listed(type, interfaces);
        type = inherited ? type_base(type) : NULL;
    }
    for (; next < interfaces->count; next++)
        add_listed(interfaces->items[next], interfaces);
}

/* Without boxing, as variance demands. */
static bool converts_by_reference(const struct type *from, const struct type *to, unsigned depth)
{
    return from == to || (type_is_reference(from) && is_assignable(from, to, depth + 1));
}

static bool is_variant_of(const struct type *from, const struct type *to, unsigned depth)
{
    if (from->kind != TYPE_INSTANCE || to->kind != TYPE_INSTANCE || from->generic != to->generic ||
        from->arguments->count != to->arguments->count)
        return false;
    const struct metadata *file = type_metadata(from);
    uint32_t first = file ? metadata_generic_params_of(file, type_token(from)).first : 0;
    for (uint32_t i = 0; i < from->arguments->count; i++) {
        const struct type *given = from->arguments->items[i], *wanted = to->arguments->items[i];
        uint32_t flags = file ? metadata_generic_param(file, first + i).flags : 0;
        if (given != wanted &&
            !(flags & GENERIC_ATTR_COVARIANT && converts_by_reference(given, wanted, depth)) &&
            !(flags & GENERIC_ATTR_CONTRAVARIANT && converts_by_reference(wanted, given, depth)))
            return false;
    }
    return true;
}

bool type_is_variant_of(const struct type *from, const struct type *to)
{
    return is_variant_of(from, to, 0);
}

bool type_is_vector_interface(const struct type *type)
{
    static const char *const NAMES[] = {"IList`1", "ICollection`1", "IEnumerable`1",
                                        "IReadOnlyList`1", "IReadOnlyCollection`1"};
    for (size_t i = 0; type->kind == TYPE_INSTANCE && i < COUNT_OF(NAMES); i++)
        if (type->generic ==
            type_named(assembly_core(type->system), "System.Collections.Generic", NAMES[i]))
            return true;
    return false;
}

/* Arrays of integers of one size are interchangeable, whatever their sign or enum. */
static enum element signed_storage(const struct type *type)
{
    const struct type *underlying = type_is_value(type) ? type_enum_underlying(type) : NULL;
    enum element element = (underlying ? underlying : type)->primitive;
    switch (element) {
    case ELEMENT_U1:
    case ELEMENT_U2:
    case ELEMENT_U4:
    case ELEMENT_U8:
    case ELEMENT_U:
        return element - 1;
    default:
        return type_is_value(type) ? element : ELEMENT_NONE;
    }
}

static bool elements_convert(const struct type *from, const struct type *to, unsigned depth)
{
    return converts_by_reference(from, to, depth) ||
           (signed_storage(from) && signed_storage(from) == signed_storage(to));
}

static bool has_interface(const struct type *type, const struct type *wanted, unsigned depth)
{
    if (type->kind == TYPE_VECTOR && type_is_vector_interface(wanted))
        return elements_convert(type->element, wanted->arguments->items[0], depth);
    AUTO_VEC type_vec interfaces = {0};
    type_collect_interfaces(type, true, &interfaces);
    VEC_EACH (interface, &interfaces)
        if (*interface == wanted || is_variant_of(*interface, wanted, depth))
            return true;
    return false;
}

static bool is_assignable(const struct type *from, const struct type *to, unsigned depth)
{
    if (from == to)
        return true;
    if (depth > MOST_NESTED_QUESTIONS || !(type_is_reference(from) || type_is_value(from)))
        return false;
    if (to->primitive == ELEMENT_OBJECT || is_variant_of(from, to, depth))
        return true;
    if (type_is_array(to))
        return from->kind == to->kind && from->number == to->number &&
               elements_convert(from->element, to->element, depth);
    if (type_is_interface(to))
        return has_interface(from, to, depth);
    for (unsigned steps = 0; from && from != to && steps < TYPE_MOST_DEPTH; steps++)
        from = type_base(from);
    return from == to;
}

bool type_is_assignable(const struct type *from, const struct type *to)
{
    return is_assignable(from, to, 0);
}
