/* The part of types/layout.h that applies the System V convention to a struct. */
#pragma once

#include "types/layout.h"

/* Fills in the registers of a layout whose fields are placed. */
void layout_assign_registers(struct layouts *layouts, const struct type *type,
                             struct layout *layout);
