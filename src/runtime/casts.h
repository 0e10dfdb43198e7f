/* Casts. The compiler has worked out variance and interfaces for the whole program, so nothing is
 * left here but to look a type up. */
#pragma once

#include "runtime/support.h"

bool cast_allows(const struct native_type *from, const struct native_type *to);
