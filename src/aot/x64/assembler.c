#include "aot/x64/assembler.h"

enum {
    LONGEST_INSTRUCTION = 15,
    REX = 0x40,
    REX_W = 8,
    MOD_DISP8 = 0x40,
    MOD_DISP32 = 0x80,
    MOD_REGISTER = 0xC0,
    RM_SIB = 4,
    RM_RELATIVE = 5,
    SHORT_JUMP_SIZE = 2,
    /* The processor fetches a loop by lines, so the fewer it touches the better. */
    LINE_SIZE = 64,
    LONGEST_ALIGNED_LOOP = 3 * LINE_SIZE,
    MOST_PADDING = 40,
    PADDING = CC_ALWAYS + 1, /* the kind of its use of a label */
};

static bool fits_8_bits(int64_t number)
{
    return number == (int8_t)number;
}

static uint8_t *put_memory(uint8_t *at, unsigned reg_field, struct operand place)
{
    unsigned base = place.base & 7;
    unsigned mod = !place.offset && base != RBP ? 0
                   : fits_8_bits(place.offset)  ? MOD_DISP8
                                                : MOD_DISP32;
    if (place.index != NO_REG) {
        *at++ = mod | reg_field | RM_SIB;
        *at++ = __builtin_ctz(place.scale) << 6 | (place.index & 7) << 3 | base;
    } else {
        *at++ = mod | reg_field | base;
        if (base == RSP)
            *at++ = RSP << 3 | RSP;
    }
    memcpy(at, &place.offset, sizeof place.offset);
    return at + (mod == MOD_DISP32 ? 4 : mod == MOD_DISP8);
}

void asm_op(struct assembler *as, unsigned opcode, unsigned reg, struct operand operand)
{
    struct buffer *bytes = &as->code->bytes;
    uint8_t *at = buffer_extend(bytes, LONGEST_INSTRUCTION);
    if (opcode & LOCKED)
        *at++ = 0xF0;
    if (opcode >> PREFIX_SHIFT)
        *at++ = opcode >> PREFIX_SHIFT;
    unsigned rex = (opcode & WIDE ? REX_W : 0) | (reg & 8) >> 1 | (operand.index & 8) >> 2 |
                   (operand.base & 8) >> 3;
    /* Without the prefix, bytes 4 to 7 would be ah to bh. */
    if (rex || (opcode & BYTE_OPERAND && (operand.kind == IN_REGISTER ? operand.base : reg) >= RSP))
        *at++ = REX | rex;
    if (opcode & ESCAPED)
        *at++ = 0x0F;
    if (opcode & (MAP_38 | MAP_3A))
        *at++ = opcode & MAP_38 ? 0x38 : 0x3A;
    *at++ = opcode;
    unsigned reg_field = (reg & 7) << 3;
    if (operand.kind == IN_REGISTER) {
        *at++ = MOD_REGISTER | reg_field | (operand.base & 7);
    } else if (operand.kind == IN_MEMORY) {
        at = put_memory(at, reg_field, operand);
    } else {
        *at++ = reg_field | RM_RELATIVE;
        uint32_t offset = at - bytes->data;
        if (operand.kind == AT_LABEL)
            vec_push(&as->uses, (struct label_use){offset + 4, operand.offset});
        else
            vec_push(&as->code->relocations, (struct code_relocation){offset, operand.offset});
        at = (uint8_t *)memset(at, 0, 4) + 4;
    }
    bytes->size = at - bytes->data;
}

void asm_plain(struct assembler *as, unsigned opcode, machine_reg reg)
{
    unsigned rex = (opcode & WIDE ? REX_W : 0) | reg >> 3;
    if (rex)
        buffer_u8(&as->code->bytes, REX | rex);
    if (opcode & ESCAPED)
        buffer_u8(&as->code->bytes, 0x0F);
    buffer_u8(&as->code->bytes, opcode | (reg & 7));
}

