/* The form between IL and machine code. It knows no processor and no runtime.
 *
 * A function is a list of blocks, each a run of instructions that ends in a jump, branch, switch,
 * return or the like; nothing falls through. Instructions work on typed values: virtual registers,
 * which may be assigned any number of times, and constants. Structs, and locals whose address is
 * taken, live in frame slots. Whatever the runtime or a linker supplies is a symbol, a number that
 * means something only to whoever built the function and whoever writes the output.
 *
 * Instructions take effect in order. A memory access through null faults, and that fault is the
 * NullReferenceException. build.h makes functions; this file is the data that passes read. */
#pragma once

#include "aot/ir/vectors.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"

enum ir_type {
    IR_VOID,
    /* In memory, signatures and conversions only: a value of one of these is an IR_I32. */
    IR_I8,
    IR_U8,
    IR_I16,
    IR_U16,

    IR_I32,
    IR_I64,   /* also native integers and unmanaged pointers */
    IR_REF,   /* an object or null */
    IR_BYREF, /* points anywhere; follows its object if that moves */
    IR_F32,
    IR_F64,
    IR_V128,   /* a vector of any lanes; its only constant is zero */
    IR_STRUCT, /* in signatures only */
};

/* All four count from 1, so that 0 is "none". Region 0 is the body outside every try. */
typedef uint32_t ir_value;
typedef uint32_t ir_slot;
typedef uint32_t ir_label;
typedef uint32_t ir_region;

/* Symbols below IR_FIRST_SYMBOL are the helpers that generated code calls by itself. */
typedef uint32_t ir_symbol;
enum ir_helper {
    IR_NO_SYMBOL,
    IR_THROW_OVERFLOW,
    IR_THROW_RANGE,
    IR_THROW_DIVIDE_BY_ZERO,
    IR_STORE_HEAP_REF, /* (address, object): the address is in the heap */
    IR_STORE_ANY_REF,  /* the same for an address that may be elsewhere */
    IR_FIRST_SYMBOL,
};

enum {
    IR_WORD = 8,
    IR_MOST_PARTS = 4,
    /* An access at this offset from null, or more, may not fault: check the base first. */
    IR_NULL_REACH = 2048,
};

enum ir_passing {
    IR_BY_VALUE,
    IR_BY_REFERENCE, /* an argument is the address of a copy */
};

/* The shape of a struct. It must outlive the function. */
struct ir_layout {
    uint32_t size;
    /* IR_REF, IR_BYREF or IR_VOID for each word of the size; NULL if there are no pointers. */
    const uint8_t *words;
    /* What the calling convention puts in each register: IR_I64, IR_F64, IR_F32 or IR_V128, all of
     * one size, and IR_VOID past the end. All IR_VOID: it travels in memory. */
    uint8_t parts[IR_MOST_PARTS];
    uint8_t passing; /* enum ir_passing */
};

struct ir_parameter {
    enum ir_type type;
    const struct ir_layout *layout; /* of an IR_STRUCT */
};

enum ir_context { IR_NO_CONTEXT, IR_TYPE_CONTEXT, IR_METHOD_CONTEXT, IR_THIS_CONTEXT };

/* Parameters are `this`, the hidden generic argument, then the declared ones. A return buffer is
 * never listed: the code generator adds it. The builder copies the signature. */
struct ir_signature {
    struct ir_parameter result;
    const struct ir_parameter *parameters;
    uint32_t count;
    bool has_this;
    enum ir_context hidden; /* what the hidden argument is, if there is one */
};

/* base + index * scale + offset. The index is an IR_I64, or an IR_I32 known not to be negative. */
struct ir_address {
    ir_value base, index;
    int32_t offset;
    uint32_t scale; /* 1, 2, 4 or 8; the builder takes any */
};

/* On floating-point operands the first six are false for NaN, except IR_NE; the last four are true
 * for NaN. On integers the last four are unsigned. So they are IL's plain and `.un` forms. */
