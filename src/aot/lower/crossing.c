#include "aot/lower/crossing.h"

#define INTEROP "System.Runtime.InteropServices"

enum {
    IMPORT_CHARACTER_SET = 0x06,
    IMPORT_UNICODE = 0x04,
    MARSHAL_BOOL = 0x02,
    MARSHAL_I1 = 0x03,
    MARSHAL_U1 = 0x04,
};

/* What MarshalAs says of a parameter or a field; else 0. */
static unsigned marshalled_as(const struct metadata *file, uint32_t token)
{
    struct token_range rows =
        metadata_find(file, TABLE_FIELD_MARSHAL, COLUMN(field_marshal, parent), token);
    if (rows.first == rows.end)
        return 0;
    struct cursor in =
        cursor_over(metadata_blob(file, metadata_field_marshal(file, rows.first).native_type), 0);
    return cursor_u8(&in);
}

static bool is_blittable_within(struct layouts *layouts, const struct type *type, bool marshals,
                                unsigned depth)
{
    enum element storage = storage_of(type);
    if (storage != ELEMENT_VALUETYPE)
        return storage != ELEMENT_CLASS && storage != ELEMENT_BYREF && storage != ELEMENT_NONE &&
               !(marshals && (storage == ELEMENT_BOOLEAN || storage == ELEMENT_CHAR));
    const struct layout *layout = layout_of(layouts, type);
    if (layout->problem || layout->is_simd || depth > TYPE_MOST_DEPTH ||
        !(type_flags(type) & TYPE_ATTR_LAYOUT_MASK))
        return false;
    for (const struct field *field = NULL; (field = field_next_instance(type, field));)
        if (!is_blittable_within(layouts, field->type, marshals, depth + 1) ||
            (marshals && marshalled_as(type_metadata(type), field->token)))
            return false;
    return true;
}

bool is_blittable(struct layouts *layouts, const struct type *type, bool marshals)
{
    return is_blittable_within(layouts, type, marshals, 0);
}

uint32_t parameter_token(const struct method *method, uint32_t position)
{
    const struct metadata *file = type_metadata(method->owner);
    uint32_t next = metadata_method_def(file, method_token(method) + 1).param_list;
    uint32_t end = next ? next : metadata_all(file, TABLE_PARAM).end;
    for (uint32_t token = method_row(method).param_list;
         token < end && metadata_has(file, TABLE_PARAM, token); token++)
        if (metadata_param(file, token).sequence == position)
            return token;
    return 0;
}

struct impl_map_row import_row(const struct method *method)
{
    const struct metadata *file = type_metadata(method->owner);
    struct token_range rows =
        metadata_find(file, TABLE_IMPL_MAP, COLUMN(impl_map, member), method_token(method));
    return metadata_impl_map(file, rows.first < rows.end ? rows.first : 0);
}

uint32_t unmanaged_callers_only(const struct metadata *file, uint32_t method_def)
{
    return metadata_find_attribute(file, method_def, INTEROP, "UnmanagedCallersOnlyAttribute");
}

struct crossing crossing_of_pointer(const struct assembly *scope, const struct signature *signature)
{
    return (struct crossing){signature, NULL,
                             !metadata_find_attribute(assembly_metadata(scope),
                                                      token_of(TABLE_ASSEMBLY, 1),
                                                      "System.Runtime.CompilerServices",
                                                      "DisableRuntimeMarshallingAttribute")};
}

struct crossing crossing_of_import(const struct method *method, const struct signature *signature)
{
    struct crossing crossing = crossing_of_pointer(type_assembly(method->owner), signature);
    crossing.import = method;
    crossing.has_wide_characters =
        (import_row(method).flags & IMPORT_CHARACTER_SET) == IMPORT_UNICODE;
    return crossing;
}

static bool is_safe_handle(const struct type *type)
{
    if (type->kind != TYPE_NAMED)
        return false;
    for (unsigned depth = 0; type && depth < TYPE_MOST_DEPTH; depth++, type = type_base(type))
        if (type_is_core(type, INTEROP, "SafeHandle"))
            return true;
    return false;
}

static bool is_number(const struct type *type)
{
    return (type->primitive >= ELEMENT_I1 && type->primitive <= ELEMENT_R8) ||
           type->primitive == ELEMENT_I || type->primitive == ELEMENT_U;
}

static bool stays_as_it_is(struct layouts *layouts, const struct crossing *crossing,
                           const struct type *type)
{
    return is_blittable(layouts, type, crossing->marshals) ||
           (type->primitive == ELEMENT_CHAR && crossing->has_wide_characters);
}

enum conversion crossing_conversion(struct layouts *layouts, const struct crossing *crossing,
                                    uint32_t position)
{
    const struct type *type = crossing_type(crossing, position);
    const struct method *import = crossing->marshals ? crossing->import : NULL;
    unsigned form =
        import ? marshalled_as(type_metadata(import->owner), parameter_token(import, position)) : 0;
    if (type->primitive == ELEMENT_BOOLEAN && crossing->marshals) {
        if (form == MARSHAL_I1 || form == MARSHAL_U1)
            return AS_BYTE_BOOL;
        return !form || form == MARSHAL_BOOL ? AS_WIDE_BOOL : CANNOT_CROSS;
    }
    if (form)
        return CANNOT_CROSS;
    if (stays_as_it_is(layouts, crossing, type))
        return AS_IT_IS;
    if (!position)
        return CANNOT_CROSS;
    if (type->kind == TYPE_BYREF && stays_as_it_is(layouts, crossing, type->element))
        return AS_PINNED_BYREF;
    if (type->kind == TYPE_VECTOR && is_number(type->element))
        return AS_PINNED_ARRAY;
    return is_safe_handle(type) ? AS_HELD_HANDLE : CANNOT_CROSS;
}
