/* A stamp lets the runtime tell one build of an assembly from every other, and fall back to the JIT
 * when it meets another. ReadyToRun has no such check: its comparison of MVIDs ends the process.
 * But it can compare a method's IL. So in the output, one method of the assembly ends with two
 * instructions that nothing reaches, which hold a hash of the whole file. */
#pragma once

#include "aot/lower/needs.h"

#include <stdio.h>

enum { STAMP_SIZE = 6 };

/* Whether a run calls the method, which then better stays as small as it is. */
typedef bool stamp_avoids(const void *context, const struct method *method);

/* Picks the method that costs the least to check. It stays NULL if the assembly has no IL to stamp,
 * or a file that cannot grow. */
void stamp_choose(struct stamp *stamp, const struct assembly *assembly, stamp_avoids *avoids,
                  const void *context);
void stamp_free(struct stamp *stamp);

/* The instructions that follow the method's own. */
void stamp_code(uint32_t hash, uint8_t code[STAMP_SIZE]);
/* Where in the metadata the word lies that points to the method's body. */
uint32_t stamp_offset(const struct stamp *stamp);
/* Appends the method's new body, which must be placed at a multiple of four bytes. Gives the
 * address of the word in the metadata that must then point to it. */
uint32_t stamp_write_body(const struct stamp *stamp, struct buffer *out);
/* Copies the assembly with that body at the end of its last section, and without its Authenticode
 * signature, which no longer matches. The caller looks for errors in the stream. */
void stamp_write_copy(const struct stamp *stamp, FILE *out);
