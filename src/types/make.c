/* Making types, lists and signatures from their parts, within the limits on nesting. */
#include "types/system.h"

enum { MOST_FORWARDS = 16, SIGNATURE_DESCRIBED = 0x100 | SIGNATURE_VARARG };

static const char *const PRIMITIVE_NAMES[ELEMENT_OBJECT + 1] = {
    [ELEMENT_VOID] = "Void", [ELEMENT_BOOLEAN] = "Boolean", [ELEMENT_CHAR] = "Char",
    [ELEMENT_I1] = "SByte",  [ELEMENT_U1] = "Byte",         [ELEMENT_I2] = "Int16",
    [ELEMENT_U2] = "UInt16", [ELEMENT_I4] = "Int32",        [ELEMENT_U4] = "UInt32",
    [ELEMENT_I8] = "Int64",  [ELEMENT_U8] = "UInt64",       [ELEMENT_R4] = "Single",
    [ELEMENT_R8] = "Double", [ELEMENT_STRING] = "String",   [ELEMENT_TYPEDBYREF] = "TypedReference",
    [ELEMENT_I] = "IntPtr",  [ELEMENT_U] = "UIntPtr",       [ELEMENT_OBJECT] = "Object",
};

struct extent {
    size_t parts;
    unsigned depth, traits;
};

#define EXTEND(extent, part) extend(extent, (part)->parts, (part)->depth, (part)->traits)

static void extend(struct extent *extent, size_t parts, unsigned depth, unsigned traits)
{
    extent->parts += parts;
    extent->depth = MAX_OF(extent->depth, depth);
    extent->traits |= traits;
}

/* Of what lies inside a type. False if a part is missing. */
static bool measure(const struct type *type, struct extent *extent)
{
    switch (type->kind) {
    case TYPE_NAMED:
        if (type->enclosing)
            extend(extent, type->enclosing->parts, type->enclosing->depth, 0);
        return true;
    case TYPE_INSTANCE:
        EXTEND(extent, type->generic);
        EXTEND(extent, type->arguments);
        return true;
    case TYPE_FUNCTION_POINTER:
        EXTEND(extent, type->signature->result);
        EXTEND(extent, type->signature->parameters);
        extent->traits &= ~HAS_MODIFIERS; /* they are part of such a type */
        return true;
    case TYPE_VARIABLE:
    case TYPE_METHOD_VARIABLE:
        extent->traits = HAS_VARIABLES;
        return true;
    default:
        if (!type->element || (type->kind == TYPE_MODIFIED && !type->modifier))
            return false;
        EXTEND(extent, type->element);
        if (type->modifier)
            EXTEND(extent, type->modifier);
        if (type->modifier || type->bounds || type->kind == TYPE_PINNED)
            extent->traits |= HAS_MODIFIERS;
        return true;
    }
}

struct type type_blank(struct type_system *system, enum type_kind kind)
{
    struct type type;
    memset(&type, 0, sizeof type);
    type.system = system;
    type.kind = kind;
    return type;
}

const struct type *type_intern(struct type *parts)
{
    struct extent extent = {0};
    if (!measure(parts, &extent) || extent.parts >= TYPE_MOST_PARTS ||
        extent.depth >= TYPE_MOST_DEPTH)
        return NULL;
    parts->parts = (uint16_t)(extent.parts + 1);
    parts->depth = (uint8_t)(extent.depth + 1);
    parts->traits = (uint8_t)extent.traits;
    return intern(parts->system, INTERN_TYPES, parts, offsetof(struct type, id), parts,
                  sizeof *parts);
}

static const struct type *named(const struct assembly *assembly, const struct type *enclosing,
                                const char *namespace, const char *name)
{
    struct type parts = type_blank(assembly->system, TYPE_NAMED);
    parts.assembly = assembly;
    parts.enclosing = enclosing;
    parts.namespace = intern_name(assembly->system, namespace);
    parts.name = intern_name(assembly->system, name);
    return type_intern(&parts);
}

void types_add_built_in(struct type_system *system)
{
    system->empty_list = type_list_of(system, (const struct type *[]){NULL}, 0);
    for (size_t element = 0; element < COUNT_OF(PRIMITIVE_NAMES); element++) {
        if (!PRIMITIVE_NAMES[element])
            continue;
        struct type *type =
            (struct type *)named(system->core, NULL, "System", PRIMITIVE_NAMES[element]);
        bool is_class = element == ELEMENT_STRING || element == ELEMENT_OBJECT;
        type->primitive = (uint8_t)element;
        type->known_category = is_class ? CATEGORY_REFERENCE : CATEGORY_VALUE;
        system->primitives[element] = type;
    }
    struct type *canon = (struct type *)named(system->core, NULL, "System", "__Canon");
    canon->traits = HAS_CANON;
    canon->known_category = CATEGORY_REFERENCE;
    system->canon = canon;
    for (uint32_t i = 0; i < FEW_VARIABLES; i++) {
        system->variables[0][i] = type_variable(system, TYPE_VARIABLE, i);
        system->variables[1][i] = type_variable(system, TYPE_METHOD_VARIABLE, i);
    }
}

