/* A processor as data: what the code generator, the writers of files and the listing need of it. */
#pragma once

#include "aot/ir/code.h"
#include "aot/ir/vectors.h"
#include "aot/target/registers.h"
#include "base/cursor.h"

/* The group sizes of those fields of the GC information in which processors differ. */
struct gc_encoding {
    uint8_t base_register, safe_point_count, register_count;
    /* Which of the two the header's last flag says. */
    enum { FLAGS_FUNCLETS, FLAGS_TAIL_CALLS } last_flag;
};

/* What a cell points at until the runtime has resolved it. All but `section` are addresses. */
struct import_thunk {
    uint32_t address, section, module_cell, resolver_cell;
    bool is_told_its_cell; /* by the dispatch register, whatever the processor's habit */
};

/* The few instructions that `aot --native` puts between a call and its callee. Those marked "..."
 * stop where a 32-bit distance to a symbol belongs. */
struct stub_writer {
    /* Makes the use of a cell at `relocation` a use of what it would hold. True for a call. */
    bool (*link_directly)(uint8_t *relocation);
    void (*jump)(struct buffer *out);            /* ... */
    void (*prepend_address)(struct buffer *out); /* ... as the first of two arguments */
    void (*pass_number)(struct buffer *out, uint32_t number);
    void (*advance_this)(struct buffer *out, uint8_t bytes);
    void (*jump_through_slot)(struct buffer *out, uint32_t offset); /* of the type of `this` */
    /* A whole function that Windows code can call, and that calls ours with the address of the
     * fifth argument as its first; and what tells it which to call. */
    void (*windows_bridge)(struct buffer *out, struct code_part *part);
    void (*aim_bridge)(struct buffer *out); /* ... */
};

#define VECTOR_NAMESPACE "System.Runtime.Intrinsics"

/* A class of hardware intrinsics, and the number by which the runtime checks for it. */
struct instruction_set {
    const char *name;
    uint8_t number;
};

struct vector_unit {
    const vector_opcodes *opcodes;
    const char *namespace; /* of its hardware intrinsics */
    /* Those that nearly every machine has, up to one without a name. The opcodes need the first. */
    const struct instruction_set *sets;
    uint8_t narrowest, widest; /* the bytes of the vectors that the JIT may have instructions for */
    bool has_exact_extremes;   /* V_MIN and V_MAX give NaN for NaN, and put -0 below 0 */
    /* What a Vector<T> is like on most machines, and the number of the check for that. */
    const char *usual_type;
    uint8_t usual_size_set;
};

struct processor {
    const struct emitter *emitter; /* see codegen/generator.h */
    machine_reg stack_pointer, frame_pointer;
    machine_reg scratch, dispatch; /* the second is told the address of a dispatch cell */

    /* The runtime's number for the extension that IR_COUNT_ONES needs, or 0. */
    uint8_t count_ones_extension;
    bool overflows_to_least; /* in its own conversion of a float, and of NaN; or else that saturates
                              */
    const struct vector_unit *vectors;

    uint8_t instruction_shift; /* instructions start at multiples of 1 << this */
    uint8_t method_alignment, padding;
    bool lists_function_ends; /* in a RUNTIME_FUNCTION */
    uint32_t largest_page;    /* that a system may map an image with */
    uint32_t largest_part;    /* of a method, that one RUNTIME_FUNCTION can describe */
    uint32_t largest_vector_alignment;
    struct gc_encoding gc;

    /* Completes the relocation that lies at `bytes`, and will lie at `address`. */
    void (*link)(uint8_t *bytes, uint32_t address, uint32_t cell);
    void (*write_thunk)(struct buffer *out, struct import_thunk thunk);
    void (*write_jump)(struct buffer *out, uint32_t address, uint32_t cell);
    /* Appends unwind data as Windows has it, which ReadyToRun uses everywhere, padded to four
     * bytes. `returns` may hold those of other parts too. With `has_handler`, the caller appends
     * the handler's address. */
    void (*write_unwind)(const struct code_part *part, const u32_vec *returns, bool has_handler,
                         struct buffer *out);
    /* Passes over such data, up to the handler's address. */
    void (*skip_unwind)(struct cursor *in);
    /* Appends the text of the instruction at `offset`, and gives its size: 0 if there is none. */
    uint32_t (*disassemble)(struct bytes code, uint32_t offset, struct buffer *out);

    const struct stub_writer *stubs; /* NULL if there are no object files for it */
};
