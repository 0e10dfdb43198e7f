/* Meets lowering's needs with ReadyToRun's fixups: which kind of cell serves each, and the
 * signature from which the runtime fills it. */
#pragma once

#include "aot/lower/needs.h"
#include "aot/r2r/abi.h"
#include "aot/r2r/image.h"
#include "aot/r2r/names.h"

enum r2r_import_kind fixup_import_kind(const struct need *need);
void fixup_write(const struct target *target, struct names *names, struct layouts *layouts,
                 const struct need *need, struct buffer *out);
/* What a layout check compares: its flags, the size, the kind of aggregate and the map of
 * references. */
void fixup_write_layout(const struct target *target, struct layouts *layouts,
                        const struct type *type, struct buffer *out);
/* What an offset check compares for a field at this layout_offset. */
uint32_t fixup_checked_offset(const struct field *field, uint32_t offset);
/* That of a literal which no assembly has, from its UTF-16. */
void fixup_write_string(struct names *names, struct bytes text, struct buffer *out);