const struct type *type_primitive(struct type_system *system, enum element element)
{
    return element < COUNT_OF(system->primitives) ? system->primitives[element] : NULL;
}

const struct type *type_canon(struct type_system *system)
{
    return system->canon;
}

const struct type *type_named(const struct assembly *assembly, const char *namespace,
                              const char *name)
{
    if (!assembly)
        return NULL;
    if (assembly == assembly->system->canon_library)
        assembly = assembly->system->core;
    for (unsigned forwards = 0; forwards < MOST_FORWARDS; forwards++) {
        uint32_t token = scope_find_type(assembly, 0, namespace, name);
        if (token_table(token) != TABLE_EXPORTED_TYPE)
            break;
        const struct metadata *file = assembly_metadata(assembly);
        uint32_t target = metadata_exported_type(file, token).implementation;
        assembly = assembly_named(assembly->system, metadata_name_of(file, target));
    }
    return named(assembly, NULL, namespace, name);
}

const struct type *type_nested(const struct type *enclosing, const char *namespace,
                               const char *name)
{
    if (!enclosing || enclosing->kind != TYPE_NAMED)
        return NULL;
    return named(enclosing->assembly, enclosing, namespace, name);
}

const struct type *type_find(const struct assembly *assembly, const char *namespace,
                             const char *name)
{
    const struct type *type = type_named(assembly, namespace, name);
    return type_token(type) ? type : NULL;
}

const struct type_list *type_list_of(struct type_system *system, const struct type *const *items,
                                     size_t count)
{
    if (!count && system->empty_list)
        return system->empty_list;
    /* Half of all lists have one item, and the table is seldom in the cache. */
    struct type *only = count == 1 ? (struct type *)items[0] : NULL;
    if (only && only->known_alone)
        return only->known_alone;
    struct extent extent = {0};
    for (size_t i = 0; i < count; i++) {
        if (!items[i])
            return NULL;
        EXTEND(&extent, items[i]);
    }
    if (extent.parts > TYPE_MOST_PARTS)
        return NULL;
    struct type_list head = {0, (uint32_t)count, (uint16_t)extent.parts, (uint8_t)extent.depth,
                             (uint8_t)extent.traits};
    const struct type_list *list = intern(system, INTERN_LISTS, (const void *)items,
                                          count * sizeof(void *), &head, sizeof head);
    if (only)
        REMEMBER(only->known_alone, list);
    return list;
}

const struct type *type_instance(const struct type *generic, const struct type_list *arguments)
{
    if (!generic || !arguments)
        return NULL;
    if (!arguments->count)
        return generic;
    if (generic->kind != TYPE_NAMED || generic->primitive || generic == generic->system->canon)
        return NULL;
    struct type parts = type_blank(generic->system, TYPE_INSTANCE);
    parts.generic = generic;
    parts.arguments = arguments;
    return type_intern(&parts);
}

const struct type *type_wrap(enum type_kind kind, const struct type *element)
{
    if (!element)
        return NULL;
    struct type parts = type_blank(element->system, kind);
    parts.element = element;
    return type_intern(&parts);
}

const struct type *type_vector(const struct type *element)
{
    return type_wrap(TYPE_VECTOR, element);
}

const struct type *type_pointer(const struct type *element)
{
    return type_wrap(TYPE_POINTER, element);
}

const struct type *type_byref(const struct type *element)
{
    return type_wrap(TYPE_BYREF, element);
}

const struct type *type_array(const struct type *element, uint32_t rank)
{
    if (!element || !rank || rank > ARRAY_MOST_RANK)
        return NULL;
    struct type parts = type_blank(element->system, TYPE_ARRAY);
    parts.element = element;
    parts.number = rank;
    return type_intern(&parts);
}

const struct type *type_function_pointer(const struct signature *signature)
{
    if (!signature)
        return NULL;
    struct type parts = type_blank(signature->result->system, TYPE_FUNCTION_POINTER);
    parts.signature = signature;
    return type_intern(&parts);
}

const struct type *type_variable(struct type_system *system, enum type_kind kind, uint32_t index)
{
    const struct type *const *made = system->variables[kind == TYPE_METHOD_VARIABLE];
    if (index < FEW_VARIABLES && made[index])
        return made[index];
    struct type parts = type_blank(system, kind);
    parts.number = index;
    return type_intern(&parts);
}

const struct signature *signature_of(struct signature parts)
{
    if (!parts.result || !parts.parameters)
        return NULL;
    struct type_system *system = parts.result->system;
    if ((parts.header & SIGNATURE_KIND_MASK) != SIGNATURE_VARARG)
        parts.fixed_count = parts.parameters->count;
    return intern(system, INTERN_SIGNATURES, &parts, offsetof(struct signature, id), &parts,
                  sizeof parts);
}

const struct signature *signature_described(struct type_system *system, const char *text,
                                            uint32_t parameter_count, uint32_t arity)
{
    return signature_of((struct signature){named(system->canon_library, NULL, "", text),
                                           system->empty_list, SIGNATURE_DESCRIBED, arity,
                                           parameter_count});
}

const char *signature_description(const struct signature *signature)
{
    return signature->header == SIGNATURE_DESCRIBED ? signature->result->name : NULL;
}
