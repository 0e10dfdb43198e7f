#include "aot/app/made_types.h"

#include "types/casting.h"
#include "types/members.h"

/* False if it was there. */
static bool add_under(struct made_types *made, const struct type *above, const struct type *type)
{
    uint64_t *index = map_slot(&made->indexes, above->id);
    if (!*index) {
        vec_push(&made->lists, (struct subtypes){0});
        *index = made->lists.count;
    }
    struct subtypes *list = &made->lists.items[*index - 1];
    if (above == type && list->has_itself)
        return false;
    list->has_itself |= above == type;
    if (list->count < COUNT_OF(list->first))
        list->first[list->count] = type;
    list->count++;
    return true;
}

void made_types_add(struct made_types *made, const struct type *type)
{
    if ((type_flags(type) & TYPE_ATTR_ABSTRACT) || type_is_value(type) ||
        !add_under(made, type, type))
        return;
    const struct type *base = type_base(type);
    for (unsigned depth = 0; base && depth < TYPE_MOST_DEPTH; depth++, base = type_base(base))
        add_under(made, base, type);
    AUTO_VEC type_vec interfaces = {0};
    type_collect_interfaces(type, true, &interfaces);
    VEC_EACH (interface, &interfaces)
        add_under(made, *interface, type);
}

struct subtypes made_types_under(const struct made_types *made, const struct type *type)
{
    uint64_t index = map_get(&made->indexes, type->id);
    return index ? made->lists.items[index - 1] : (struct subtypes){0};
}

void made_types_free(struct made_types *made)
{
    map_free(&made->indexes);
    vec_free(&made->lists);
}
