/* A call between managed and native code as its declaration describes it: what .NET would do with
 * each argument on the way. Position 0 is the result, and the parameters follow. */
#pragma once

#include "types/layout.h"

struct crossing {
    const struct signature *signature; /* plain */
    const struct method *import;       /* NULL for a pointer */
    bool marshals;                     /* the assembly does not disable runtime marshalling */
    bool has_wide_characters;
};

enum conversion {
    CANNOT_CROSS, /* it is copied, or worse */
    AS_IT_IS,
    AS_BYTE_BOOL, /* 0 or 1 */
    AS_WIDE_BOOL, /* the same in an int */
    AS_PINNED_BYREF,
    AS_PINNED_ARRAY, /* the address of its first element, or null */
    AS_HELD_HANDLE,  /* what a SafeHandle wraps, which stays open meanwhile */
};

struct crossing crossing_of_import(const struct method *method, const struct signature *signature);
struct crossing crossing_of_pointer(const struct assembly *scope,
                                    const struct signature *signature);
enum conversion crossing_conversion(struct layouts *layouts, const struct crossing *crossing,
                                    uint32_t position);

static inline const struct type *crossing_type(const struct crossing *crossing, uint32_t position)
{
    const struct signature *signature = crossing->signature;
    return position ? signature->parameters->items[position - 1] : signature->result;
}

/* Whether C can be given a value of this type as it is. `marshals` says that .NET would convert
 * bool and char. */
bool is_blittable(struct layouts *layouts, const struct type *type, bool marshals);
/* Of a DllImport; otherwise zeros. */
struct impl_map_row import_row(const struct method *method);
/* The Param row at a position, or 0. */
uint32_t parameter_token(const struct method *method, uint32_t position);
/* The attribute's token, or 0. */
uint32_t unmanaged_callers_only(const struct metadata *file, uint32_t method_def);
