/* What the parts of the code generator share, and what a processor adds to them. codegen.c runs
 * them in order:
 *
 *   by_reference.c  copies the structs that the convention passes by their address
 *   prepare.c   lays the instructions out in one run, and leaves only those that emitting can take
 *   allocate.c  gives each value one register, or one word of the frame, for its whole life
 *   frame.c     gives values and slots their places in the frame, and receives the parameters
 *   blocks.c    walks the blocks and regions
 *   calls.c     calls and returns, on top of values.c
 *
 * None of them encodes an instruction: that is the job of a processor's `struct emitter`.
 *
 * Registers that the convention does not call allocatable are scratch: any instruction may use them
 * as it likes. A result may share its register with an operand that dies there, so write it last.
 *
 * A thread can be stopped between any two machine instructions. So whatever puts a pointer into a
 * register, or overwrites one, calls gen_hold straight afterwards; the helpers of values.c do. */
#pragma once

#include "aot/codegen/assembler.h"
#include "aot/ir/liveness.h"
#include "aot/ir/optimize.h"
#include "aot/ir/walk.h"
#include "aot/target/convention.h"
#include "aot/target/processor.h"

enum {
    GUARD_PAGE = 4096,
    MOST_COMPARED_CASES = 3, /* up to this many, comparing beats a table */
};

/* Where a value lives. An IR_I32 in an allocatable register has zeros above it. */
struct home {
    machine_reg reg, wish;
    bool in_frame; /* with a register too: while a call runs */
    bool placed;
    int32_t offset;
    ir_value partner; /* would save a move by having the same register */
    uint32_t weight;
    uint32_t ranges;     /* the first, or 0 */
    uint32_t live_until; /* while ranges are built: the last gap + 1, or 0 if dead */
    ir_value next;       /* of like weight */
};

/* Gap n is the point before instruction n. */
struct live_range {
    uint32_t first, last, next;
};

struct gap {
    register_set taken;
    uint32_t refs, byrefs; /* registers */
    uint32_t clobbered;    /* by the instruction after it, if that is not a call */
    uint32_t saves;        /* the first value to keep in the frame during that call */
    uint32_t next_call;    /* the first from here on */
    uint64_t call_weight;  /* of all calls from here on */
};

struct save {
    ir_value value;
    uint32_t next;
};

struct frame_slot {
    bool used, placed;
    int32_t offset;
};

struct frame {
    register_set saved_regs;
    uint32_t saved_size;
    uint32_t size;                   /* below the saved registers */
    int32_t incoming;                /* the offset of the caller's stack pointer */
    int32_t zeroed_low, zeroed_high; /* offsets */
    bool calls, has_stack_parameters;
    VEC(struct frame_slot) slots;
};

/* A call of a throwing helper, which waits for the end of its region. */
struct throw_site {
    uint32_t label;
    enum ir_helper helper;
    ir_region region;
    int32_t il_offset;
};

struct argument_copy {
    const struct ir_layout *layout;
    const struct ir_call *latest_call;
    ir_region region;
    ir_value address;
};

struct generator {
    const struct processor *processor;
    const struct convention *convention;
    const struct emitter *emitter;

    struct ir_function *function;
    struct flow flow;
    struct liveness live;
    fact_vec facts;
    VEC(struct argument_copy) copies;

    uint32_t first_instruction; /* instruction 0 of the prepared run */
    ir_value result_buffer;
    VEC(struct home) homes;
    VEC(struct live_range) ranges;
    VEC(struct gap) gaps;
    VEC(struct save) saves;
    u32_vec open_values;
    struct frame frame;

    struct code code;
    struct assembler as;
    VEC(struct code_range) region_ranges;
    VEC(struct throw_site) throws;
    const struct gap *gap; /* before the instruction in hand */
    ir_region region, funclet;
    uint32_t epilog;   /* a label, if the funclet or body has one that others may share */
    ir_label latch;    /* of the latest aligned loop */
    uint32_t loop_end; /* a label, to place after that */
    int32_t il_offset;
    uint32_t refs, byrefs; /* the registers that hold pointers now */
    uint32_t last_return_address;
    bool is_interruptible;
};

