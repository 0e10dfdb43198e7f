#include "types/loads.h"

#include "types/layout.h"

struct walk {
    assembly_set *set;
    bool lacks_a_type;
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
    walk->lacks_a_type |= !type_token(type);
    if (type->assembly == assembly_core(type->system) || !type_token(type))
        return;
    VEC_EACH (known, &walk->definitions) {
        if (*known == type)
            return;
    }
    vec_push(&walk->definitions, type);
}

static void visit(struct walk *walk, const struct type *definition)
{
    if (!assembly_set_has(walk->set, definition->assembly))
        vec_push(walk->set, definition->assembly);
    meet(walk, type_base(definition));
    const struct type_list *interfaces = type_interfaces(definition);
    for (uint32_t i = 0; interfaces && i < interfaces->count; i++)
        meet(walk, interfaces->items[i]);
    for (const struct field *field = NULL; (field = field_next_instance(definition, field));) {
        if (type_is_value(field->type))
            meet(walk, field->type);
    }
}

bool type_add_loads(const struct type *type, assembly_set *set)
{
    struct walk walk = {set};
    meet(&walk, type);
    for (size_t i = 0; i < walk.definitions.count; i++)
        visit(&walk, walk.definitions.items[i]);
    vec_free(&walk.definitions);
    return !walk.lacks_a_type;
}