enum ir_condition {
    IR_EQ,
    IR_NE,
    IR_LT,
    IR_LE,
    IR_GT,
    IR_GE,
    IR_LT_UN,
    IR_LE_UN,
    IR_GT_UN,
    IR_GE_UN,
};

enum ir_flag {
    /* Arithmetic and conversions. */
    IR_CHECKED = 1 << 0,     /* throws on overflow */
    IR_UNSIGNED = 1 << 1,    /* the operands are unsigned */
    IR_TO_UNSIGNED = 1 << 2, /* the target of a conversion, IR_I32 or IR_I64, is unsigned */
    /* Memory. A reference is stored through the checking barrier unless a flag, or an address in
     * the frame, says better. */
    IR_IN_HEAP = 1 << 3,     /* the target is inside an object */
    IR_NOT_IN_HEAP = 1 << 4, /* the target is on a stack */
    /* A load acquires, a store releases, and a copy does both. None is dropped. */
    IR_VOLATILE = 1 << 5,
    IR_NO_FAULT = 1 << 6, /* a read or a division that may be dropped if its result is unused */
    /* Calls. */
    IR_NO_RETURN = 1 << 7, /* ends its block */
    IR_DISPATCH = 1 << 8,  /* through a dispatch cell, whose address the callee also receives */
    /* With IR_NO_RETURN: the callee takes over the frame's place, and returns to our caller. A
     * symbol's cell must be one that is told its own address, as a dispatch cell is. Its
     * arguments on the stack must fit where ours arrived, and none may go by reference. */
    IR_TAIL = 1 << 9,
    IR_UNALIGNED = 1 << 10, /* with IR_VOLATILE: the address need not suit the size */
    /* What an access may share its memory with; see aliasing.h. */
    IR_INVARIANT = 1 << 11, /* nothing: it is an object's type, or a length, and so not negative */
    IR_FIELD = 1 << 12,     /* the field at this offset in an object, and what a byref leads to */
    /* A call of a symbol with at most one argument: a second one like it would only give the same
     * result. */
    IR_IDEMPOTENT = 1 << 13,
};

/* Operands are `a` and `b`; "at" is the instruction's address. See also operations.h. */
enum ir_op {
    IR_NOP,
    IR_MOVE, /* also between IR_I64, IR_REF and IR_BYREF */

    /* Integers wrap unless IR_CHECKED. Division throws as IL's does. Shift counts are masked. */
    IR_ADD,
    IR_SUB,
    IR_MUL,
    IR_DIV,
    IR_REM, /* integers only */
    IR_AND,
    IR_OR,
    IR_XOR,
    IR_SHL,
    IR_SHR, /* arithmetic unless IR_UNSIGNED */
    IR_ROTATE_LEFT,
    IR_MIN, /* these two are for integers */
    IR_MAX,
    IR_MULTIPLY_HIGH, /* the upper half of the product of two IR_I64 */
    IR_NEG,
    IR_NOT,
    IR_COUNT_ONES,
    IR_LEADING_ZEROS, /* these two give the width for zero */
    IR_TRAILING_ZEROS,
    IR_SWAP_BYTES,
    IR_SQRT,
    IR_ABS,     /* floating point only */
    IR_CONVERT, /* to `type`; unchecked floating point saturates, to 32 bits at the least */
    IR_BITCAST, /* between IR_I32 and IR_F32, or IR_I64 and IR_F64 */
    IR_COMPARE, /* 0 or 1 */
    IR_SELECT,  /* `if_true` if a `condition` b, else `if_false`: two registers, of no floats */
    IR_VECTOR,  /* see vectors.h */