/* One of several that take place at once. */
struct move {
    machine_reg to;
    uint8_t type;
    ir_value value; /* or else */
    struct operand from;
};

/* A processor's part. Places in memory may have any offset. */
struct emitter {
    /* Allocatable registers that an instruction overwrites, calls aside. May be NULL. */
    uint32_t (*clobbered_by)(const struct ir_function *function,
                             const struct ir_instruction *instruction);
    /* Whether it can take `a` from the scratch register. May be NULL. */
    bool (*reads_from_scratch)(const struct generator *g, const struct ir_instruction *instruction);

    /* begin_frame gives the offset from which values and slots are placed, downwards unless the
     * frame ascends. end_frame is told where they end, and completes `frame`. */
    bool frame_ascends;
    int32_t (*begin_frame)(struct generator *g);
    void (*end_frame)(struct generator *g, int32_t end);
    /* A prolog, up to the zeroing of the frame; an epilog with its return. */
    void (*enter)(struct generator *g, enum ir_region_kind kind);
    void (*leave)(struct generator *g);

    /* Whatever loads calls gen_hold. */
    void (*load)(struct generator *g, enum ir_type type, machine_reg reg, struct operand from);
    void (*load_bits)(struct generator *g, enum ir_type type, machine_reg reg, int64_t bits);
    void (*load_address)(struct generator *g, machine_reg reg, struct operand in_frame);
    void (*store)(struct generator *g, enum ir_type type, struct operand to, machine_reg reg);
    /* False if the constant must go through a register. */
    bool (*store_bits)(struct generator *g, enum ir_type type, struct operand to, int64_t bits);
    /* Within the stack, and without changing a register that carries an argument. */
    void (*copy_bytes)(struct generator *g, struct operand to, struct operand from, uint32_t size);

    void (*nop)(struct generator *g);
    void (*trap)(struct generator *g);
    void (*jump)(struct generator *g, uint32_t label);
    void (*call_label)(struct generator *g, uint32_t label);
    void (*load_label)(struct generator *g, machine_reg reg, uint32_t label);
    /* Through the symbol's cell; without one, as the dispatch register and IR_DISPATCH say. `call`
     * allows stops from its return address on, and `tail_call` includes the epilog. */
    void (*call)(struct generator *g, ir_symbol symbol, unsigned flags);
    void (*tail_call)(struct generator *g, ir_symbol symbol, unsigned flags);
    /* IR_BRANCH and IR_SWITCH. `next` is the block that control would run into, or 0. A branch of
     * type IR_U8 compares only the low byte of `a`, and with zero. */
    void (*branch)(struct generator *g, const struct ir_instruction *instruction, ir_label next);
    /* Any other that is no move, no call and no end of a block. */
    void (*instruction)(struct generator *g, const struct ir_instruction *instruction);

    /* These two may be NULL. The first pads in front of a loop that ends at the label, by a number
     * of bytes that `finish` decides. The second writes the assembler's data. */
    void (*align_loop)(struct assembler *as, uint32_t end);
    void (*put_data)(struct assembler *as);
    /* Resolves the uses of labels. False if one is out of reach. */
    bool (*finish)(struct assembler *as);
};

static inline enum ir_type type_of(const struct generator *g, ir_value value)
{
    return ir_type_of(g->function, value);
}

static inline machine_reg reg_of(const struct generator *g, ir_value value)
{
    return g->homes.items[value].reg;
}

static inline struct operand in_frame(const struct generator *g, int32_t offset)
{
    return in_memory(g->processor->frame_pointer, offset);
}

static inline machine_reg float_scratch(const struct generator *g)
{
    return g->convention->float_scratch[0];
}

static inline machine_reg second_float_scratch(const struct generator *g)
{
    return g->convention->float_scratch[1];
}

static inline machine_reg scratch_for(const struct generator *g, enum ir_type type)
{
    return ir_is_float(type) ? float_scratch(g) : g->processor->scratch;
}

