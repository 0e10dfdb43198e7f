/* Copies a PE file with a few more bytes in it. No address changes. */
#pragma once

#include "metadata/pe.h"

#include <stdio.h>

/* Whether nothing but a signature follows its last section, in the file or in memory. */
bool pe_can_grow(const struct pe *pe);
/* Adds `more` to the last section, at a multiple of four bytes, and stores its address in the word
 * at the address `pointer`. It drops an Authenticode signature. The caller looks for errors in the
 * stream. */
void pe_write_grown(const struct pe *pe, struct bytes more, uint32_t pointer, FILE *out);
