/* Which writes can change what a load reads. Memory is a few kinds: the fields of objects by their
 * offset, and all the rest as one. A set of kinds has a bit for each. */
#pragma once

#include "aot/ir/ir.h"

enum {
    FIELD_KINDS = 15,
    OTHER_MEMORY = 1 << FIELD_KINDS,
    ALL_MEMORY = 2 * OTHER_MEMORY - 1,
};

/* None if it never changes. */
unsigned memory_read(const struct ir_instruction *load);
unsigned memory_written(const struct ir_function *function,
                        const struct ir_instruction *instruction);
