/* What the files that expand vector operations share:
 *
 *   simd.c             finds a method's row, and decides what becomes of a call
 *   simd_queries.c     IsSupported and IsHardwareAccelerated
 *   simd_portable.c    the rows of Vector64 to Vector512 and Vector<T>
 *   simd_hardware.c    those of Sse2, AdvSimd and their kin
 *   simd_operations.c  what rows of both kinds do
 *   simd_lanes.c       any operation on one register, out of those that the processor has
 *
 * On the stack a vector is a struct like any other, and promotion keeps it in registers. One of 64
 * bits is the lower half of a register, and a wider one takes several. */
#pragma once

#include "aot/lower/state.h"
#include "aot/target/processor.h"

enum { MOST_VECTOR_PARTS = 8, MOST_LANES = 64 };

struct vector {
    uint32_t size;
    ir_value parts[MOST_VECTOR_PARTS];
};

/* A call that is being expanded. Its arguments are off the stack, and its expander pushes the
 * result. One that fails may go on regardless: all that it made is undone. */
struct simd_call {
    struct lowering *lowering;
    struct ir_function *function;
    const struct vector_unit *unit;
    const struct signature *signature;
    const struct value *arguments;
    int variant;
    /* Of the first vector among the parameters, the result and the owner. */
    enum ir_lanes lanes;
    uint32_t size;
    enum ir_lanes result_lanes;
    uint32_t result_size; /* 0 unless it is a vector */
    bool has_failed;
    bool is_slow; /* the JIT's code would be much faster */
};

/* `parameters` has a letter for each: v for a vector, s for a scalar, x for either, p for a pointer
 * or byref, and ? for anything else; + repeats the one before. A * in a name stands for any words.
 */
struct simd_row {
    const char *name, *parameters;
    void (*expand)(struct simd_call *call);
    int variant;
};

/* Marks for a variant that is an enum ir_vector_op. */
enum {
    OP_MASK = 0xFF,
    SWAPPED = 1 << 8,
    INTEGERS_ONLY = 1 << 9,
    LOGICAL = 1 << 10, /* the lanes count as unsigned */
    UPPER = 1 << 11,
    SATURATING = 1 << 12,
    OF_ALL = 1 << 13,
    NEGATED = 1 << 14,
};

/* Each ends with a row that has no name. */
extern const struct simd_row PORTABLE_ROWS[], HARDWARE_ROWS[], X86_ROWS[], ARM_ROWS[];

static inline uint32_t part_count(uint32_t size)
{
    return align_up(size, IR_VECTOR_SIZE) / IR_VECTOR_SIZE;
}

static inline uint32_t lane_bits(enum ir_lanes lanes)
{
    return 8 * lane_size(lanes);
}

static inline enum ir_lanes signed_lanes(enum ir_lanes lanes)
{
    return integer_lanes(lane_size(lanes), false);
}

static inline enum ir_lanes unsigned_lanes(enum ir_lanes lanes)
{
    return integer_lanes(lane_size(lanes), true);
}

static inline bool simd_has(const struct simd_call *call, enum ir_vector_op op, enum ir_lanes lanes)
{
    return (*call->unit->opcodes)[op][lanes];
}

/* Gives the condition. */
static inline bool simd_require(struct simd_call *call, bool condition)
{
    call->has_failed |= !condition;
    return condition;
}

/* ---- simd.c */
extern const char JIT_INSTRUCTIONS[]; /* a reason to decline */
/* -1 unless the type is a vector of numbers. */
int simd_lanes_of(const struct type *type);

/* ---- simd_queries.c */
bool simd_is_hardware_class(const struct type *type);
/* The row of the class, or of the one around it; NULL unless code may take it for granted. */
const struct instruction_set *simd_set_of(const struct vector_unit *unit, const struct type *type);
/* The processor's own, as opposed to another's. */
bool simd_is_native_class(const struct vector_unit *unit, const struct type *type);
void simd_need_set(struct lowering *lowering, uint32_t number);
bool simd_is_query(const struct method *method);
void simd_answer_query(struct lowering *lowering, const struct method *method);

