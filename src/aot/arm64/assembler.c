#include "aot/arm64/assembler.h"

enum {
    OP_ADD_NUMBER = 0x11000000,
    OP_LOGICAL_NUMBER = 0x12000000,
    OP_MOVN = 0x12800000,
    OP_MOVK = 0x72800000,
    OP_ADR = 0x10000000,
    OP_ACCESS_SCALED = 0x39000000,
    OP_ACCESS_UNSCALED = 0x38000000,
    OP_ACCESS_INDEXED = 0x38200800,
    OP_ACCESS_PAIR = 0x28000000,
    SUBTRACTS = OP_ADD ^ OP_SUB,
    VARIANT_BITS = 3 << 29, /* which an opcode shares with its form for a number */
    IS_VECTOR = 1 << 26,
    IS_WHOLE_VECTOR = 1 << 23,
    IS_HIGH_PART = 1 << 22,
    PART_BITS = 12, /* of the number in an addition, which are also those of adrp's pages */
    PART_MASK = (1 << PART_BITS) - 1,
};

static uint32_t encode_addition(uint32_t opcode, machine_reg d, machine_reg n, uint32_t part)
{
    return a64_encode((opcode & (WIDE | VARIANT_BITS)) | OP_ADD_NUMBER | part << 10, d, n, 0);
}

bool a64_add_number(struct assembler *as, uint32_t opcode, machine_reg d, machine_reg n,
                    int64_t number)
{
    uint64_t size = number < 0 ? -(uint64_t)number : (uint64_t)number;
    bool is_high = size > PART_MASK;
    if (is_high && size & ~((uint64_t)PART_MASK << PART_BITS))
        return false;
    a64_plain(as, encode_addition(number < 0 ? opcode ^ SUBTRACTS : opcode, d, n,
                                  is_high ? size >> PART_BITS : size) |
                      (is_high ? IS_HIGH_PART : 0));
    return true;
}

static uint64_t rotated_right(uint64_t bits, unsigned count)
{
    return bits >> (count & 63) | bits << (-count & 63);
}

/* Such a number repeats an element of 2 to 64 bits, which is one rotated run of ones. */
bool a64_logical_number(struct assembler *as, uint32_t opcode, machine_reg d, machine_reg n,
                        int64_t number)
{
    uint64_t bits = opcode & WIDE ? (uint64_t)number : (uint32_t)number * UINT64_C(0x100000001);
    if (!bits || !~bits)
        return false;
    unsigned start = __builtin_ctzll(bits & ~rotated_right(bits, 63));
    uint64_t upright = rotated_right(bits, start);
    unsigned ones = __builtin_ctzll(~upright);
    unsigned size = upright >> ones ? ones + __builtin_ctzll(upright >> ones) : 64;
    if (size & (size - 1) || rotated_right(bits, size) != bits)
        return false;
    uint32_t fields =
        (size == 64) << 22 | (-start & (size - 1)) << 16 | ((-2 * size | (ones - 1)) & 63) << 10;
    a64_op(as, (opcode & (WIDE | VARIANT_BITS)) | OP_LOGICAL_NUMBER | fields, d, n, 0);
    return true;
}

void a64_load_number(struct assembler *as, uint32_t width, machine_reg reg, int64_t number)
{
    uint64_t bits = width ? (uint64_t)number : (uint32_t)number;
    width = bits >> 32 ? WIDE : 0;
    unsigned count = width ? 4 : 2, zeros = 0, ones = 0;
    for (unsigned i = 0; i < count; i++) {
        zeros += (uint16_t)(bits >> 16 * i) == 0;
        ones += (uint16_t)(bits >> 16 * i) == UINT16_MAX;
    }
    if (MAX_OF(zeros, ones) + 1 < count &&
        a64_logical_number(as, OP_ORR | width, reg, ZR, (int64_t)bits))
        return;
    /* The first instruction fills the other quarters with zeros or with ones. */
    uint16_t filler = ones > zeros ? UINT16_MAX : 0;
    uint32_t opcode = filler ? OP_MOVN : OP_MOVZ;
    for (unsigned i = 0; i < count; i++) {
        uint16_t quarter = bits >> 16 * i;
        if (quarter == filler && (i || MAX_OF(zeros, ones) < count))
            continue;
        uint32_t field = opcode == OP_MOVN ? (uint16_t)~quarter : quarter;
        a64_op(as, opcode | width | i << 21 | field << 5, reg, 0, 0);
        opcode = OP_MOVK;
    }
}

