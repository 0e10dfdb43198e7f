/* The convention of Windows. Each argument is one word, and the first four have a register of each
 * class. A struct of 1, 2, 4 or 8 bytes is an integer, whatever its fields are, and any other goes
 * by reference. */
#include "aot/x64/assembler.h"
#include "aot/x64/x64.h"

enum { REGISTER_ARGUMENTS = 4 };

static void classify(const struct runtime *runtime, struct layouts *layouts,
                     const struct type *type, struct ir_layout *into)
{
    (void)runtime;
    uint32_t size = layout_of(layouts, type)->size;
    if (size <= IR_WORD && !(size & (size - 1)))
        into->parts[0] = IR_I64;
    else
        into->passing = IR_BY_REFERENCE;
}

#define PRESERVED                                                                                  \
    (REG_BIT(RBX) | REG_RANGE(RSI, RDI) | REG_RANGE(R12, R15) | REG_RANGE(XMM0 + 6, XMM0 + 15))

const struct convention X64_WINDOWS = {
    .classify = classify,
    .rule = BY_POSITION,
    .integer_arguments = {RCX, RDX, R8, R9},
    .integer_argument_count = REGISTER_ARGUMENTS,
    .float_argument_count = REGISTER_ARGUMENTS,
    .shadow_size = REGISTER_ARGUMENTS * IR_WORD,
    .integer_results = {RAX},
    .result_buffer = NO_REG,
    .returns_buffer = true,
    .allocatable = PRESERVED | REG_RANGE(RCX, RDX) | REG_RANGE(R8, R10) | REG_RANGE(XMM0, XMM0 + 3),
    .preserved = PRESERVED,
    .float_scratch = {XMM0 + 5, XMM0 + 4},
    .barrier_address = RCX,
    .barrier_value = RDX,
    /* The runtime keeps the registers in the shadow space, so both count from there. */
};
