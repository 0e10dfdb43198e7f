/* The constants of ECMA-335 II.23, and the compressed numbers that its signatures are made of. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "metadata/tables.h"

/* Of a generic parameter. */
enum { CONSTRAINED_TO_CLASSES = 0x4, CONSTRAINED_TO_STRUCTS = 0x8 };

enum element {
    ELEMENT_NONE = 0x00,
    ELEMENT_VOID = 0x01,
    ELEMENT_BOOLEAN = 0x02,
    ELEMENT_CHAR = 0x03,
    ELEMENT_I1 = 0x04,
    ELEMENT_U1 = 0x05,
    ELEMENT_I2 = 0x06,
    ELEMENT_U2 = 0x07,
    ELEMENT_I4 = 0x08,
    ELEMENT_U4 = 0x09,
    ELEMENT_I8 = 0x0A,
    ELEMENT_U8 = 0x0B,
    ELEMENT_R4 = 0x0C,
    ELEMENT_R8 = 0x0D,
    ELEMENT_STRING = 0x0E,
    ELEMENT_PTR = 0x0F,
    ELEMENT_BYREF = 0x10,
    ELEMENT_VALUETYPE = 0x11,
    ELEMENT_CLASS = 0x12,
    ELEMENT_VAR = 0x13,
    ELEMENT_ARRAY = 0x14,
    ELEMENT_GENERICINST = 0x15,
    ELEMENT_TYPEDBYREF = 0x16,
    ELEMENT_I = 0x18,
    ELEMENT_U = 0x19,
    ELEMENT_FNPTR = 0x1B,
    ELEMENT_OBJECT = 0x1C,
    ELEMENT_SZARRAY = 0x1D,
    ELEMENT_MVAR = 0x1E,
    ELEMENT_CMOD_REQD = 0x1F,
    ELEMENT_CMOD_OPT = 0x20,
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45,
};

/* The first byte of a signature. */
enum signature_header {
    SIGNATURE_KIND_MASK = 0x0F,
    SIGNATURE_DEFAULT = 0x00,
    SIGNATURE_VARARG = 0x05,
    SIGNATURE_FIELD = 0x06,
    SIGNATURE_LOCALS = 0x07,
    SIGNATURE_PROPERTY = 0x08,
    SIGNATURE_UNMANAGED = 0x09,
    SIGNATURE_INSTANTIATION = 0x0A,
    SIGNATURE_GENERIC = 0x10,
    SIGNATURE_HAS_THIS = 0x20,
    SIGNATURE_EXPLICIT_THIS = 0x40,
};

enum type_attribute {
    TYPE_ATTR_VISIBILITY_MASK = 0x07,
    TYPE_ATTR_PUBLIC = 0x01,
    TYPE_ATTR_NESTED_PUBLIC = 0x02,
    TYPE_ATTR_LAYOUT_MASK = 0x18,
    TYPE_ATTR_SEQUENTIAL_LAYOUT = 0x08,
    TYPE_ATTR_EXPLICIT_LAYOUT = 0x10,
    TYPE_ATTR_INTERFACE = 0x20,
    TYPE_ATTR_ABSTRACT = 0x80,
    TYPE_ATTR_SEALED = 0x100,
    TYPE_ATTR_BEFORE_FIELD_INIT = 0x100000,
};

enum field_attribute {
    FIELD_ATTR_STATIC = 0x10,
    FIELD_ATTR_INIT_ONLY = 0x20,
    FIELD_ATTR_LITERAL = 0x40,
    FIELD_ATTR_HAS_RVA = 0x100,
};

enum generic_attribute {
    GENERIC_ATTR_COVARIANT = 0x01,
    GENERIC_ATTR_CONTRAVARIANT = 0x02,
    GENERIC_ATTR_VARIANCE_MASK = 0x03,
    GENERIC_ATTR_CLASS = 0x04,
    GENERIC_ATTR_STRUCT = 0x08,
    GENERIC_ATTR_NEW = 0x10,
    GENERIC_ATTR_ALLOWS_REF_STRUCT = 0x20,
};

enum member_access {
    ACCESS_COMPILER_CONTROLLED,
    ACCESS_PRIVATE,
    ACCESS_FAMILY_AND_ASSEMBLY,
    ACCESS_ASSEMBLY,
    ACCESS_FAMILY,
    ACCESS_FAMILY_OR_ASSEMBLY,
    ACCESS_PUBLIC,
    MEMBER_ACCESS_MASK,
};

enum method_attribute {
    METHOD_ATTR_STATIC = 0x10,
    METHOD_ATTR_FINAL = 0x20,
    METHOD_ATTR_VIRTUAL = 0x40,
    METHOD_ATTR_NEW_SLOT = 0x100,
    METHOD_ATTR_ABSTRACT = 0x400,
    METHOD_ATTR_PINVOKE = 0x2000,
    METHOD_ATTR_REQUIRE_SEC_OBJECT = 0x8000,
};

enum method_impl_attribute {
    METHOD_IMPL_CODE_TYPE_MASK = 0x03,
    METHOD_IMPL_IL = 0x00,
    METHOD_IMPL_RUNTIME = 0x03,
    METHOD_IMPL_NO_INLINING = 0x08,
    METHOD_IMPL_SYNCHRONIZED = 0x20,
    METHOD_IMPL_NO_OPTIMIZATION = 0x40,
    METHOD_IMPL_PRESERVE_SIG = 0x80,
    METHOD_IMPL_AGGRESSIVE_INLINING = 0x100,
    METHOD_IMPL_AGGRESSIVE_OPTIMIZATION = 0x200,
    METHOD_IMPL_INTERNAL_CALL = 0x1000,
    METHOD_IMPL_ASYNC = 0x2000,
};

/* An unsigned number below 2^29 in one, two or four bytes, the highest first. */
static inline uint32_t cursor_compressed(struct cursor *cursor)
{
    uint32_t first = cursor_u8(cursor);
    if (first < 0x80)
        return first;
    if (first < 0xC0)
        return (first & 0x3F) << 8 | cursor_u8(cursor);
    if (first >= 0xE0)
        cursor_fail(cursor);
    uint32_t value = first & 0x1F;
    for (int i = 0; i < 3; i++)
        value = value << 8 | cursor_u8(cursor);
    return cursor_ok(cursor) ? value : 0;
}

static inline void buffer_compressed(struct buffer *out, uint32_t value)
{
    if (value < 0x80)
        buffer_u8(out, (uint8_t)value);
    else if (value < 0x4000)
        buffer_u16(out, __builtin_bswap16((uint16_t)(value | 0x8000)));
    else
        buffer_u32(out, __builtin_bswap32(value | 0xC0000000));
}

/* A TypeDef, TypeRef or TypeSpec token inside a signature. */
static inline uint32_t cursor_type_token(struct cursor *cursor)
{
    return coded_index_decode(TYPE_DEF_OR_REF, cursor_compressed(cursor));
}

static inline void buffer_type_token(struct buffer *out, uint32_t token)
{
    buffer_compressed(out, column_encode(TABLE_TYPE_DEF, COLUMN(type_def, extends), token));
}
