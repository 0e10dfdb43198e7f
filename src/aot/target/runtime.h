/* A major version of CoreCLR as data: what precompiled code must know of it, and what differs from
 * one to the next. The numbers that ReadyToRun keeps across versions are in r2r/abi.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Where objects keep things. ReadyToRun promises these for every version. */
enum {
    LENGTH_OFFSET = 8, /* of an array or a string */
    CHARACTERS_OFFSET = 12,
    ELEMENTS_OFFSET = 16,
};

struct runtime {
    uint16_t format_major, format_minor; /* it ignores an image of another major version */
    uint8_t line_flag_bits;              /* in each entry of a map from code to IL */

    uint8_t delegate_target_offset, delegate_code_offset;
    /* A float that is too large for a byte or a short becomes its limit, not the low bits of the
     * nearest int. */
    bool saturates_small_integers;
    /* A struct of hardware vectors is no homogeneous aggregate if one of them is misaligned. */
    bool aligns_aggregated_vectors;
    /* A DllImport's function is found when its stub calls it, not while the stub is prepared. */
    bool finds_imports_late;
    /* CoreLib's types whose [Intrinsic] methods have IL that says what they do, up to a NULL. */
    const char *const *truthful_types;
};

extern const struct runtime DOTNET_10, DOTNET_11;
