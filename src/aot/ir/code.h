/* What a code generator makes of an IR function: bytes, the symbols that they use, the shape of the
 * frame, and where the collector finds pointers. It is in no file format; each writer encodes it in
 * its own. Offsets count from the function's first byte, and funclets follow the body. Registers go
 * by the processor's own numbers. */
#pragma once

#include "aot/ir/ir.h"

/* A word of a call's arguments that the collector must know of while the callee is being found. */
struct code_argument {
    bool on_stack;
    uint8_t type;    /* IR_REF, IR_BYREF, or IR_I64 for the hidden generic argument */
    uint8_t context; /* enum ir_context, of that argument */
    uint32_t index;  /* among the integer argument registers, or the words on the stack */
};

/* A place in the code that must reach the symbol's cell, in the processor's own way. */
struct code_relocation {
    uint32_t offset;
    ir_symbol symbol;
    uint32_t first_argument, argument_count; /* registers first, each kind ascending */
};

enum code_step_kind {
    CODE_PUSH,      /* saves register `operand` in a new word of the stack */
    CODE_RESERVE,   /* takes `operand` bytes of the stack, and saves any registers in the lowest */
    CODE_SET_FRAME, /* sets the frame register `operand` bytes above the stack pointer */
    CODE_SAVE,      /* saves registers `operand` bytes above the stack pointer */
};

/* One instruction of a prolog. */
struct code_step {
    enum code_step_kind kind;
    uint32_t end; /* from the start of its part */
    uint32_t operand;
    uint8_t first_saved, saved_count; /* registers with consecutive numbers */
};

enum { CODE_MAX_STEPS = 22 };

/* The body or one funclet. */
struct code_part {
    uint32_t begin, end;
    enum ir_region_kind kind;
    uint32_t step_count;
    struct code_step steps[CODE_MAX_STEPS];
    bool is_fragment; /* it continues the part before, which one record could not describe */
};

struct code_range {
    uint32_t begin, end;
};

struct code_clause {
    enum ir_clause_kind kind;
    bool same_try; /* as the clause before */
    struct code_range protected, handler;
    uint32_t filter, caught_type;
};

/* A word of the frame that holds a pointer or null from the end of the prolog on. */
struct code_root {
    int32_t offset; /* from the frame register */
    bool interior, pinned;
};

/* The registers that hold pointers, a bit for each. */
struct code_registers {
    uint32_t offset;
    uint32_t refs, byrefs;
};

struct code_line {
    uint32_t offset;
    int32_t il_offset;
};

/* It belongs to the generator, and holds until that compiles again. */
struct code {
    struct buffer bytes;
    uint32_t data_offset; /* from here on, the last part holds constants and tables */
    uint32_t alignment;   /* that its loops count on, for speed alone; or 0 */
    VEC(struct code_relocation) relocations;
    VEC(struct code_argument) arguments;
    VEC(struct code_part) parts;
    VEC(struct code_clause) clauses;
    VEC(struct code_line) lines;
    u32_vec returns; /* the last instruction of each epilog, which undoes its part's prolog in
                        reverse */

    bool has_frame_register;
    bool has_tail_calls;
    bool moves_stack; /* the stack pointer changes after the prolog */
    uint32_t prolog_size, outgoing_size;
    enum ir_context context;
    int32_t context_offset;      /* from the frame register */
    int32_t native_caller;       /* likewise, of the slot with IR_SLOT_NATIVE_CALLER; or 0 */
    VEC(struct code_root) roots; /* ascending */

    /* Code with handlers or loops can be stopped anywhere in `interruptible`, and `registers` lists
     * every change. Other code has no such ranges, and `registers` lists its safe points: the
     * return addresses of its calls. */
    VEC(struct code_range) interruptible;
    VEC(struct code_registers) registers;
};

void code_free(struct code *code);