void asm_alu(struct assembler *as, enum alu alu, unsigned width, machine_reg reg,
             struct operand from)
{
    asm_op(as, alu << 3 | 3 | width, reg, from);
}

/* Bit 1 of these opcodes says that the number is one byte. */
static void op_with_number(struct assembler *as, unsigned opcode, unsigned reg,
                           struct operand operand, int32_t number)
{
    asm_op(as, opcode | (fits_8_bits(number) ? 2 : 0), reg, operand);
    if (fits_8_bits(number))
        buffer_u8(&as->code->bytes, number);
    else
        buffer_u32(&as->code->bytes, number);
}

void asm_alu_number(struct assembler *as, enum alu alu, unsigned width, struct operand operand,
                    int32_t number)
{
    op_with_number(as, 0x81 | width, alu, operand, number);
}

void asm_multiply_number(struct assembler *as, unsigned width, machine_reg reg, struct operand from,
                         int32_t number)
{
    op_with_number(as, OP_IMUL_IMMEDIATE | width, reg, from, number);
}

void asm_shift(struct assembler *as, enum shift shift, unsigned width, machine_reg reg, int count)
{
    count &= width ? 63 : 31;
    if (!count)
        return;
    asm_op(as, 0xC1 | width, shift, in_register(reg));
    buffer_u8(&as->code->bytes, count);
}

void asm_load_number(struct assembler *as, machine_reg reg, int64_t number)
{
    if (!number) {
        asm_alu(as, ALU_XOR, 0, reg, in_register(reg));
    } else if (number == (uint32_t)number) {
        asm_plain(as, 0xB8, reg);
        buffer_u32(&as->code->bytes, number);
    } else if (fits_32_bits(number)) {
        asm_store_number(as, IR_WORD, in_register(reg), number);
    } else {
        asm_plain(as, 0xB8 | WIDE, reg);
        buffer_u64(&as->code->bytes, number);
    }
}

void asm_store_number(struct assembler *as, unsigned size, struct operand to, int32_t number)
{
    asm_op(as, size == 1 ? 0xC6 : 0xC7 | (size == 2 ? HALF : size == IR_WORD ? WIDE : 0), 0, to);
    buffer_append(&as->code->bytes, &number, MIN_OF(size, sizeof number));
}

void asm_touch(struct assembler *as, struct operand place)
{
    asm_op(as, ALU_CMP << 3, RAX, place);
}

static void use_label(struct assembler *as, uint32_t label, enum cc cc, bool may_shrink)
{
    buffer_u32(&as->code->bytes, 0);
    vec_push(&as->uses, (struct label_use){asm_offset(as), label, cc, may_shrink});
}

void asm_jump(struct assembler *as, enum cc cc, uint32_t label)
{
    if (cc != CC_ALWAYS)
        buffer_u8(&as->code->bytes, 0x0F);
    buffer_u8(&as->code->bytes, cc == CC_ALWAYS ? 0xE9 : 0x80 | cc);
    use_label(as, label, cc, true);
}

void asm_call_label(struct assembler *as, uint32_t label)
{
    buffer_u8(&as->code->bytes, 0xE8);
    use_label(as, label, CC_ALWAYS, false);
}

static struct operand add_datum(struct assembler *as, struct datum datum)
{
    datum.label = asm_label(as);
    vec_push(&as->data, datum);
    return at_label(datum.label);
}

struct operand asm_constant(struct assembler *as, int64_t bits)
{
    enum { MOST_SEARCHED = 16 };
    for (size_t i = as->data.count; i-- && as->data.count - i <= MOST_SEARCHED;) {
        if (!as->data.items[i].table && as->data.items[i].bits == bits)
            return at_label(as->data.items[i].label);
    }
    return add_datum(as, (struct datum){.bits = bits});
}

struct operand asm_table(struct assembler *as, const struct ir_switch *table)
{
    return add_datum(as, (struct datum){.table = table});
}

