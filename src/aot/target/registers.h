/* Registers as shared code sees them: by the processor's own numbers, with the floating-point ones
 * counted from FIRST_FLOAT_REG. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint8_t machine_reg;
typedef uint64_t register_set;

enum { FIRST_FLOAT_REG = 32, NO_REG = 64 };

#define REG_BIT(reg) ((register_set)1 << (reg))
/* From `first` to `last`, both included. */
#define REG_RANGE(first, last) ((REG_BIT(last) - REG_BIT(first)) | REG_BIT(last))
#define INTEGER_REGS REG_RANGE(0, FIRST_FLOAT_REG - 1)

static inline bool is_float_reg(machine_reg reg)
{
    return reg >= FIRST_FLOAT_REG;
}

static inline bool has_register(register_set set, machine_reg reg)
{
    return reg != NO_REG && set >> reg & 1;
}
