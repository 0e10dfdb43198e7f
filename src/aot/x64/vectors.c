/* Vector instructions, up to SSE4.2. Their operands are always in registers, since one in memory
 * would have to be aligned. */
#include "aot/x64/emitter.h"

/* More marks for an opcode. */
enum { SWAPS = 1 << 14, HAS_MODE = 1 << 15, MODE_SHIFT = 24, PLAIN_OPCODE = (1 << MODE_SHIFT) - 1 };

#define PS(code) ((code) | ESCAPED)
#define P(code) (PS(code) | HALF)
#define P38(code) (P(code) | MAP_38)
#define MODE(mode) (HAS_MODE | (uint32_t)(mode) << MODE_SHIFT)
#define BY_SIZE(bytes, halves, words, longs)                                                       \
    bytes, bytes, halves, halves, words, words, longs, longs
#define FLOATS(code) [LANES_F32] = PS(code), P(code)
#define ANY(code) BY_SIZE(code, code, code, code), code, code
#define ROUNDING(mode) [LANES_F32] = P(0x08) | MAP_3A | MODE(mode), P(0x09) | MAP_3A | MODE(mode)

/* The modes of cmpps, roundps and shufps. */
enum { IS_EQUAL, IS_LESS, IS_AT_MOST };
enum { TO_NEAREST = 8, DOWNWARDS, UPWARDS, TO_ZERO };
enum { EVEN_WORDS = 0x88, ODD_WORDS = 0xDD };

static const vector_opcodes OPCODES = {
    [V_FROM_SCALAR] = {ANY(OP_BITS_TO_FLOAT)},
    [V_TO_SCALAR] = {ANY(OP_FLOAT_TO_BITS)},
    [V_SIGN_BITS] = {BY_SIZE(P(0xD7), 0, PS(0x50), P(0x50)), FLOATS(0x50)},
    [V_AND] = {ANY(P(0xDB))},
    [V_OR] = {ANY(P(0xEB))},
    [V_XOR] = {ANY(P(0xEF))},
    [V_AND_NOT] = {ANY(P(0xDF) | SWAPS)},
    [V_ADD] = {BY_SIZE(P(0xFC), P(0xFD), P(0xFE), P(0xD4)), FLOATS(0x58)},
    [V_SUBTRACT] = {BY_SIZE(P(0xF8), P(0xF9), P(0xFA), P(0xFB)), FLOATS(0x5C)},
    [V_MULTIPLY] = {BY_SIZE(0, P(0xD5), P38(0x40), 0), FLOATS(0x59)},
    [V_DIVIDE] = {FLOATS(0x5E)},
    [V_ADD_SATURATED] = {P(0xEC), P(0xDC), P(0xED), P(0xDD)},
    [V_SUBTRACT_SATURATED] = {P(0xE8), P(0xD8), P(0xE9), P(0xD9)},
    [V_MULTIPLY_HIGH] = {[LANES_I16] = P(0xE5), P(0xE4)},
    [V_AVERAGE] = {[LANES_U8] = P(0xE0), [LANES_U16] = P(0xE3)},
    [V_MIN] = {P38(0x38), P(0xDA), P(0xEA), P38(0x3A), P38(0x39), P38(0x3B), FLOATS(0x5D)},
    [V_MAX] = {P38(0x3C), P(0xDE), P(0xEE), P38(0x3E), P38(0x3D), P38(0x3F), FLOATS(0x5F)},
    [V_ABS] = {[LANES_I8] = P38(0x1C), [LANES_I16] = P38(0x1D), [LANES_I32] = P38(0x1E)},
    [V_SQRT] = {FLOATS(0x51)},
    [V_FLOOR] = {ROUNDING(DOWNWARDS)},
    [V_CEILING] = {ROUNDING(UPWARDS)},
    [V_TRUNCATE] = {ROUNDING(TO_ZERO)},
    [V_ROUND] = {ROUNDING(TO_NEAREST)},
    [V_TO_FLOAT] = {[LANES_I32] = PS(0x5B)},
    [V_EQUAL] = {BY_SIZE(P(0x74), P(0x75), P(0x76), P38(0x29)), FLOATS(0xC2 | MODE(IS_EQUAL))},
    [V_GREATER] = {P(0x64), 0, P(0x65), 0, P(0x66), 0, P38(0x37),
                   FLOATS(0xC2 | MODE(IS_LESS) | SWAPS)},
    [V_AT_LEAST] = {FLOATS(0xC2 | MODE(IS_AT_MOST) | SWAPS)},
    [V_SHIFT_LEFT] = {BY_SIZE(0, P(0xF1), P(0xF2), P(0xF3))},
    [V_SHIFT_RIGHT] = {[LANES_I16] = P(0xE1), P(0xD1), P(0xE2), P(0xD2), 0, P(0xD3)},
    [V_ZIP_LOW] = {BY_SIZE(P(0x60), P(0x61), P(0x62), P(0x6C)), FLOATS(0x14)},
    [V_ZIP_HIGH] = {BY_SIZE(P(0x68), P(0x69), P(0x6A), P(0x6D)), FLOATS(0x15)},
    [V_EVENS] = {BY_SIZE(0, 0, PS(0xC6) | MODE(EVEN_WORDS), P(0x6C))},
    [V_ODDS] = {BY_SIZE(0, 0, PS(0xC6) | MODE(ODD_WORDS), P(0x6D))},
    [V_ADD_PAIRS] = {BY_SIZE(0, P38(0x01), P38(0x02), 0)},
    [V_PACK] = {P(0x63), P(0x67), P(0x6B), P38(0x2B)},
    [V_MULTIPLY_PAIRS] = {[LANES_U8] = P38(0x04), [LANES_I16] = P(0xF5)},
    [V_LOOK_UP_WRAPPED] = {P38(0x00), P38(0x00)},
};

