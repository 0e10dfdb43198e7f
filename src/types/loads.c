#include "types/loads.h"

#include "types/layout.h"
#include "types/overrides.h"
#include "types/resolve.h"

struct walk {
    assembly_set *set;
    bool is_broken;
    VEC(const struct type *) definitions; /* all that were met; also the queue */
};

bool assembly_set_has(const assembly_set *set, const struct assembly *assembly)
{
    VEC_EACH (known, set) {
        if (*known == assembly)
            return true;
    }
    return false;
}

static void meet(struct walk *walk, const struct type *type)
{
    while (type && type->kind >= TYPE_VECTOR && type->kind <= TYPE_BYREF)
        type = type->element;
    if (!type || type->kind > TYPE_INSTANCE || type == type_canon(type->system))
        return;
    for (uint32_t i = 0; type->kind == TYPE_INSTANCE && i < type->arguments->count; i++)
        meet(walk, type->arguments->items[i]);
    type = type_definition(type);
    walk->is_broken |= !type_token(type);
    if (type->assembly == assembly_core(type->system) || !type_token(type))
        return;
    VEC_EACH (known, &walk->definitions) {
        if (*known == type)
            return;
    }
    vec_push(&walk->definitions, type);
}

/* Only another assembly's struct can have become a ref struct since the owner was built. */
static bool is_misplaced(const struct field *field)
{
    return type_assembly(field->type) != field->owner->assembly &&
           type_is_byref_like(field->type) &&
           ((field->flags & FIELD_ATTR_STATIC) || !type_is_byref_like(field->owner));
}

static void meet_fields(struct walk *walk, const struct type *definition)
{
    const struct metadata *file = type_metadata(definition);
    struct token_range fields = metadata_fields_of(file, type_token(definition));
    for (uint32_t token = fields.first; token < fields.end; token++) {
        if (metadata_field(file, token).flags & FIELD_ATTR_LITERAL)
            continue;
        const struct field *field = resolve_field(definition->assembly, token, NULL);
        if (field && !type_is_value(field->type))
            continue;
        walk->is_broken |= !field || is_misplaced(field);
        meet(walk, field ? field->type : NULL);
    }
}

static void visit(struct walk *walk, const struct type *definition)
{
    if (!assembly_set_has(walk->set, definition->assembly))
        vec_push(walk->set, definition->assembly);
    const struct type *base = type_base(definition);
    walk->is_broken |= (type_flags(base) & (TYPE_ATTR_SEALED | TYPE_ATTR_INTERFACE)) != 0;
    meet(walk, base);
    const struct type_list *interfaces = type_interfaces(definition);
    for (uint32_t i = 0; interfaces && i < interfaces->count; i++) {
        walk->is_broken |= !type_is_interface(interfaces->items[i]);
        meet(walk, interfaces->items[i]);
    }
    meet_fields(walk, definition);
}

bool type_add_loads(const struct type *type, assembly_set *set)
{
    struct walk walk = {set};
    meet(&walk, type);
    for (size_t i = 0; i < walk.definitions.count; i++)
        visit(&walk, walk.definitions.items[i]);
    vec_free(&walk.definitions);
    return !walk.is_broken;
}

bool type_implements_all(const struct type *type, const struct type *interface)
{
    const struct metadata *file = type_metadata(interface);
    struct token_range methods = metadata_methods_of(file, type_token(interface));
    for (uint32_t token = methods.first; token < methods.end; token++) {
        if (!(metadata_method_def(file, token).flags & METHOD_ATTR_ABSTRACT))
            continue;
        const struct method *method = method_at(interface, token, NULL);
        if (!method || !method_implementation(type, method))
            return false;
    }
    return true;
}
