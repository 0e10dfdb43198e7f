/* What the runtime does to load a type's definition (CoreCLR's methodtablebuilder.cpp, and
 * MethodTable::DoFullyLoad). */
#include "aot/ahead/walk.h"
#include "types/resolve.h"

typedef VEC(const struct type *) type_vec;

static void walk_constraints(struct walk *walk, const struct assembly *assembly, uint32_t generic)
{
    const struct metadata *file = assembly_metadata(assembly);
    struct token_range parameters = metadata_generic_params_of(file, generic);
    for (uint32_t parameter = parameters.first; parameter < parameters.end; parameter++) {
        struct token_range rows = metadata_find(file, TABLE_GENERIC_PARAM_CONSTRAINT,
                                                COLUMN(generic_param_constraint, owner), parameter);
        for (uint32_t row = rows.first; row < rows.end; row++)
            walk_type_token(walk, assembly, metadata_generic_param_constraint(file, row).constraint,
                            LOADS);
    }
}

static void walk_fields(struct walk *walk, const struct assembly *assembly, uint32_t type)
{
    const struct metadata *file = assembly_metadata(assembly);
    struct token_range fields = metadata_fields_of(file, type);
    for (uint32_t token = fields.first; token < fields.end; token++) {
        struct field_row row = metadata_field(file, token);
        if (!(row.flags & FIELD_ATTR_LITERAL))
            walk_signature(walk, assembly, row.signature, LOADS_STRUCTS);
    }
}

static bool is_variant(const struct metadata *file, uint32_t type)
{
    struct token_range parameters = metadata_generic_params_of(file, type);
    for (uint32_t token = parameters.first; token < parameters.end; token++) {
        if (metadata_generic_param(file, token).flags & GENERIC_ATTR_VARIANCE_MASK)
            return true;
    }
    return false;
}

/* .NET 11 makes sure that a result which is called a task is CoreLib's. */
static void walk_task_result(struct walk *walk, const struct assembly *assembly, struct cursor in)
{
    unsigned element = cursor_u8(&in);
    if (element == ELEMENT_GENERICINST)
        element = cursor_u8(&in);
    if (element != ELEMENT_CLASS && element != ELEMENT_VALUETYPE)
        return;
    uint32_t token = cursor_type_token(&in);
    if (strstr(metadata_name_of(assembly_metadata(assembly), token), "Task"))
        walk_type_token(walk, assembly, token, FINDS);
}

/* Variance is checked in every signature. On Windows, so is whether a virtual method takes a struct
 * that stands for one of COM's. */
static void walk_methods(struct walk *walk, const struct assembly *assembly, uint32_t type)
{
    const struct metadata *file = assembly_metadata(assembly);
    unsigned handling = is_variant(file, type) ? FINDS : 0;
    struct token_range methods = metadata_methods_of(file, type);
    for (uint32_t token = methods.first; token < methods.end; token++) {
        struct method_def_row row = metadata_method_def(file, token);
        struct cursor in = cursor_over(metadata_blob(file, row.signature), 0);
        if (cursor_u8(&in) & SIGNATURE_GENERIC) {
            cursor_compressed(&in);
            walk_constraints(walk, assembly, token);
        }
        cursor_compressed(&in);
        walk_task_result(walk, assembly, in);
        if (handling || (row.flags & METHOD_ATTR_VIRTUAL))
            walk_signature(walk, assembly, row.signature, handling | FINDS_STRUCTS);
    }
}

/* An override of a class's method may have another result, and then both are loaded. */
static void walk_explicit_overrides(struct walk *walk, const struct assembly *assembly,
                                    uint32_t type)
{
    const struct metadata *file = assembly_metadata(assembly);
    struct token_range rows =
        metadata_find(file, TABLE_METHOD_IMPL, COLUMN(method_impl, type), type);
    for (uint32_t token = rows.first; token < rows.end; token++) {
        struct method_impl_row row = metadata_method_impl(file, token);
        const struct method *declared = resolve_method(assembly, row.declaration, NULL);
        unsigned handling = declared && type_is_interface(declared->owner) ? FINDS : LOADS;
        walk_member_token(walk, assembly, row.declaration, handling);
        walk_member_token(walk, assembly, row.body, handling);
    }
}

static void add_relative(type_vec *family, const struct type *type)
{
    if (!type || type->primitive == ELEMENT_OBJECT || !type_token(type))
        return;
    VEC_EACH (known, family) {
        if (*known == type_definition(type))
            return;
    }
    vec_push(family, type_definition(type));
}

/* The type, its bases and all their interfaces. */
static void gather_family(const struct type *type, type_vec *family)
{
    add_relative(family, type);
    for (size_t i = 0; i < family->count; i++) {
        const struct type *each = family->items[i];
        add_relative(family, type_base(each));
        const struct type_list *interfaces = type_interfaces(each);
        for (uint32_t n = 0; interfaces && n < interfaces->count; n++)
            add_relative(family, interfaces->items[n]);
    }
}

/* By the hash of its name, `virtuals` holds the one type that has such a method, or this. */
static const uint64_t IN_SEVERAL = UINT64_MAX;

static void go_through_virtuals(struct walk *walk, const struct type *type, bool is_counting)
{
    const struct metadata *file = type_metadata(type);
    struct token_range methods = metadata_methods_of(file, type_token(type));
    for (uint32_t token = methods.first; token < methods.end; token++) {
        struct method_def_row row = metadata_method_def(file, token);
        if (!(row.flags & METHOD_ATTR_VIRTUAL))
            continue;
        const char *name = metadata_string(file, row.name);
        uint64_t *owner = map_slot(&walk->reaches->virtuals, hash_bytes(name, strlen(name)));
        if (is_counting)
            *owner = *owner && *owner != (uintptr_t)type ? IN_SEVERAL : (uintptr_t)type;
        else if (*owner == IN_SEVERAL)
            walk_signature(walk, type->assembly, row.signature, FINDS);
    }
}

/* Virtual methods of one name are compared, even where their tokens are equal. */
static void walk_overrides(struct walk *walk, const struct type *type)
{
    AUTO_VEC type_vec family = {0};
    gather_family(type, &family);
    if (family.count < 2)
        return;
    map_clear(&walk->reaches->virtuals);
    VEC_EACH (relative, &family)
        go_through_virtuals(walk, *relative, true);
    VEC_EACH (relative, &family)
        go_through_virtuals(walk, *relative, false);
}

void walk_inside(struct walk *walk, const struct assembly *assembly, uint32_t type_def)
{
    const struct metadata *file = assembly_metadata(assembly);
    walk_assembly(walk, assembly);
    if (!metadata_has(file, TABLE_TYPE_DEF, type_def)) {
        walk_forbid(walk);
        return;
    }
    uint32_t base = metadata_type_def(file, type_def).extends;
    if (token_row(base))
        walk_type_token(walk, assembly, base, LOADS);
    struct token_range interfaces =
        metadata_find(file, TABLE_INTERFACE_IMPL, COLUMN(interface_impl, type), type_def);
    for (uint32_t row = interfaces.first; row < interfaces.end; row++)
        walk_type_token(walk, assembly, metadata_interface_impl(file, row).interface, LOADS);
    /* Checks of access load it. */
    uint32_t enclosing = metadata_owner_of(file, type_def);
    if (enclosing)
        walk_definition(walk, assembly, enclosing);
    walk_constraints(walk, assembly, type_def);
    walk_fields(walk, assembly, type_def);
    walk_methods(walk, assembly, type_def);
    walk_explicit_overrides(walk, assembly, type_def);
    walk_overrides(walk, resolve_type(assembly, type_def, NULL));
}