void asm_put_data(struct assembler *as)
{
    VEC_EACH (datum, &as->data) {
        asm_place(as, datum->label);
        if (!datum->table)
            buffer_u64(&as->code->bytes, datum->bits);
        for (uint32_t i = 0; datum->table && i < datum->table->count; i++)
            use_label(as, datum->table->labels[i], CC_ALWAYS, false);
    }
}

void asm_align_loop(struct assembler *as, uint32_t end)
{
    buffer_zeros(&as->code->bytes, MOST_PADDING);
    vec_push(&as->uses, (struct label_use){asm_offset(as), end, PADDING});
}

static uint32_t long_jump_size(const struct label_use *use)
{
    return use->kind == CC_ALWAYS ? 5 : 6;
}

static uint32_t saved_by_jump(const struct label_use *use)
{
    return use->may_shrink ? long_jump_size(use) - SHORT_JUMP_SIZE : 0;
}

/* `start` is where the padding will lie. No other padding lies in its loop. */
static uint32_t padding_size(struct assembler *as, const struct label_use *padding, uint32_t start)
{
    uint32_t end = as->labels.items[padding->label], size = end - padding->end;
    for (const struct label_use *use = padding + 1; use <= vec_last(&as->uses) && use->end <= end;
         use++)
        size -= saved_by_jump(use);
    if (size > LONGEST_ALIGNED_LOOP)
        return 0;
    as->code->alignment = LINE_SIZE;
    uint32_t rest = -start % LINE_SIZE, slack = -size % LINE_SIZE;
    return start % LINE_SIZE > slack && rest <= MOST_PADDING ? rest : 0;
}

/* Distances only fall as jumps and padding shrink, so one that fits now will fit afterwards. */
static void choose_sizes(struct assembler *as)
{
    VEC_EACH (use, &as->uses)
        use->may_shrink &= fits_8_bits((int64_t)as->labels.items[use->label] - use->end);
    uint32_t saved = 0;
    VEC_EACH (use, &as->uses) {
        saved += use->kind == PADDING
                     ? MOST_PADDING - padding_size(as, use, use->end - MOST_PADDING - saved)
                     : saved_by_jump(use);
        use->saved = saved;
    }
}

static void put_nops(uint8_t *at, const uint8_t *end)
{
    static const char *const NOPS[] = {
        "\x90",
        "\x66\x90",
        "\x0F\x1F\x00",
        "\x0F\x1F\x40\x00",
        "\x0F\x1F\x44\x00\x00",
        "\x66\x0F\x1F\x44\x00\x00",
        "\x0F\x1F\x80\x00\x00\x00\x00",
        "\x0F\x1F\x84\x00\x00\x00\x00\x00",
    };
    for (size_t size; (size = MIN_OF((size_t)(end - at), COUNT_OF(NOPS))); at += size)
        memcpy(at, NOPS[size - 1], size);
}

bool asm_finish(struct assembler *as)
{
    choose_sizes(as);
    struct buffer *bytes = &as->code->bytes;
    uint32_t from = 0, to = 0;
    VEC_EACH (use, &as->uses) {
        memmove(bytes->data + to, bytes->data + from, use->end - from);
        uint32_t moved_end = to + use->end - from;
        from = use->end;
        to = use->end - use->saved;
        uint32_t distance = asm_final_offset(as, as->labels.items[use->label]) - to;
        if (use->kind == PADDING) {
            put_nops(bytes->data + moved_end - MOST_PADDING, bytes->data + to);
        } else if (use->may_shrink) {
            bytes->data[to - 2] = use->kind == CC_ALWAYS ? 0xEB : 0x70 | use->kind;
            bytes->data[to - 1] = distance;
        } else {
            buffer_patch_u32(bytes, to - 4, distance);
        }
    }
    memmove(bytes->data + to, bytes->data + from, bytes->size - from);
    bytes->size -= from - to;
    VEC_EACH (relocation, &as->code->relocations)
        relocation->offset = asm_final_offset(as, relocation->offset);
    return true;
}