static inline enum ir_type largest_integer(uint32_t size)
{
    return size >= IR_WORD ? IR_I64 : size >= 4 ? IR_I32 : size >= 2 ? IR_U16 : IR_U8;
}

static inline int64_t bits_of_double(double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* by_reference.c */
void gen_pass_by_reference(struct generator *g);

/* divide.c */
bool gen_divides_by_constant(const struct ir_function *function,
                             const struct ir_instruction *instruction);
/* Appends what takes the place of such a division. */
void gen_divide_by_constant(struct ir_function *function, const struct ir_instruction *division);

/* prepare.c */
void gen_prepare(struct generator *g);
bool gen_needs_barrier(const struct ir_function *function, const struct ir_instruction *store);

/* allocate.c */
void gen_allocate(struct generator *g);
/* The preserved registers that the funclet in hand uses. */
register_set gen_funclet_registers(const struct generator *g);

/* frame.c */
bool gen_lay_out_frame(struct generator *g);
void gen_prolog(struct generator *g, enum ir_region_kind kind);
/* For an epilog that is longer than a jump. Jumps to that of an earlier return if there is one, and
 * gives true; otherwise the one that follows is there for later returns. */
bool gen_share_epilog(struct generator *g);
/* Describes the instruction of a prolog that has just been written. */
void gen_add_step(struct generator *g, struct code_step step);

/* blocks.c */
void gen_emit_blocks(struct generator *g);
/* Where to jump in order to call a throwing helper. */
uint32_t gen_throw_label(struct generator *g, enum ir_helper helper);
void gen_go_to(struct generator *g, ir_label target, ir_label next);
/* Before an access: the runtime finds a fault's line from the byte before it, as it does for a
 * return address. */
void gen_keep_fault_in_its_line(struct generator *g, const struct ir_instruction *instruction);

/* values.c */
void gen_hold_only(struct generator *g, uint32_t refs, uint32_t byrefs);
void gen_hold(struct generator *g, machine_reg reg, enum ir_type type);
/* A return address must be in the same region as its call, outside epilogs, and where stops are
 * allowed: the runtime reports nothing of a frame that waits anywhere else. */
void gen_pad_after_call(struct generator *g);
void gen_allow_stops(struct generator *g, uint32_t from);
void gen_forbid_stops(struct generator *g);
/* These two may use the scratch register, and change the flags. */
void gen_load_value(struct generator *g, machine_reg reg, ir_value value);
void gen_store_value(struct generator *g, enum ir_type type, struct operand to, ir_value value);
/* The value's register; if it has none, `scratch` with the value in it. */
machine_reg gen_in_register(struct generator *g, ir_value value, machine_reg scratch);
/* The same, but a value in the frame is left there. */
struct operand gen_operand(struct generator *g, ir_value value, machine_reg scratch);
/* Where to compute a result: its register, or else the scratch register of its class. */
machine_reg gen_work_register(const struct generator *g, ir_value result);
void gen_set_result(struct generator *g, ir_value result, machine_reg reg);
struct operand gen_slot_operand(const struct generator *g, ir_value slot_address, int32_t offset);
void gen_move_all(struct generator *g, struct move *moves, size_t count);
/* A checked conversion to an integer takes the numbers between these two. */
struct float_limits {
    double too_low, too_high;
};
struct float_limits gen_float_limits(const struct ir_instruction *conversion);

/* calls.c */
void gen_call(struct generator *g, const struct ir_instruction *instruction);
void gen_call_helper(struct generator *g, enum ir_helper helper);
void gen_return(struct generator *g, ir_value value);
/* Values in registers that a call overwrites wait in the frame meanwhile. */
enum save_step { SAVE, RESTORE };
void gen_keep_across_call(struct generator *g, enum save_step step);
/* What a register carries of an argument or a result, and where that lies in a struct. */
enum ir_type gen_part_type(struct ir_parameter parameter, struct passing passing, uint32_t part);

static inline int32_t part_offset(struct ir_parameter parameter, uint32_t part)
{
    return (int32_t)(part * ir_size_of(parameter.layout->parts[0]));
}
