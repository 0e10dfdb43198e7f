/* Generic arguments are taken off a method at the start and put back at the end. */
#include "types/overrides.h"

#include "types/casting.h"
#include "types/resolve.h"

const struct signature *method_signature_on_owner(const struct method *method)
{
    struct generic_context context = {type_arguments(method->owner)};
    return signature_substitute(method->declared, &context);
}

/* The last of the type's own virtual methods that has this name and signature. */
static const struct method *own_virtual(const struct type *type, const char *name,
                                        const struct signature *signature, bool only_public)
{
    const struct method *found = NULL;
    if (!type_token(type))
        return NULL;
    for (const struct method *method = NULL; (method = method_next_named(type, name, method));) {
        uint32_t flags = method_row(method).flags;
        const struct method *owned = method_instance(method, type, NULL);
        if (owned && (flags & METHOD_ATTR_VIRTUAL) &&
            method_signature_on_owner(owned) == signature &&
            (!only_public || (flags & MEMBER_ACCESS_MASK) == ACCESS_PUBLIC))
            found = owned;
    }
    return found;
}

/* Signatures are compared as the overriding type's definition sees them, since M(T) and M(int) can
 * be alike in an instance. */
static const struct method *overridden_by_name(const struct method *method)
{
    if (method_row(method).flags & METHOD_ATTR_NEW_SLOT)
        return NULL;
    const struct type *exact = method->owner, *open = type_definition(exact);
    for (unsigned depth = 0; depth < TYPE_MOST_DEPTH; depth++) {
        exact = type_base(exact);
        open = type_base(open);
        if (!exact || !open)
            break;
        const struct method *found = own_virtual(open, method->name, method->declared, false);
        if (found)
            return method_instance(found, exact, NULL);
    }
    return NULL;
}

static const struct method *bare_slot(const struct method *method)
{
    for (unsigned depth = 0; depth < TYPE_MOST_DEPTH; depth++) {
        const struct method *overridden = overridden_by_name(method);
        if (!overridden)
            break;
        method = overridden;
    }
    return method;
}

static const struct method *bare(const struct method *method)
{
    return method_instance(method, method->owner, NULL);
}

static const struct method *with_arguments_of(const struct method *found, const struct method *call)
{
    return found ? method_instance(found, found->owner, call->arguments) : NULL;
}

bool explicit_override_next(const struct type *type, const char *name,
                            struct explicit_override *each)
{
    if (!type_token(type))
        return false;
    const struct metadata *file = type_metadata(type);
    const struct assembly *scope = type_assembly(type);
    struct generic_context context = {type_arguments(type)};
    struct token_range rows =
        metadata_find(file, TABLE_METHOD_IMPL, COLUMN(method_impl, type), type_token(type));
    for (each->token = MAX_OF(rows.first, each->token + 1); each->token < rows.end; each->token++) {
        struct method_impl_row row = metadata_method_impl(file, each->token);
        if (strcmp(metadata_name_of(file, row.declaration), name) != 0)
            continue;
        each->declared = resolve_method(scope, row.declaration, &context);
        each->body = resolve_method(scope, row.body, &context);
        if (each->declared)
            return true;
    }
    return false;
}

/* The body of the type's own MethodImpl for `wanted`, an interface's method or a class's slot. */
static const struct method *own_explicit(const struct type *type, const struct method *wanted)
{
    for (struct explicit_override each = {0}; explicit_override_next(type, wanted->name, &each);) {
        if ((type_is_interface(each.declared->owner) ? each.declared : bare_slot(each.declared)) !=
            wanted)
            continue;
        bool is_own = each.body && type_definition(each.body->owner) == type_definition(type);
        return is_own ? method_instance(each.body, type, NULL) : each.body;
    }
    return NULL;
}

static const struct method *own_override(const struct type *type, const struct method *slot)
{
    if (!type_token(type))
        return NULL;
    for (const struct method *each = NULL; (each = method_next_named(type, slot->name, each));) {
        const struct method *owned = method_instance(each, type, NULL);
        if (owned && (method_row(owned).flags & METHOD_ATTR_VIRTUAL) && bare_slot(owned) == slot)
            return owned;
    }
    return NULL;
}

