/* COFF's unwind tables: .pdata lists each part's range, and .xdata how to undo its prolog. */
#include "aot/object/section.h"
#include "aot/x64/x64.h"

/* Puts the saving of the vector registers in front of the other codes, as the prolog's last step.
 */
static void add_saved_vectors(struct buffer *out, size_t info, uint8_t end)
{
    enum { PROLOG_SIZE = 1, SLOT_COUNT = 2, HEADER_SIZE = 4, SAVE_VECTOR = 8 };
    uint8_t codes[SAVED_VECTOR_COUNT][4] = {0};
    for (unsigned i = 0; i < SAVED_VECTOR_COUNT; i++) {
        codes[i][0] = end;
        codes[i][1] = (FIRST_SAVED_VECTOR + i) << 4 | SAVE_VECTOR;
        codes[i][2] = i; /* in 16 bytes from the stack pointer */
    }
    size_t rest = out->size - info - HEADER_SIZE;
    buffer_zeros(out, sizeof codes);
    uint8_t *header = out->data + info;
    memmove(header + HEADER_SIZE + sizeof codes, header + HEADER_SIZE, rest);
    memcpy(header + HEADER_SIZE, codes, sizeof codes);
    header[PROLOG_SIZE] = end;
    header[SLOT_COUNT] += sizeof codes / sizeof(uint16_t);
}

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
    x64_windows_unwind(part, false, &unwind->bytes);
    if (symbol->function->vectors_saved)
        add_saved_vectors(&unwind->bytes, info, symbol->function->vectors_saved);
}
