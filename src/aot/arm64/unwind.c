/* A part's .xdata record, as Windows on Arm defines it: a header, where each epilog starts, then a
 * code for each instruction of the prolog from the last to the first, and the same for the epilogs.
 */
#include "aot/arm64/emitter.h"

enum unwind_code {
    ALLOC_SMALL = 0x00,
    SAVE_FP_LR = 0x40,
    SAVE_FP_LR_MOVING = 0x80,
    SET_FP = 0xE1,
    NOTHING = 0xE3,
    END = 0xE4,
    END_OF_FRAGMENT = 0xE5,
    /* Of two bytes. */
    ALLOC_MEDIUM = 0xC000,
    SAVE_PAIR = 0xC800,
    SAVE_PAIR_MOVING = 0xCC00,
    SAVE_ONE = 0xD000,
    SAVE_ONE_MOVING = 0xD400,
    SAVE_FLOAT_PAIR = 0xD800,
    SAVE_FLOAT_PAIR_MOVING = 0xDA00,
    SAVE_FLOAT = 0xDC00,
    SAVE_FLOAT_MOVING = 0xDE00,
    /* Of four. */
    ALLOC_LARGE = 0xE0,
};

enum { HAS_HANDLER = 1 << 20, LARGEST_IN_HEADER = 31, MOST_CODE_BYTES = 128 };

struct codes {
    uint8_t bytes[MOST_CODE_BYTES];
    uint32_t size;
};

/* The high byte comes first. */
static void put(struct codes *codes, uint32_t code, unsigned size)
{
    while (size--)
        codes->bytes[codes->size++] = code >> 8 * size;
}

static void put_reserve(struct codes *codes, uint32_t size)
{
    uint32_t units = size / STACK_ALIGNMENT;
    if (units < 1 << 5)
        put(codes, ALLOC_SMALL | units, 1);
    else if (units < 1 << 11)
        put(codes, ALLOC_MEDIUM | units, 2);
    else
        put(codes, (uint32_t)ALLOC_LARGE << 24 | units, 4);
}

static void put_save(struct codes *codes, struct code_step step)
{
    /* By whether it is of floats, of a pair, and moves the stack pointer. */
    static const uint16_t CODES[2][2][2] = {
        {{SAVE_ONE, SAVE_ONE_MOVING}, {SAVE_PAIR, SAVE_PAIR_MOVING}},
        {{SAVE_FLOAT, SAVE_FLOAT_MOVING}, {SAVE_FLOAT_PAIR, SAVE_FLOAT_PAIR_MOVING}}};
    bool moves = step.kind == CODE_RESERVE, is_pair = step.saved_count == 2;
    bool is_float = is_float_reg(step.first_saved);
    uint32_t words = step.operand / IR_WORD - moves;
    if (step.first_saved == FP) {
        put(codes, (moves ? SAVE_FP_LR_MOVING : SAVE_FP_LR) | words, 1);
        return;
    }
    uint32_t number = step.first_saved - (is_float ? V0 + 8 : X19);
    put(codes, CODES[is_float][is_pair][moves] | number << (moves && !is_pair ? 5 : 6) | words, 2);
}

static void put_step(struct codes *codes, struct code_step step)
{
    if (step.kind == CODE_SET_FRAME)
        put(codes, SET_FP, 1);
    else if (step.saved_count)
        put_save(codes, step);
    else
        put_reserve(codes, step.operand);
}

uint32_t arm64_undone_steps(const struct code_part *part)
{
    for (uint32_t i = 0; i < part->step_count; i++)
        if (part->steps[i].kind == CODE_SET_FRAME)
            return i + (i + 1 < part->step_count);
    return part->step_count;
}

/* Gives where the epilogs' codes start. They are the last of the prolog's, unless that begins by
 * probing the stack. */
static uint32_t list_codes(const struct code_part *part, struct codes *codes)
{
    uint32_t undone = arm64_undone_steps(part), start = 0;
    uint32_t probing = part->steps[0].end / INSTRUCTION_SIZE - 1;
    if (part->is_fragment)
        put(codes, END_OF_FRAGMENT, 1);
    for (uint32_t i = part->step_count; i--;) {
        start = i + 1 == undone ? codes->size : start;
        put_step(codes, part->steps[i]);
    }
    for (uint32_t i = 0; i < probing; i++)
        put(codes, NOTHING, 1);
    put(codes, END, 1);
    if (probing) {
        start = codes->size;
        while (undone--)
            put_step(codes, part->steps[undone]);
        put(codes, END, 1);
    }
    while (codes->size % sizeof(uint32_t))
        put(codes, END, 1);
    return start;
}

void arm64_write_unwind(const struct code_part *part, const u32_vec *returns, bool has_handler,
                        struct buffer *out)
{
    struct codes codes = {0};
    uint32_t epilog_codes = list_codes(part, &codes), words = codes.size / sizeof(uint32_t);
    uint32_t epilogs = 0, undone = arm64_undone_steps(part);
    VEC_EACH (offset, returns)
        epilogs += *offset >= part->begin && *offset < part->end;
    uint32_t header =
        (part->end - part->begin) / INSTRUCTION_SIZE | (has_handler ? HAS_HANDLER : 0);
    if (epilogs <= LARGEST_IN_HEADER && words <= LARGEST_IN_HEADER) {
        buffer_u32(out, header | epilogs << 22 | words << 27);
    } else {
        buffer_u32(out, header);
        buffer_u32(out, epilogs | words << 16);
    }
    VEC_EACH (offset, returns)
        if (*offset >= part->begin && *offset < part->end)
            buffer_u32(out,
                       ((*offset - part->begin) / INSTRUCTION_SIZE - undone) | epilog_codes << 22);
    buffer_append(out, codes.bytes, codes.size);
}

void arm64_skip_unwind(struct cursor *in)
{
    enum { HAS_NO_EPILOG_LIST = 1 << 21 };
    uint32_t header = cursor_u32(in), epilogs = header >> 22 & LARGEST_IN_HEADER;
    uint32_t words = header >> 27;
    if (!epilogs && !words) {
        epilogs = cursor_u16(in);
        words = (uint8_t)cursor_u16(in);
    }
    cursor_skip(in, ((header & HAS_NO_EPILOG_LIST ? 0 : epilogs) + words) * sizeof(uint32_t));
}