void a64_offset(struct assembler *as, machine_reg d, machine_reg n, int64_t number)
{
    if ((d == n && !number) || a64_add_number(as, OP_ADD | WIDE, d, n, number))
        return;
    a64_load_number(as, WIDE, X12, number);
    a64_op(as, OP_ADD | WIDE | extended(UXTX, 0), d, n, X12);
}

void a64_bit_field(struct assembler *as, uint32_t opcode, machine_reg d, machine_reg n,
                   unsigned rotation, unsigned top_bit)
{
    a64_op(as, opcode | (opcode & WIDE ? 1 << 22 : 0) | rotation << 16 | top_bit << 10, d, n, 0);
}

static uint32_t size_field(enum ir_type type)
{
    return (uint32_t)__builtin_ctz(ir_size_of(type)) << 30;
}

void a64_access(struct assembler *as, enum direction direction, enum ir_type type, machine_reg reg,
                struct place place)
{
    bool extends_sign = direction == LOAD && (type == IR_I8 || type == IR_I16);
    uint32_t kind = size_field(type) | (is_float_reg(reg) ? IS_VECTOR : 0) |
                    (extends_sign ? 3 : direction) << 22;
    if (type == IR_V128)
        kind |= IS_WHOLE_VECTOR; /* its size has left the size field at zero */
    int32_t size = (int32_t)ir_size_of(type), offset = place.offset;
    if (place.index != NO_REG) {
        kind |= (place.is_index_narrow ? UXTW : UXTX) << 13 | place.is_scaled << 12;
        a64_op(as, OP_ACCESS_INDEXED | kind, reg, place.base, place.index);
    } else if (offset >= 0 && offset % size == 0 && offset / size <= PART_MASK) {
        a64_op(as, OP_ACCESS_SCALED | kind | offset / size << 10, reg, place.base, 0);
    } else if (offset >= -256 && offset < 256) {
        a64_op(as, OP_ACCESS_UNSCALED | kind | (offset & 511) << 12, reg, place.base, 0);
    } else {
        a64_load_number(as, WIDE, X12, offset);
        a64_access(as, direction, type, reg, (struct place){place.base, X12});
    }
}

void a64_access_words(struct assembler *as, enum direction direction, machine_reg first,
                      unsigned count, struct place place, enum indexing indexing)
{
    uint32_t opcode = (is_float_reg(first) ? IS_VECTOR : 0) | direction << 22;
    if (count == 1) {
        opcode |= OP_ACCESS_UNSCALED | size_field(IR_I64) | (place.offset & 511) << 12 |
                  (indexing == AT_OFFSET ? 0 : indexing << 10);
    } else {
        machine_reg second = first == ZR ? ZR : first + 1;
        opcode |= OP_ACCESS_PAIR | (is_float_reg(first) ? 1U << 30 : WIDE) | indexing << 23 |
                  (place.offset / IR_WORD & 127) << 15 | (second & 31) << 10;
    }
    a64_op(as, opcode, first, place.base, 0);
}

void a64_ordered(struct assembler *as, enum opcode opcode, enum ir_type type, machine_reg reg,
                 machine_reg address, machine_reg status)
{
    a64_op(as, opcode | size_field(type), reg, address, status);
}

void a64_write_cell_use(struct buffer *out, machine_reg reg, bool loads)
{
    buffer_u32(out, a64_encode(OP_ADRP | WIDE, reg, 0, 0));
    buffer_u32(out,
               loads ? a64_encode(OP_ACCESS_SCALED | size_field(IR_I64) | LOAD << 22, reg, reg, 0)
                     : encode_addition(OP_ADD | WIDE, reg, reg, 0));
}

