#include "types/constraints.h"

#include "types/casting.h"
#include "types/layout.h"
#include "types/resolve.h"

static bool can_be_made(const struct type *type)
{
    if (type_is_value(type))
        return true;
    const struct method *each = NULL;
    while (!(type_flags(type) & TYPE_ATTR_ABSTRACT) &&
           (each = method_next_named(type, ".ctor", each))) {
        if (!each->declared->parameters->count)
            return (method_row(each).flags & MEMBER_ACCESS_MASK) == ACCESS_PUBLIC;
    }
    return false;
}

static bool is_of_the_kind(const struct type *argument, uint32_t flags)
{
    bool is_value = type_is_value(argument);
    return !(flags & GENERIC_ATTR_CLASS && is_value) &&
           !(flags & GENERIC_ATTR_STRUCT && (!is_value || type_is_nullable(argument))) &&
           !(flags & GENERIC_ATTR_NEW && !can_be_made(argument)) &&
           (flags & GENERIC_ATTR_ALLOWS_REF_STRUCT || !is_value || !type_is_byref_like(argument));
}

static bool is_within_bounds(const struct type *argument, const struct assembly *scope,
                             uint32_t parameter, const struct generic_context *context)
{
    const struct metadata *file = assembly_metadata(scope);
    struct token_range rows = metadata_find(file, TABLE_GENERIC_PARAM_CONSTRAINT,
                                            COLUMN(generic_param_constraint, owner), parameter);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        const struct type *bound =
            resolve_type(scope, metadata_generic_param_constraint(file, row).constraint, context);
        if (!bound || (!(bound->traits & HAS_CANON) && !type_is_assignable(argument, bound)))
            return false;
    }
    return true;
}

/* `generic` is the token of `owner`, or of one of its methods. */
static bool arguments_fit(const struct type_list *arguments, const struct type *owner,
                          uint32_t generic, const struct generic_context *context)
{
    const struct metadata *file = type_metadata(owner);
    if (!file)
        return false;
    uint32_t parameter = metadata_generic_params_of(file, generic).first;
    for (uint32_t i = 0; i < arguments->count; i++, parameter++) {
        const struct type *argument = arguments->items[i];
        if (!type_meets_constraints(argument))
            return false;
        if (!(argument->traits & HAS_CANON) &&
            (!is_of_the_kind(argument, metadata_generic_param(file, parameter).flags) ||
             !is_within_bounds(argument, type_assembly(owner), parameter, context)))
            return false;
    }
    return true;
}

bool type_meets_constraints(const struct type *type)
{
    while (type->kind >= TYPE_VECTOR && type->kind <= TYPE_BYREF)
        type = type->element;
    return type->kind != TYPE_INSTANCE || arguments_fit(type->arguments, type, type_token(type),
                                                        &(struct generic_context){type->arguments});
}

bool method_meets_constraints(const struct method *method)
{
    struct generic_context context = method_context(method);
    return type_meets_constraints(method->owner) &&
           (!method->arguments->count ||
            arguments_fit(method->arguments, method->owner, method_token(method), &context));
}