/* ---- simd_lanes.c */
enum ir_type lane_type(enum ir_lanes lanes);
/* `b` is 0 if it takes one operand. */
ir_value simd_op(struct simd_call *call, enum ir_vector_op op, enum ir_lanes lanes, ir_value a,
                 ir_value b);
ir_value simd_shift(struct simd_call *call, enum ir_vector_op op, enum ir_lanes lanes, ir_value a,
                    uint32_t count);
ir_value simd_zero(struct simd_call *call);
/* These bits in each lane. */
ir_value simd_constant(struct simd_call *call, enum ir_lanes lanes, uint64_t bits);
ir_value simd_bytes(struct simd_call *call, const uint8_t bytes[static IR_VECTOR_SIZE]);
ir_value simd_splat(struct simd_call *call, enum ir_lanes lanes, ir_value scalar);
/* The lanes past `count` are zero. */
ir_value simd_of_elements(struct simd_call *call, enum ir_lanes lanes, const ir_value *elements,
                          uint32_t count);
ir_value simd_element(struct simd_call *call, enum ir_lanes lanes, ir_value a, uint32_t index);
ir_value simd_not(struct simd_call *call, ir_value a);
ir_value simd_select(struct simd_call *call, ir_value mask, ir_value ones, ir_value zeros);
ir_value simd_is_negative(struct simd_call *call, enum ir_lanes lanes, ir_value a);
/* Those of `a`, then of `b`, in lanes of half the size, saturated. */
ir_value simd_clamp_and_pack(struct simd_call *call, enum ir_lanes from, enum ir_lanes to,
                             ir_value a, ir_value b);
/* 0 or 1: whether all, or any, of a comparison's first `size` bytes are set. */
ir_value simd_holds(struct simd_call *call, ir_value mask, uint32_t size, bool of_all);

/* ---- simd_operations.c: arguments and results */
/* A scalar fills every lane. */
struct vector simd_operand(struct simd_call *call, uint32_t index);
ir_value simd_scalar(struct simd_call *call, uint32_t index, enum ir_type type);
/* An argument that must be a constant of at most `most`. */
uint32_t simd_immediate(struct simd_call *call, uint32_t index, uint32_t most);
/* All the arguments, one after the other. */
struct vector simd_joined(struct simd_call *call);
/* The address in an argument, plus as many lanes as the one after it says, if there is one. */
struct ir_address simd_address(struct simd_call *call, uint32_t index, bool may_have_offset);
struct vector simd_read(struct simd_call *call, struct ir_address at, uint32_t size);
void simd_write(struct simd_call *call, struct ir_address at, struct vector vector);
ir_value simd_lane(struct simd_call *call, const struct vector *vector, uint32_t index);
ir_value simd_look_up(struct simd_call *call, const struct vector *table, ir_value indices);
ir_value simd_add_across(struct simd_call *call, ir_value part);
/* As much of it as the result has room for. */
void simd_give(struct simd_call *call, struct vector result);
void simd_give_part(struct simd_call *call, ir_value part);
/* The lanes past `count` are zero. */
void simd_give_elements(struct simd_call *call, const ir_value *elements, uint32_t count);
void simd_give_shifted(struct simd_call *call, ir_value count);

/* ---- simd_operations.c: expanders */
/* These two take an operation and its marks. */
void simd_lanewise(struct simd_call *call);
void simd_test(struct simd_call *call);
void simd_negate(struct simd_call *call);
void simd_complement(struct simd_call *call);
void simd_choose(struct simd_call *call);
void simd_broadcast(struct simd_call *call);
void simd_create(struct simd_call *call);
void simd_load(struct simd_call *call);
/* Its variant is the argument that has the address. */
void simd_store(struct simd_call *call);
void simd_sign_bits(struct simd_call *call);
void simd_convert(struct simd_call *call);
/* May be SATURATING. */
void simd_narrow(struct simd_call *call);
/* May be UPPER or LOGICAL. */
void simd_widen(struct simd_call *call);