void a64_use_cell(struct assembler *as, machine_reg reg, ir_symbol symbol, bool loads)
{
    vec_push(&as->code->relocations, (struct code_relocation){asm_offset(as), symbol});
    a64_write_cell_use(&as->code->bytes, reg, loads);
}

static void add_fields(uint8_t *bytes, uint32_t fields)
{
    uint32_t instruction;
    memcpy(&instruction, bytes, sizeof instruction);
    instruction |= fields;
    memcpy(bytes, &instruction, sizeof instruction);
}

/* Of adr and adrp. */
static uint32_t distance_fields(uint32_t distance)
{
    return (distance & 3) << 29 | (distance >> 2 & 0x7FFFF) << 5;
}

void a64_link(uint8_t *bytes, uint32_t address, uint32_t cell)
{
    bool loads = (bytes[2 * INSTRUCTION_SIZE - 1] & 0x3F) == OP_ACCESS_SCALED >> 24;
    add_fields(bytes, distance_fields((cell >> PART_BITS) - (address >> PART_BITS)));
    add_fields(bytes + INSTRUCTION_SIZE, (cell & PART_MASK) / (loads ? IR_WORD : 1) << 10);
}

enum use_kind { JUMP, CONDITIONAL_JUMP, ADDRESS, FAR_ADDRESS };

static void use_label(struct assembler *as, uint32_t instruction, uint32_t label,
                      enum use_kind kind)
{
    a64_plain(as, instruction);
    vec_push(&as->uses, (struct label_use){asm_offset(as), label, kind});
}

void a64_jump(struct assembler *as, uint32_t opcode, uint32_t label)
{
    if (opcode == OP_B || opcode == OP_BL) {
        use_label(as, opcode, label, JUMP);
    } else if (!as->is_far) {
        use_label(as, opcode, label, CONDITIONAL_JUMP);
    } else {
        /* The opposite test skips a jump that reaches further. */
        bool tests_flags = opcode >> 24 == OP_B_IF >> 24;
        a64_plain(as, (opcode ^ (tests_flags ? 1 : OP_CBZ ^ OP_CBNZ)) | 2 << 5);
        use_label(as, OP_B, label, JUMP);
    }
}

void a64_label_address(struct assembler *as, machine_reg reg, uint32_t label)
{
    use_label(as, a64_encode(OP_ADR, reg, 0, 0), label, as->is_far ? FAR_ADDRESS : ADDRESS);
    if (!as->is_far)
        return;
    a64_plain(as, encode_addition(OP_ADD | WIDE, reg, reg, 0) | IS_HIGH_PART);
}

static bool resolve(uint8_t *bytes, enum use_kind kind, int32_t distance)
{
    static const uint8_t REACH_BITS[] = {
        [JUMP] = 27, [CONDITIONAL_JUMP] = 20, [ADDRESS] = 20, [FAR_ADDRESS] = 2 * PART_BITS};
    uint32_t size = abs(distance), words = distance / INSTRUCTION_SIZE;
    if (kind == JUMP) {
        add_fields(bytes, words & 0x3FFFFFF);
    } else if (kind == CONDITIONAL_JUMP) {
        add_fields(bytes, (words & 0x7FFFF) << 5);
    } else if (kind == ADDRESS) {
        add_fields(bytes, distance_fields(distance));
    } else {
        add_fields(bytes, distance_fields(distance % (1 << PART_BITS)));
        add_fields(bytes + INSTRUCTION_SIZE,
                   (distance < 0 ? SUBTRACTS : 0) | (size >> PART_BITS & PART_MASK) << 10);
    }
    return !(size >> REACH_BITS[kind]);
}

bool a64_finish(struct assembler *as)
{
    VEC_EACH (use, &as->uses) {
        uint32_t offset = use->end - INSTRUCTION_SIZE;
        if (!resolve(as->code->bytes.data + offset, use->kind,
                     (int32_t)(as->labels.items[use->label] - offset)))
            return false;
    }
    as->uses.count = 0; /* nothing has moved */
    return true;
}
