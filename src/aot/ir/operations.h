/* What passes may take for granted about each operation. No pass relies on the order of enum ir_op.
 */
#pragma once

#include "aot/ir/ir.h"

enum ir_property {
    /* Its result follows from its operands, so it can be done again or not at all, unless
     * ir_may_throw_by_itself. */
    IR_PURE = 1 << 0,
    IR_NO_EFFECT = 1 << 1, /* it can be dropped with its result, on the same condition */
    IR_ARITHMETIC = 1 << 2,
    IR_COMMUTES = 1 << 3,
    IR_IN_PLACE = 1 << 4, /* the result is best computed in the register of `a` */
    IR_HAS_RESULT = 1 << 5,
    IR_HAS_ADDRESS = 1 << 6,
    IR_MAY_INDEX = 1 << 7, /* that address may have an index */
    IR_ACCESSES = 1 << 8,  /* it reads or writes there, and so faults on null */
    IR_ENDS_BLOCK = 1 << 9,
    IR_JUMPS = 1 << 10, /* within its funclet */
};

enum { IR_OPERANDS_VARY = 3 };

struct ir_operation {
    const char *name;
    uint16_t properties; /* enum ir_property */
    uint8_t operands;    /* how many of `a` and `b` it reads */
    uint8_t targets;
};

extern const struct ir_operation IR_OPERATIONS[IR_OP_COUNT];

static inline bool ir_op_is(enum ir_op op, enum ir_property property)
{
    return IR_OPERATIONS[op].properties & property;
}

static inline bool ir_ends_block(enum ir_op op, unsigned flags)
{
    return ir_op_is(op, IR_ENDS_BLOCK) || flags & IR_NO_RETURN;
}
