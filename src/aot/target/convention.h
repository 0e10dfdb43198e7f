/* A calling convention as data, with the runtime's hidden arguments, and the one walk over a
 * signature that applies it. */
#pragma once

#include "aot/ir/ir.h"
#include "aot/target/registers.h"
#include "aot/target/runtime.h"
#include "types/layout.h"

enum { MOST_REGISTER_ARGUMENTS = 16, STACK_ALIGNMENT = 16 };

/* What follows when an argument finds too few registers of its class. */
enum register_rule {
    LATER_ONES_MAY_FIT, /* it goes on the stack, and later ones still take registers */
    CLASS_IS_USED_UP,   /* it goes on the stack, as do all later ones of that class */
    BY_POSITION,        /* the nth argument has the nth register of its class, or none */
};

/* The runtime's numbers for what a homogeneous aggregate is made of. */
enum aggregate {
    NO_AGGREGATE,
    AGGREGATE_OF_FLOATS,
    AGGREGATE_OF_DOUBLES,
    AGGREGATE_OF_VECTOR64,
    AGGREGATE_OF_VECTOR128,
};

struct convention {
    /* Fills in how a struct travels: `parts` and `passing`. */
    void (*classify)(const struct runtime *runtime, struct layouts *layouts,
                     const struct type *type, struct ir_layout *into);
    /* NULL if the convention knows no such thing. */
    enum aggregate (*aggregate_of)(const struct runtime *runtime, struct layouts *layouts,
                                   const struct type *type);

    enum register_rule rule;
    machine_reg integer_arguments[8];
    uint8_t integer_argument_count, float_argument_count; /* floats count from the first register */
    uint32_t shadow_size; /* what every caller leaves free below the arguments on the stack */
    machine_reg integer_results[2];
    machine_reg result_buffer; /* NO_REG if its address is an argument, the next after `this` */
    bool returns_buffer;       /* the callee gives that address back */

    register_set allocatable, preserved;
    register_set half_preserved; /* those of which a callee keeps too little for a vector */
    machine_reg float_scratch[2];
    /* The write barrier's arguments. Unless they are a call's, it changes only scratch registers.
     */
    machine_reg barrier_address, barrier_value;

    /* Where a GC ref map counts the first integer register, and the word at the stack pointer. */
    uint8_t first_register_position, first_stack_position;
};

/* Where one argument or result goes: a register for each part, or else the stack. */
struct passing {
    uint8_t count;
    machine_reg regs[IR_MOST_PARTS];
    uint32_t stack_offset;
};

/* Hands out the places of a signature's parameters, in order. */
struct argument_walk {
    const struct convention *convention;
    const struct ir_signature *signature;
    uint32_t next, integers, floats;
    uint32_t stack_size;       /* so far */
    machine_reg result_buffer; /* carries its address; NO_REG if there is none */
    uint32_t after_buffer;     /* the parameter that an argument for it precedes, if any does */
};

struct argument_walk arguments_begin(const struct convention *convention,
                                     const struct ir_signature *signature);
/* The general case of arguments_next. */
struct passing arguments_place(struct argument_walk *walk, struct ir_parameter parameter);

static inline struct passing arguments_next(struct argument_walk *walk)
{
    const struct convention *convention = walk->convention;
    walk->integers += walk->next == walk->after_buffer;
    struct ir_parameter parameter = walk->signature->parameters[walk->next++];
    if (!ir_is_float(parameter.type) && parameter.type != IR_STRUCT &&
        walk->integers < convention->integer_argument_count)
        return (struct passing){1, {convention->integer_arguments[walk->integers++]}};
    return arguments_place(walk, parameter);
}

/* No registers for void, and for a struct that goes through a buffer. */
struct passing convention_result(const struct convention *convention,
                                 const struct ir_signature *signature);
/* The place of an integer register among those that carry arguments. */
uint32_t convention_argument_index(const struct convention *convention, machine_reg reg);

static inline bool barrier_is_a_call(const struct convention *convention)
{
    return convention->barrier_address == convention->integer_arguments[0];
}
