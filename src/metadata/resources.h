/* The strings in an assembly's embedded .resources files. */
#pragma once

#include "metadata/metadata.h"

/* The UTF-8 of the string with this name; its `data` is NULL if there is none. */
struct bytes resources_find_string(const struct metadata *file, const char *name);
