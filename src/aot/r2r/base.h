/* Adding methods to an image that crossgen2 wrote: the base. All of it stays where it is, and ours
 * follows. The runtime wants one table of each kind, so each of ours takes in the base's, by
 * pointing back into it where the format allows. An IL-only assembly is a base without tables. */
#pragma once

#include "aot/r2r/container.h"
#include "aot/r2r/reader.h"

/* False for a part of a composite image, for another runtime's, and for one of our own. */
bool base_can_take_more(const struct target *target, const struct pe *image);
/* The entry of the MethodDef in this row; it has failed if there is none. */
struct cursor base_method_entry(const struct pe *image, uint32_t row);
/* That of its first function. The runtime takes a funclet with any other for a filter. */
uint32_t base_personality(const struct processor *processor, const struct pe *image);
/* Appends the array of R2R_SECTION_METHODS or R2R_SECTION_LINES: `elements`, and those of the
 * base's where they have no bytes. */
void base_put_array(const struct pe *base, enum r2r_section type, const struct bytes *elements,
                    size_t count, struct new_section *text);
