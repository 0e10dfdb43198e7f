/* What the program says to people. Names come from traces and assemblies, so control characters in
 * them are spelled out before a terminal can act on them. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Like fprintf, with only newlines left as they are. */
void console_print(FILE *stream, const char *format, ...) PRINTF_LIKE(2);

/* Text that must stay on its line. */
void console_print_name(FILE *stream, const char *name);

/* Whether `stream` is a terminal that can show a progress line. */
bool console_is_live(FILE *stream);

/* Writes the library's messages to standard error. */
struct npgo_log console_log(enum npgo_log_level level);
void console_error(const npgo_error *error);