    IR_ADDRESS,     /* the address itself; no access */
    IR_LOAD,        /* `type` at */
    IR_STORE,       /* `a` as `type` at */
    IR_COPY,        /* `layout` from the address in `a`, plus `source_offset`, to at */
    IR_ZERO,        /* `layout` at */
    IR_NULL_CHECK,  /* touches at */
    IR_RANGE_CHECK, /* throws unless a < b, unsigned */
    /* These three are atomic, work on integers, and are fences too. */
    IR_EXCHANGE, /* stores `a` at and gives what was there */
    IR_EXCHANGE_ADD,
    IR_COMPARE_EXCHANGE, /* stores `a` only if `b` was there */
    /* No access moves across it, as any thread sees them. With IR_NO_FAULT it is no instruction,
     * but forbids stops up to the next call. */
    IR_FENCE,
    IR_ALLOCATE,   /* `a` zeroed bytes of the stack, until the function returns */
    IR_KEEP_ALIVE, /* a use of `a` */

    IR_SYMBOL,         /* the word that the symbol's cell holds */
    IR_SYMBOL_ADDRESS, /* the cell's address */
    IR_CALL,
    IR_CAUGHT, /* the exception; first in the entry block of a catch or filter */

    /* These end a block, as does a call with IR_NO_RETURN. */
    IR_JUMP,
    IR_BRANCH, /* to targets[0] if a `condition` b, else to targets[1] */
    IR_SWITCH,
    IR_RETURN,
    IR_CALL_FINALLY, /* runs the handler that starts at targets[1], then goes to targets[0] */
    IR_END_CATCH,    /* leaves a catch handler for targets[0] */
    IR_END_FINALLY,  /* also ends a fault handler */
    IR_END_FILTER,   /* with the verdict `a` */
    IR_UNREACHABLE,
};
enum { IR_OP_COUNT = IR_UNREACHABLE + 1 };

/* A struct argument is the address of its bytes, which the call copies. A struct result goes to
 * `result_slot`. In an instruction, the target is a last argument, where passes may replace it. */
struct ir_call {
    struct ir_signature signature;
    ir_value *arguments;
    ir_symbol symbol; /* the cell to call through, or else */
    ir_value target;  /* the address of code; with IR_DISPATCH, of a cell */
    ir_slot result_slot;
    ir_slot noted_slot; /* if any: its first word is given the return address beforehand */
};

struct ir_switch {
    uint32_t count;
    ir_label labels[]; /* count + 1: the last is the default */
};

enum { IR_NO_IL_OFFSET = -1, IR_OPERANDS = 4 };

struct ir_instruction {
    uint8_t op;        /* enum ir_op */
    uint8_t type;      /* enum ir_type: of the access, the conversion, or else the result */
    uint8_t condition; /* enum ir_condition, or the enum ir_vector_op of an IR_VECTOR */
    uint8_t lanes;     /* enum ir_lanes */
    uint16_t flags;    /* enum ir_flag */
    ir_value result;
    union {
        struct {
            ir_value a, b;
            struct ir_address at;
        };
        struct {
            ir_value compared[2], if_true, if_false;
        };
        ir_value operands[IR_OPERANDS]; /* those two, the base and the index; 0 if unused */
    };
    int32_t il_offset;
    int32_t source_offset;
    union {
        ir_label targets[2];
        ir_symbol symbol;
        const struct ir_layout *layout;
        struct ir_call *call;
        struct ir_switch *table;
    };
};

enum ir_value_kind {
    IR_REGISTER,
    IR_CONSTANT,     /* `bits`; an IR_I32 is sign-extended, a float is its representation */
    IR_SLOT_ADDRESS, /* `bits` bytes into `slot` */
};

struct ir_value_info {
    uint8_t type; /* enum ir_type */
    uint8_t kind; /* enum ir_value_kind */
    ir_slot slot;
    int64_t bits;
};

enum ir_slot_flag {
    IR_SLOT_ZEROED = 1 << 0, /* starts as zeros; one with pointers always does */
    IR_SLOT_PINNED = 1 << 1, /* what it points to does not move */
    /* The runtime's record of the way in, in a function that native code calls. */
    IR_SLOT_NATIVE_CALLER = 1 << 2,
    IR_SLOT_RETURN_ADDRESS = 1 << 3, /* it is the word in which the frame keeps that */
};

