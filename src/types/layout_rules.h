/* The layouts that the runtime refuses with a TypeLoadException. Compiled code that never asks for
 * such a type's handle would otherwise run, and could forge a reference. */
#pragma once

#include "types/layout.h"

/* Its kind of layout, packing and size. */
bool layout_declaration_is_valid(const struct type *type, struct class_layout_row declared);
/* Once `layout` has its offsets, and each struct among the fields has a layout. */
bool layout_fields_are_valid(struct layouts *layouts, const struct type *type,
                             const struct layout *layout);
