/* Mach-O's compact unwind table: 32 bits say how to leave a frame of one of three usual shapes, or
 * else where its DWARF entry lies. */
#include "aot/object/frame.h"
#include "aot/object/section.h"

enum {
    MODE_FRAME_REGISTER = 0x01000000,
    MODE_SMALL_STACK = 0x02000000,
    MODE_LARGE_STACK = 0x03000000, /* the size is read from the instruction that reserves it */
    MODE_DWARF = 0x04000000,

    SIZE_SHIFT = 16,
    ADJUSTMENT_SHIFT = 13,
    COUNT_SHIFT = 10,
    REGISTER_BITS = 3,
    NUMBERED_REGISTERS = 6,
    PADDING = 0, /* rax */
};

/* By the processor's number; 0 for one that the format cannot name. */
static const uint8_t NUMBERS[16] = {[3] = 1, [12] = 2, [13] = 3, [14] = 4, [15] = 5, [5] = 6};

static uint32_t encode_framed(const struct frame_shape *shape)
{
    uint32_t registers = 0;
    for (uint32_t i = 1; i < shape->saved_count; i++)
        registers = registers << REGISTER_BITS | NUMBERS[shape->saved[i]];
    return MODE_FRAME_REGISTER | (shape->saved_count - 1) << SIZE_SHIFT | registers;
}

/* From the lowest address up, each register's rank among those not yet named, in mixed radix. */
static uint32_t encode_registers(const struct frame_shape *shape)
{
    uint32_t permutation = 0, named = 0;
    for (uint32_t i = 0; i < shape->saved_count; i++) {
        uint32_t bit = 1U << (NUMBERS[shape->saved[shape->saved_count - 1 - i]] - 1);
        uint32_t rank = __builtin_popcount(~named & (bit - 1));
        permutation = permutation * (NUMBERED_REGISTERS - i) + rank;
        named |= bit;
    }
    return shape->saved_count << COUNT_SHIFT | permutation;
}

static uint32_t encode_large(const struct frame_shape *shape, const uint8_t *code)
{
    static const uint8_t SUBTRACT_FROM_RSP[] = {0x48, 0x81, 0xEC};
    const struct code_step *reserve = shape->reserve;
    uint32_t words = shape->saved_count + 1, operand = reserve->end - sizeof(uint32_t);
    if (shape->size != reserve->operand + words * IR_WORD || operand > UINT8_MAX ||
        operand < sizeof SUBTRACT_FROM_RSP ||
        memcmp(code + operand - sizeof SUBTRACT_FROM_RSP, SUBTRACT_FROM_RSP,
               sizeof SUBTRACT_FROM_RSP) != 0 ||
        memcmp(code + operand, &reserve->operand, sizeof(uint32_t)) != 0)
        return MODE_DWARF;
    return MODE_LARGE_STACK | operand << SIZE_SHIFT | words << ADJUSTMENT_SHIFT |
           encode_registers(shape);
}

static uint32_t encode(const struct object_symbol *symbol, const struct code_part *part)
{
    struct frame_shape shape = frame_shape_of(part);
    bool is_framed = shape.above_frame_register == RETURN_ADDRESS_SIZE + IR_WORD &&
                     shape.saved[0] == FRAME_REGISTER;
    /* Padding under the frame register is merely a longer way to the registers. */
    for (uint32_t i = 0; i < shape.saved_count; i++)
        if (!NUMBERS[shape.saved[i]] && !(is_framed && i == 1 && shape.saved[i] == PADDING))
            return MODE_DWARF;
    if (is_framed)
        return encode_framed(&shape);
    if (shape.above_frame_register)
        return MODE_DWARF;
    if (shape.size / IR_WORD > UINT8_MAX)
        return encode_large(&shape, symbol->data + part->begin);
    return MODE_SMALL_STACK | shape.size / IR_WORD << SIZE_SHIFT | encode_registers(&shape);
}

void compact_unwind_add(struct batch *batch, const struct object_symbol *symbol,
                        const struct code_part *part)
{
    struct section *index = &batch->sections[SECTION_FUNCTION_INDEX];
    uint32_t encoding = encode(symbol, part);
    index->alignment = IR_WORD;
    section_refer(index, RELOCATION_ADDRESS, symbol, part->begin);
    buffer_u32(&index->bytes, part->end - part->begin);
    if (encoding == MODE_DWARF)
        vec_push(&index->fixups, {index->bytes.size, RELOCATION_COMPACT_OFFSET, SECTION_UNWIND,
                                  (int64_t)call_frames_add(batch, symbol, part)});
    buffer_u32(&index->bytes, encoding);
    buffer_zeros(&index->bytes, 2 * IR_WORD); /* no personality, and no data for one */
}