struct ir_slot_info {
    const struct ir_layout *layout;
    uint32_t flags; /* enum ir_slot_flag */
};

/* Added to a block's order if it seldom runs. Only for functions that stay, since jumping back
 * from there counts as a loop. */
static const uint32_t IR_RARE = 1U << 31;

struct ir_block {
    uint32_t first, count; /* its instructions; none until it is begun */
    ir_region region;
    uint32_t order; /* blocks are laid out by this, then by when they were begun */
    uint32_t runs;  /* in training; 0 if that is not known */
};

/* A handler or filter becomes a funclet: a function of its own that shares the frame. */
enum ir_region_kind { IR_BODY, IR_TRY, IR_HANDLER, IR_FILTER };

struct ir_region_info {
    enum ir_region_kind kind;
    ir_region parent; /* a handler's or filter's is that of its try */
    ir_label entry;   /* of a handler or filter; nothing jumps to it */
};

enum ir_clause_kind { IR_CATCH_CLAUSE, IR_FILTER_CLAUSE, IR_FINALLY_CLAUSE, IR_FAULT_CLAUSE };

/* Inner clauses come first. The catches of one try name the same region. */
struct ir_clause {
    enum ir_clause_kind kind;
    ir_region protected, handler, filter;
    uint32_t caught_type; /* passed through to the output */
};

/* Where a parameter arrives: a register, or a slot for a struct. */
struct ir_incoming {
    ir_value value;
    ir_slot slot;
};

/* A zeroed one is ready for ir_begin, which keeps the memory of the function before. */
struct ir_function {
    struct arena arena;
    struct ir_signature signature;
    struct ir_incoming *incoming;
    /* The generic context that stack walks can read: the hidden argument or `this`. */
    enum ir_context reported_context;
    bool stays;          /* the JIT may never replace it, so it is worth every pass */
    bool stops_anywhere; /* it is interruptible even without loops or handlers */
    /* The collector may meet its frame during a call, knowing only the frame and stack registers.
     * So the frame holds all preserved registers, and every pointer that lives across a call. */
    bool calls_native;

    size_t argument_count; /* at least that of all its calls together */

    VEC(struct ir_instruction) instructions;
    VEC(struct ir_value_info) values;
    VEC(struct ir_slot_info) slots;
    VEC(struct ir_block) blocks; /* by label; label 1 is the entry, and nothing jumps to it */
    VEC(struct ir_region_info) regions;
    VEC(struct ir_clause) clauses;

    ir_label current; /* the open block, or 0 */
    int32_t il_offset;
};

void ir_function_free(struct ir_function *function);

static inline enum ir_type ir_type_of(const struct ir_function *function, ir_value value)
{
    return function->values.items[value].type;
}

/* Vectors count, since they have the same registers. */
static inline bool ir_is_float(enum ir_type type)
{
    return type >= IR_F32 && type <= IR_V128;
}

static inline bool ir_is_pointer(enum ir_type type)
{
    return type == IR_REF || type == IR_BYREF;
}

static inline bool ir_is_small(enum ir_type type)
{
    return type >= IR_I8 && type <= IR_U16;
}

/* The type of a value that holds one of `type`. */
static inline enum ir_type ir_widened(enum ir_type type)
{
    return ir_is_small(type) ? IR_I32 : type;
}

static inline uint32_t ir_size_of(enum ir_type type)
{
    static const uint8_t SIZES[] = {0, 1, 1, 2, 2, 4, 8, 8, 8, 4, 8, IR_VECTOR_SIZE, 0};
    return SIZES[type];
}

static inline bool ir_goes_by_reference(struct ir_parameter parameter)
{
    return parameter.type == IR_STRUCT && parameter.layout->passing == IR_BY_REFERENCE;
}

static inline uint32_t ir_part_count(const struct ir_layout *layout)
{
    uint32_t count = 0;
    while (count < IR_MOST_PARTS && layout->parts[count])
        count++;
    return count;
}
