/* What an IR_VECTOR instruction computes. Each operation here is one instruction of some processor,
 * for some kinds of lanes. Lowering uses only those that the target has an opcode for, and makes
 * the rest out of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { IR_VECTOR_SIZE = 16 };

/* Each signed integer comes just before its unsigned one. */
enum ir_lanes {
    LANES_I8,
    LANES_U8,
    LANES_I16,
    LANES_U16,
    LANES_I32,
    LANES_U32,
    LANES_I64,
    LANES_U64,
    LANES_F32,
    LANES_F64,
};
enum { LANE_KINDS = LANES_F64 + 1 };

/* Operands and results are IR_V128, and lanes are independent, unless a comment says otherwise. */
enum ir_vector_op {
    V_FROM_SCALAR, /* a word with zeros above it, or an IR_F32 with anything */
    V_TO_SCALAR,   /* the lowest bits, as the instruction's type */
    V_SIGN_BITS,   /* an IR_I32 with a bit for each lane */

    V_AND,
    V_OR,
    V_XOR,
    V_AND_NOT, /* a & ~b */

    V_ADD,
    V_SUBTRACT,
    V_MULTIPLY,
    V_DIVIDE,
    V_ADD_SATURATED,
    V_SUBTRACT_SATURATED,
    V_MULTIPLY_HIGH,
    V_AVERAGE, /* rounded up */
    V_MIN,     /* these two treat NaN and -0 as the processor does */
    V_MAX,
    V_ABS,
    V_SQRT,
    V_FLOOR,
    V_CEILING,
    V_TRUNCATE,
    V_ROUND,
    V_TO_FLOAT,   /* of the same size, from integers of these lanes */
    V_TO_INTEGER, /* the reverse, which saturates */
    V_COUNT_ONES,

    /* A lane of ones where it holds. */
    V_EQUAL,
    V_GREATER,
    V_AT_LEAST,

    /* `b` is an IR_I32 below the bits of a lane. Signed lanes keep their sign. */
    V_SHIFT_LEFT,
    V_SHIFT_RIGHT,

    V_ZIP_LOW, /* a0 b0 a1 b1 ... */
    V_ZIP_HIGH,
    V_EVENS, /* a0 a2 ... b0 b2 ... */
    V_ODDS,
    V_ADD_PAIRS, /* of the evens and the odds */
    V_MIN_PAIRS,
    V_MAX_PAIRS,
    /* Signed lanes of twice the size, those of `a` and then of `b`, saturated to these lanes. */
    V_PACK,
    /* Sums of neighbouring products, in lanes of twice the size. Of bytes, `b` is signed and the
     * sum saturates. */
    V_MULTIPLY_PAIRS,
    V_LOOK_UP,         /* the bytes of `a` that `b` numbers; zero from 16 on */
    V_LOOK_UP_WRAPPED, /* the same modulo 16; zero from 128 on */
};
enum { VECTOR_OP_COUNT = V_LOOK_UP_WRAPPED + 1 };

/* A processor's encoding of each, in a form of its own; 0 if it has none. */
typedef uint32_t vector_opcodes[VECTOR_OP_COUNT][LANE_KINDS];

static inline bool lanes_are_float(enum ir_lanes lanes)
{
    return lanes >= LANES_F32;
}

static inline bool lanes_are_unsigned(enum ir_lanes lanes)
{
    return !lanes_are_float(lanes) && lanes % 2;
}

/* In bytes. */
static inline uint32_t lane_size(enum ir_lanes lanes)
{
    return lanes_are_float(lanes) ? 4U << (lanes - LANES_F32) : 1U << lanes / 2;
}

static inline enum ir_lanes integer_lanes(uint32_t size, bool is_unsigned)
{
    return 2 * __builtin_ctz(size) + is_unsigned;
}
