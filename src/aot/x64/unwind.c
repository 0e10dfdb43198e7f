/* A prolog as Windows describes it: its steps from the last to the first, in slots of two bytes. */
#include "aot/x64/assembler.h"
#include "aot/x64/formats.h"

enum { VERSION = 1, BOTH_HANDLERS = 3 << 3, LARGEST_SMALL = 128, FRAME_OFFSET_UNIT = 16 };
enum unwind_op {
    PUSH_NONVOL,
    ALLOC_LARGE,
    ALLOC_SMALL,
    SET_FPREG,
    SAVE_XMM128 = 8,
    SAVE_XMM128_FAR
};
enum header { FLAGS, PROLOG_SIZE, SLOT_COUNT, FRAME_REGISTER, HEADER_SIZE };

static void put_op(struct buffer *out, struct code_step step, enum unwind_op op, unsigned info)
{
    buffer_u8(out, step.end);
    buffer_u8(out, op | info << 4);
}

static void put_reserve(struct buffer *out, struct code_step step)
{
    uint32_t words = step.operand / IR_WORD;
    if (step.operand <= LARGEST_SMALL) {
        put_op(out, step, ALLOC_SMALL, words - 1);
    } else if (words <= UINT16_MAX) {
        put_op(out, step, ALLOC_LARGE, 0);
        buffer_u16(out, words);
    } else {
        put_op(out, step, ALLOC_LARGE, 1);
        buffer_u32(out, step.operand);
    }
}

static void put_save(struct buffer *out, struct code_step step)
{
    bool is_near = step.operand / IR_VECTOR_SIZE <= UINT16_MAX;
    put_op(out, step, is_near ? SAVE_XMM128 : SAVE_XMM128_FAR, step.first_saved - XMM0);
    if (is_near)
        buffer_u16(out, step.operand / IR_VECTOR_SIZE);
    else
        buffer_u32(out, step.operand);
}

void x64_write_unwind(const struct code_part *part, const u32_vec *returns, bool has_handler,
                      struct buffer *out)
{
    (void)returns; /* an unwinder knows an epilog by its instructions */
    size_t start = out->size;
    uint8_t header[HEADER_SIZE] = {VERSION | (has_handler ? BOTH_HANDLERS : 0)};
    buffer_zeros(out, HEADER_SIZE);
    for (uint32_t i = part->step_count; i--;) {
        struct code_step step = part->steps[i];
        header[PROLOG_SIZE] = MAX_OF(header[PROLOG_SIZE], step.end);
        if (step.kind == CODE_PUSH) {
            put_op(out, step, PUSH_NONVOL, step.operand);
        } else if (step.kind == CODE_RESERVE) {
            put_reserve(out, step);
        } else if (step.kind == CODE_SAVE) {
            put_save(out, step);
        } else {
            put_op(out, step, SET_FPREG, 0);
            header[FRAME_REGISTER] = RBP | step.operand / FRAME_OFFSET_UNIT << 4;
        }
    }
    header[SLOT_COUNT] = (out->size - start - HEADER_SIZE) / sizeof(uint16_t);
    if (header[SLOT_COUNT] % 2)
        buffer_u16(out, 0);
    memcpy(out->data + start, header, sizeof header);
}

void x64_skip_unwind(struct cursor *in)
{
    uint8_t header[HEADER_SIZE];
    cursor_copy(in, header, sizeof header);
    cursor_skip(in, align_up(header[SLOT_COUNT] * sizeof(uint16_t), sizeof(uint32_t)));
}
