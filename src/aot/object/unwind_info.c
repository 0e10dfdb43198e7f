#include "aot/object/unwind_info.h"

enum {
    VERSION = 1,
    FLAGS_SHIFT = 3,
    FRAME_REGISTER = 5,
    FIRST_SAVED_VECTOR = 6,

    PUSH_REGISTER = 0,
    RESERVE_LARGE = 1,
    RESERVE_SMALL = 2,
    SET_FRAME = 3,
    SAVE_VECTOR = 8,
    MOST_SMALL = 128,
};

struct header {
    uint8_t version, prolog_size, slot_count;
    uint8_t frame; /* the register, plus its offset, which is a multiple of 16 */
};

static void add_code(struct buffer *out, uint32_t end, unsigned operation, unsigned detail)
{
    buffer_u8(out, end);
    buffer_u8(out, detail << 4 | operation);
}

static void add_reserve(struct buffer *out, uint32_t end, uint32_t size)
{
    if (size <= MOST_SMALL) {
        add_code(out, end, RESERVE_SMALL, size / IR_WORD - 1);
    } else if (size / IR_WORD <= UINT16_MAX) {
        add_code(out, end, RESERVE_LARGE, 0);
        buffer_u16(out, size / IR_WORD);
    } else {
        add_code(out, end, RESERVE_LARGE, 1);
        buffer_u32(out, size);
    }
}

void x64_unwind_info(struct buffer *out, const struct code_part *part, unsigned handler_flags,
                     uint32_t vectors_saved)
{
    struct header header = {handler_flags << FLAGS_SHIFT | VERSION, vectors_saved};
    size_t start = out->size;
    buffer_zeros(out, sizeof header);
    for (unsigned i = 0; vectors_saved && i < X64_SAVED_VECTORS; i++) {
        add_code(out, vectors_saved, SAVE_VECTOR, FIRST_SAVED_VECTOR + i);
        buffer_u16(out, i);
    }
    for (uint32_t i = part->step_count; i--;) {
        struct code_step step = part->steps[i];
        header.prolog_size = MAX_OF(header.prolog_size, step.end);
        if (step.kind == CODE_PUSH) {
            add_code(out, step.end, PUSH_REGISTER, step.operand);
        } else if (step.kind == CODE_RESERVE) {
            add_reserve(out, step.end, step.operand);
        } else {
            add_code(out, step.end, SET_FRAME, 0);
            header.frame = step.operand | FRAME_REGISTER;
        }
    }
    header.slot_count = (out->size - start - sizeof header) / sizeof(uint16_t);
    buffer_zeros(out, header.slot_count % 2 * sizeof(uint16_t));
    memcpy(out->data + start, &header, sizeof header);
}