static const struct instruction_set SETS[] = {
    {"Sse42", 6}, {"Sse", 1}, {"Sse2", 2}, {"Sse3", 3}, {"Ssse3", 4}, {"Sse41", 5}, {0},
};

const struct vector_unit X64_VECTORS = {
    .opcodes = &OPCODES,
    .namespace = VECTOR_NAMESPACE ".X86",
    .sets = SETS,
    .narrowest = 16,
    .widest = 64,
    .usual_type = "Vector256`1",
    .usual_size_set = 40,
};

static void put(struct generator *g, uint32_t opcode, machine_reg reg, machine_reg other)
{
    asm_op(&g->as, opcode & PLAIN_OPCODE, reg, in_register(other));
    if (opcode & HAS_MODE)
        buffer_u8(&g->as.code->bytes, opcode >> MODE_SHIFT);
}

static void from_scalar(struct generator *g, machine_reg work, ir_value scalar)
{
    enum { OP_MOVQ = 0x7E | ESCAPED | SINGLE };
    enum ir_type type = type_of(g, scalar);
    put(g, ir_is_float(type) ? OP_MOVQ : OP_BITS_TO_FLOAT | width_of(type), work,
        gen_in_register(g, scalar, scratch_for(g, type)));
}

static void to_scalar(struct generator *g, enum ir_type type, machine_reg work, ir_value vector)
{
    if (ir_is_float(type))
        gen_load_value(g, work, vector);
    else
        put(g, OP_FLOAT_TO_BITS | width_of(type), gen_in_register(g, vector, float_scratch(g)),
            work);
}

/* The form with a number has the size in its opcode, and the kind where a register would be. */
static void shift(struct generator *g, uint32_t opcode, machine_reg work, ir_value count)
{
    if (ir_is_constant(g->function, count)) {
        put(g, P(0x70 | (opcode & 3)) | MODE(ir_bits(g->function, count)), 2 * ((opcode >> 4) & 3),
            work);
        return;
    }
    from_scalar(g, second_float_scratch(g), count);
    put(g, opcode, work, second_float_scratch(g));
}

/* Of floats, the order decides which NaN comes out. */
static bool commutes(enum ir_vector_op op, enum ir_lanes lanes)
{
    bool of_integers = op == V_ADD || op == V_MULTIPLY || op == V_MIN || op == V_MAX;
    return op == V_AND || op == V_OR || op == V_XOR || op == V_EQUAL ||
           (of_integers && !lanes_are_float(lanes));
}

/* Gives the register that then holds the result. */
static machine_reg combine(struct generator *g, uint32_t opcode, machine_reg work, ir_value a,
                           ir_value b)
{
    if (work == reg_of(g, b) && a != b)
        work = float_scratch(g);
    gen_load_value(g, work, a);
    put(g, opcode, work, gen_in_register(g, b, second_float_scratch(g)));
    return work;
}

void x64_vector(struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_vector_op op = instruction->condition;
    uint32_t opcode = OPCODES[op][instruction->lanes];
    ir_value a = instruction->a, b = instruction->b;
    machine_reg work = gen_work_register(g, instruction->result);
    if (op == V_FROM_SCALAR) {
        from_scalar(g, work, a);
    } else if (op == V_TO_SCALAR) {
        to_scalar(g, instruction->type, work, a);
    } else if (op == V_SHIFT_LEFT || op == V_SHIFT_RIGHT) {
        gen_load_value(g, work, a);
        shift(g, opcode, work, b);
    } else if (b) {
        bool swaps = opcode & SWAPS || (work == reg_of(g, b) && commutes(op, instruction->lanes));
        work = swaps ? combine(g, opcode, work, b, a) : combine(g, opcode, work, a, b);
    } else {
        put(g, opcode, work, gen_in_register(g, a, float_scratch(g)));
    }
    gen_set_result(g, instruction->result, work);
}
