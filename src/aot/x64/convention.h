/* The calling convention: System V's, with the runtime's hidden arguments. */
#pragma once

#include "aot/x64/assembler.h"

enum {
    PRESERVED_REGS = REG_BIT(RBX) | REG_BIT(R12) | REG_BIT(R13) | REG_BIT(R14) | REG_BIT(R15),
    STACK_ALIGNMENT = 16,
    MOST_REGISTER_ARGUMENTS = 14,
};

#define DISPATCH_REG R11
#define EXCEPTION_REG RDI

/* Where one argument or result goes: a register for each word, or else the stack. */
struct passing {
    uint8_t count;
    uint8_t regs[2];
    uint32_t stack_offset;
};

/* Hands out the places of a signature's parameters, in order. */
struct convention {
    const struct ir_signature *signature;
    uint32_t next, integers, floats;
    uint32_t stack_size;    /* so far */
    enum reg result_buffer; /* carries its address; NO_REG if there is none */
};

struct convention convention_begin(const struct ir_signature *signature);
/* The general case of convention_next. */
struct passing convention_place(struct convention *convention, struct ir_parameter parameter);

static const uint8_t INTEGER_ARGUMENTS[] = {RDI, RSI, RDX, RCX, R8, R9};

static inline struct passing convention_next(struct convention *convention)
{
    const struct ir_signature *signature = convention->signature;
    if (convention->result_buffer != NO_REG && convention->next == signature->has_this)
        convention->integers++;
    struct ir_parameter parameter = signature->parameters[convention->next++];
    if (parameter.type < IR_F32 && convention->integers < COUNT_OF(INTEGER_ARGUMENTS))
        return (struct passing){1, {INTEGER_ARGUMENTS[convention->integers++]}};
    return convention_place(convention, parameter);
}

/* No registers for void, and for a struct that goes through a buffer. */
struct passing convention_result(const struct ir_signature *signature);
/* The place of an integer register among those that carry arguments. */
uint32_t convention_argument_index(enum reg reg);
