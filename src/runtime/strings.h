/* Managed text on its way out of the program. */
#pragma once

#include "runtime/support.h"

/* A string that the caller frees; `size`, unless NULL, gets its bytes. A lone surrogate becomes
 * U+FFFD. libc's own conversions depend on the host's locale. */
char *string_to_utf8(const struct native_string *string, size_t *size);
/* The same for a stream's next piece, where a surrogate pair may lie across two. `waiting` is the
 * first half that the last piece left, or 0. */
char *piece_to_utf8(const struct native_string *string, bool may_go_on, uint16_t *waiting,
                    size_t *size);
