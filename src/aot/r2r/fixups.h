/* Meets lowering's needs with ReadyToRun's fixups: which kind of cell serves each, and the
 * signature from which the runtime fills it. */
#pragma once

#include "aot/lower/needs.h"
#include "aot/r2r/image.h"
#include "aot/r2r/names.h"

enum fixup {
    FIXUP_THIS_LOOKUP = 0x07,
    FIXUP_TYPE_LOOKUP = 0x08,
    FIXUP_METHOD_LOOKUP = 0x09,
    FIXUP_TYPE_HANDLE = 0x10,
    FIXUP_METHOD_HANDLE = 0x11,
    FIXUP_FIELD_HANDLE = 0x12,
    FIXUP_METHOD_ENTRY = 0x13,
    FIXUP_VIRTUAL_ENTRY = 0x16,
    FIXUP_ROUTINE = 0x1A,
    FIXUP_STRING = 0x1B,
    FIXUP_NEW = 0x1C,
    FIXUP_NEW_VECTOR = 0x1D,
    FIXUP_IS_INSTANCE = 0x1E,
    FIXUP_CAST = 0x1F,
    FIXUP_FIELD_ADDRESS = 0x20,
    FIXUP_STATICS = 0x22, /* plus an enum static_block */
    FIXUP_CHECK_LAYOUT = 0x2A,
    FIXUP_CHECK_OFFSET = 0x2B,
    FIXUP_CHECK_BODY = 0x35,
    FIXUP_IN_MODULE = 0x80, /* added to another; the module's number follows */
};

enum r2r_import_kind fixup_import_kind(const struct need *need);
void fixup_write(struct names *names, struct layouts *layouts, const struct need *need,
                 struct buffer *out);
/* What a layout check compares: its flags, the size and the map of references. */
void fixup_write_layout(const struct layout *layout, struct buffer *out);
/* What an offset check compares for a field at this layout_offset. */
uint32_t fixup_checked_offset(const struct field *field, uint32_t offset);
