/* Managed text on its way out of the program. */
#pragma once

#include "runtime/support.h"

/* A string that the caller frees; `size`, unless NULL, gets its bytes. A lone surrogate becomes
 * U+FFFD. libc's own conversions depend on the host's locale. */
char *string_to_utf8(const struct native_string *string, size_t *size);
