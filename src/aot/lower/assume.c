/* What compiled code takes for granted about the framework, which can be serviced without it. Each
 * assumption becomes a need, and the method runs only while all of them hold. Any other assembly is
 * known whole, since loading.c ties the method to its build. */
#include "aot/lower/state.h"
#include "types/access.h"

/* The runtime treats these layouts as part of its contract with compiled code. */
bool is_fixed_type(struct lowering *lowering, const struct type *type)
{
    if (type->primitive || !type_is_value(type))
        return true;
    if (origin_of(lowering, type) != ORIGIN_FRAMEWORK)
        return lower_layout(lowering, type)->self_contained;
    if (type->kind != TYPE_INSTANCE)
        return member_is_public(type, ACCESS_PUBLIC) && type_enum_underlying(type);
    return type_is_core(type, "System", "Span`1") || simd_is_fixed_type(type) ||
           type_is_core(type, "System", "ReadOnlySpan`1") ||
           (type_is_core(type, "System", "Nullable`1") &&
            is_fixed_type(lowering, type->arguments->items[0]));
}

void assume_body(struct lowering *lowering, const struct method *method)
{
    if (origin_of(lowering, method->owner) == ORIGIN_FRAMEWORK)
        need_symbol(lowering, (struct need){NEED_SAME_BODY, .method = method->definition});
}

void assume_layout(struct lowering *lowering, const struct type *type)
{
    if (is_fixed_type(lowering, type))
        return;
    lower_layout(lowering, type);
    need_symbol(lowering, (struct need){NEED_SAME_LAYOUT, .type = type});
}

static bool has_fixed_offset(struct lowering *lowering, const struct field *field,
                             const struct layout *layout)
{
    const struct type *owner = field->owner;
    bool is_known = origin_of(lowering, owner) != ORIGIN_FRAMEWORK;
    if (!(field->flags & FIELD_ATTR_STATIC))
        return is_known ? layout_offset(layout, field) < layout->settled_size
                        : type_is_value(owner) && is_fixed_type(lowering, owner);
    return is_known && layout->has_settled_statics;
}

uint32_t lower_offset(struct lowering *lowering, const struct field *field)
{
    const struct type *owner = concrete(lowering, field->owner);
    if (owner != field->owner)
        field = field_at(owner, field->token);
    const struct layout *layout = lower_layout(lowering, owner);
    uint32_t offset = layout_offset(layout, field);
    if (!has_fixed_offset(lowering, field, layout))
        need_symbol(lowering, (struct need){NEED_SAME_OFFSET, .number = offset, .field = field});
    return offset;
}