/* A MethodImpl, as for a covariant return, hands the slot on to its body's slot. */
static const struct method *class_implementation(const struct type *type,
                                                 const struct method *method)
{
    if (!method || !(method_row(method).flags & METHOD_ATTR_VIRTUAL))
        return method;
    const struct method *slot = bare_slot(method);
    const struct type *level = type;
    for (unsigned steps = 0; level && steps < TYPE_MOST_PARTS; steps++) {
        const struct method *found = own_explicit(level, slot);
        if (found && bare_slot(found) != slot) {
            slot = bare_slot(found);
            level = type;
            continue;
        }
        found = found ? found : own_override(level, slot);
        if (found)
            return found;
        level = type_base(level);
    }
    return NULL;
}

bool method_is_inherited(const struct type *type, const struct method *method,
                         const struct method *inherited)
{
    const struct method *slot = bare_slot(bare(method));
    return bare_slot(bare(inherited)) == slot && !own_explicit(type, slot) &&
           !own_override(type, slot);
}

static const struct method *own_by_name(const struct type *type, const struct method *wanted)
{
    return method_row(wanted).flags & METHOD_ATTR_STATIC
               ? NULL
               : own_virtual(type, wanted->name, method_signature_on_owner(wanted), true);
}

/* What one type that lists the interface provides itself. The first to list it may also use the
 * methods that it inherits. */
static const struct method *provided_by(const struct type *type, const struct method *wanted)
{
    const struct method *found = own_explicit(type, wanted);
    found = found ? found : own_by_name(type, wanted);
    const struct type *base = type_base(type);
    if (found || !base)
        return found;
    AUTO_VEC type_vec inherited = {0};
    type_collect_interfaces(base, true, &inherited);
    VEC_EACH (interface, &inherited)
        if (*interface == wanted->owner)
            return NULL;
    for (unsigned depth = 0; base && !found && depth < TYPE_MOST_DEPTH; depth++) {
        found = own_by_name(base, wanted);
        base = type_base(base);
    }
    return found;
}

/* The most specific one, if there is just one. */
static const struct method *default_for(const struct type *type, const struct method *wanted)
{
    AUTO_VEC type_vec interfaces = {0};
    type_collect_interfaces(type, true, &interfaces);
    AUTO_VEC VEC(const struct method *) bodies = {0};
    vec_push(&bodies, wanted);
    VEC_EACH (interface, &interfaces) {
        const struct method *body = own_explicit(*interface, wanted);
        if (body)
            vec_push(&bodies, body);
    }
    VEC_EACH (body, &bodies) {
        size_t extended = 0;
        VEC_EACH (other, &bodies)
            extended += type_is_assignable((*body)->owner, (*other)->owner);
        if (extended == bodies.count)
            return method_row(*body).flags & METHOD_ATTR_ABSTRACT ? NULL : *body;
    }
    return NULL;
}

typedef const struct method *implementation_finder(const struct type *, const struct method *);

/* Tries the very interface, then those that stand in for it by variance. */
static const struct method *among_interfaces(const struct type *type, bool inherited,
                                             const struct method *wanted,
                                             implementation_finder *find)
{
    AUTO_VEC type_vec interfaces = {0};
    type_collect_interfaces(type, inherited, &interfaces);
    const struct method *found = NULL;
    VEC_EACH (interface, &interfaces)
        if (*interface == wanted->owner)
            found = find(type, wanted);
    VEC_EACH (interface, &interfaces)
        if (!found && *interface != wanted->owner && type_is_variant_of(*interface, wanted->owner))
            found = find(type, method_instance(wanted, *interface, NULL));
    return found;
}

static const struct method *interface_implementation(const struct type *type,
                                                     const struct method *wanted)
{
    const struct type *level = type;
    for (unsigned depth = 0; level && depth < TYPE_MOST_DEPTH; depth++, level = type_base(level)) {
        const struct method *found = among_interfaces(level, false, wanted, provided_by);
        if (found)
            return class_implementation(type, found);
    }
    return among_interfaces(type, true, wanted, default_for);
}

const struct method *method_implementation(const struct type *type, const struct method *method)
{
    if (type->kind == TYPE_VECTOR && type_is_vector_interface(method->owner)) {
        const struct type *helper =
            type_find(assembly_core(type->system), "System", "SZArrayHelper");
        return helper ? method_instance(method_find(helper, method->name, NULL), helper,
                                        method->owner->arguments)
                      : NULL;
    }
    if (!(method_row(method).flags & METHOD_ATTR_VIRTUAL))
        return method;
    return with_arguments_of(type_is_interface(method->owner)
                                 ? interface_implementation(type, bare(method))
                                 : class_implementation(type, bare(method)),
                             method);
}
