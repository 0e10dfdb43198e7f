/* Text is UTF-8 everywhere inside; this converts at the edges. What is not valid becomes U+FFFD. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends little-endian UTF-16 as UTF-8. */
void text_from_utf16(struct buffer *out, struct bytes utf16);
/* Appends UTF-8 as little-endian UTF-16, with no NUL. */
void text_to_utf16(struct buffer *out, const char *text);
/* Appends bytes that claim to be UTF-8. */
void text_from_utf8(struct buffer *out, struct bytes utf8);
/* Appends text with its control characters spelled \x1B, and those that reorder text \u202E. */
void text_printable(struct buffer *out, const char *text);
void text_printable_bytes(struct buffer *out, struct bytes utf8);

/* A file that a person saved ("-" for standard input), in the encoding that its byte-order mark
 * names, else UTF-8; anything else is refused. The caller frees the text. */
MUST_USE npgo_error *text_read_file(const char *path, char **text);

/* Counts from 1. */
size_t text_line_at(const char *text, const char *place);

/* Cuts the white space off both ends, in place. */
char *text_trim(char *text);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix_in_any_case);
/* Orders runs of digits by their value, so that "9.0" comes before "10.0". */
int text_compare_versions(const char *a, const char *b);
/* "s" unless there is exactly one. */
const char *text_plural(uint64_t count);
