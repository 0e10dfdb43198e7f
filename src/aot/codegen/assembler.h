/* What the assemblers of all processors share: operands and labels. An assembler may shorten jumps
 * when it finishes, so an offset taken before then must go through asm_final_offset. */
#pragma once

#include "aot/ir/code.h"
#include "aot/target/registers.h"

/* A register, a place in memory, a symbol's cell, or data at a label. */
struct operand {
    enum { IN_REGISTER, IN_MEMORY, IN_CELL, AT_LABEL } kind : 8;
    machine_reg base, index;
    uint8_t scale;
    int32_t offset; /* or the symbol, or the label */
};

static inline struct operand in_register(machine_reg reg)
{
    return (struct operand){IN_REGISTER, reg, NO_REG};
}

static inline struct operand in_memory(machine_reg base, int32_t offset)
{
    return (struct operand){IN_MEMORY, base, NO_REG, 1, offset};
}

static inline struct operand in_cell(ir_symbol symbol)
{
    return (struct operand){IN_CELL, NO_REG, NO_REG, 1, (int32_t)symbol};
}

static inline struct operand at_label(uint32_t label)
{
    return (struct operand){AT_LABEL, NO_REG, NO_REG, 1, (int32_t)label};
}

static inline bool is_register(struct operand operand, machine_reg reg)
{
    return operand.kind == IN_REGISTER && operand.base == reg;
}

static inline bool mentions(struct operand operand, machine_reg reg)
{
    return operand.base == reg || operand.index == reg;
}

/* A use of a label, by the instruction before `end`. */
struct label_use {
    uint32_t end, label;
    uint8_t kind; /* the processor's own */
    bool may_shrink;
    uint32_t saved; /* bytes, by it and all before it */
};

/* A constant or a switch's table, which waits for the end of the code. */
struct datum {
    uint32_t label;
    int64_t bits;
    const struct ir_switch *table;
};

struct assembler {
    struct code *code;
    u32_vec labels;
    VEC(struct label_use) uses;
    VEC(struct datum) data;
    bool is_far; /* the code is so long that the usual jumps do not reach */
};

/* Labels below `label_count` exist from the start. */
void asm_begin(struct assembler *as, struct code *code, uint32_t label_count);
void asm_free(struct assembler *as);
uint32_t asm_label(struct assembler *as);
void asm_place(struct assembler *as, uint32_t label);
uint32_t asm_final_offset(const struct assembler *as, uint32_t offset);

static inline uint32_t asm_offset(const struct assembler *as)
{
    return as->code->bytes.size;
}
