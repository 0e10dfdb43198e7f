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
    *at++ = opcode;
    unsigned reg_field = (reg & 7) << 3;
    if (operand.kind == IN_REGISTER) {
        *at++ = MOD_REGISTER | reg_field | (operand.base & 7);
    } else if (operand.kind == IN_MEMORY) {
        at = put_memory(at, reg_field, operand);
    } else {
        *at++ = reg_field | RM_RELATIVE;
        vec_push(&as->code->relocations,
                 (struct code_relocation){at - bytes->data, operand.offset});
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

void asm_table_entry(struct assembler *as, uint32_t label)
{
    asm_jump(as, CC_ALWAYS, label);
    vec_last(&as->uses)->may_shrink = false;
}

void asm_call_label(struct assembler *as, uint32_t label)
{
    buffer_u8(&as->code->bytes, 0xE8);
    use_label(as, label, CC_ALWAYS, false);
}

void asm_label_address(struct assembler *as, machine_reg reg, uint32_t label)
{
    asm_op(as, OP_LEA, reg, in_cell(IR_NO_SYMBOL));
    as->code->relocations.count--;
    vec_push(&as->uses, (struct label_use){asm_offset(as), label});
}

static uint32_t long_jump_size(const struct label_use *use)
{
    return use->kind == CC_ALWAYS ? 5 : 6;
}

/* Distances only fall as jumps shrink, so one that fits now will fit afterwards. */
static void choose_short_jumps(struct assembler *as)
{
    uint32_t saved = 0;
    VEC_EACH (use, &as->uses) {
        use->may_shrink &= fits_8_bits((int64_t)as->labels.items[use->label] - use->end);
        if (use->may_shrink)
            saved += long_jump_size(use) - SHORT_JUMP_SIZE;
        use->saved = saved;
    }
}

bool asm_finish(struct assembler *as)
{
    choose_short_jumps(as);
    struct buffer *bytes = &as->code->bytes;
    uint32_t from = 0, to = 0;
    VEC_EACH (use, &as->uses) {
        memmove(bytes->data + to, bytes->data + from, use->end - from);
        from = use->end;
        to = use->end - use->saved;
        uint32_t distance = asm_final_offset(as, as->labels.items[use->label]) - to;
        if (use->may_shrink) {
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
