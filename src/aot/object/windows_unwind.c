/* COFF's unwind tables: .pdata lists each part's range, and .xdata how to undo its prolog. */
#include "aot/object/section.h"

void windows_unwind_add(struct batch *batch, const struct object_symbol *symbol,
                        const struct code_part *part)
{
    struct section *index = &batch->sections[SECTION_FUNCTION_INDEX];
    struct section *unwind = &batch->sections[SECTION_UNWIND];
    if (!part->step_count)
        return; /* Windows takes code that is not listed for a leaf */
    index->alignment = unwind->alignment = sizeof(uint32_t);
    section_refer(index, RELOCATION_IN_IMAGE, symbol, part->begin);
    section_refer(index, RELOCATION_IN_IMAGE, symbol, part->end);
    size_t info = unwind->bytes.size;
    section_refer_within(index, RELOCATION_IN_IMAGE, SECTION_UNWIND, info);
    batch->object->processor->write_unwind(part, NULL, false, &unwind->bytes);
}
