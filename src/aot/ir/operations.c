#include "aot/ir/operations.h"

enum {
    COMPUTES = IR_PURE | IR_NO_EFFECT | IR_HAS_RESULT,
    ARITHMETIC = COMPUTES | IR_ARITHMETIC | IR_IN_PLACE,
    ACCESSES = IR_HAS_ADDRESS | IR_ACCESSES,
    JUMPS = IR_ENDS_BLOCK | IR_JUMPS,
};

const struct ir_operation IR_OPERATIONS[IR_OP_COUNT] = {
    [IR_NOP] = {"nop", IR_PURE | IR_NO_EFFECT},
    [IR_MOVE] = {"move", COMPUTES | IR_IN_PLACE, 1},

    [IR_ADD] = {"add", ARITHMETIC | IR_COMMUTES, 2},
    [IR_SUB] = {"sub", ARITHMETIC, 2},
    [IR_MUL] = {"mul", ARITHMETIC | IR_COMMUTES, 2},
    [IR_DIV] = {"div", ARITHMETIC, 2},
    [IR_REM] = {"rem", ARITHMETIC, 2},
    [IR_AND] = {"and", ARITHMETIC | IR_COMMUTES, 2},
    [IR_OR] = {"or", ARITHMETIC | IR_COMMUTES, 2},
    [IR_XOR] = {"xor", ARITHMETIC | IR_COMMUTES, 2},
    [IR_SHL] = {"shl", ARITHMETIC, 2},
    [IR_SHR] = {"shr", ARITHMETIC, 2},
    [IR_ROTATE_LEFT] = {"rotate_left", ARITHMETIC, 2},
    [IR_NEG] = {"neg", ARITHMETIC, 1},
    [IR_NOT] = {"not", ARITHMETIC, 1},
    [IR_SQRT] = {"sqrt", ARITHMETIC, 1},
    [IR_ABS] = {"abs", ARITHMETIC, 1},
    [IR_CONVERT] = {"convert", COMPUTES | IR_IN_PLACE, 1},
    [IR_BITCAST] = {"bitcast", COMPUTES, 1},
    [IR_COMPARE] = {"compare", COMPUTES, 2},

    [IR_ADDRESS] = {"address", COMPUTES | IR_HAS_ADDRESS | IR_MAY_INDEX},
    /* Of no effect only with IR_NO_FAULT. */
    [IR_LOAD] = {"load", ACCESSES | IR_MAY_INDEX | IR_NO_EFFECT | IR_HAS_RESULT},
    [IR_STORE] = {"store", ACCESSES | IR_MAY_INDEX, 1},
    [IR_COPY] = {"copy", ACCESSES, 1},
    [IR_ZERO] = {"zero", ACCESSES},
    [IR_NULL_CHECK] = {"null_check", ACCESSES},
    [IR_RANGE_CHECK] = {"range_check", 0, 2},
    [IR_EXCHANGE] = {"exchange", ACCESSES | IR_HAS_RESULT, 1},
    [IR_EXCHANGE_ADD] = {"exchange_add", ACCESSES | IR_HAS_RESULT, 1},
    [IR_COMPARE_EXCHANGE] = {"compare_exchange", ACCESSES | IR_HAS_RESULT, 2},
    [IR_FENCE] = {"fence"},
    [IR_ALLOCATE] = {"allocate", IR_HAS_RESULT, 1},
    [IR_KEEP_ALIVE] = {"keep_alive", 0, 1},

    [IR_SYMBOL] = {"symbol", IR_NO_EFFECT | IR_HAS_RESULT},
    [IR_SYMBOL_ADDRESS] = {"symbol_address", IR_NO_EFFECT | IR_HAS_RESULT},
    [IR_CALL] = {"call"},
    [IR_CAUGHT] = {"caught", IR_NO_EFFECT | IR_HAS_RESULT},

    [IR_JUMP] = {"jump", JUMPS, 0, 1},
    [IR_BRANCH] = {"branch", JUMPS, 2, 2},
    [IR_SWITCH] = {"switch", JUMPS, 1},
    [IR_RETURN] = {"return", IR_ENDS_BLOCK, IR_OPERANDS_VARY},
    [IR_CALL_FINALLY] = {"call_finally", IR_ENDS_BLOCK, 0, 2},
    [IR_END_CATCH] = {"end_catch", IR_ENDS_BLOCK, 0, 1},
    [IR_END_FINALLY] = {"end_finally", IR_ENDS_BLOCK},
    [IR_END_FILTER] = {"end_filter", IR_ENDS_BLOCK, 1},
    [IR_UNREACHABLE] = {"unreachable", IR_ENDS_BLOCK},
};
