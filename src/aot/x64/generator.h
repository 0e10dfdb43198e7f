/* What the parts of the code generator share. x64.c runs them in order:
 *
 *   prepare.c   lays the instructions out in one run, and leaves only those that emitting can take
 *   allocate.c  gives each value one register, or one word of the frame, for its whole life
 *   frame.c     lays out the frame; prologs and epilogs
 *   blocks.c    walks the blocks and regions; branches
 *   calls.c, arithmetic.c, convert.c, memory.c   the other instructions, on top of values.c
 *
 * rax, r11, xmm14 and xmm15 are scratch: any instruction may use them as it likes. A result
 * may share its register with an operand that dies there, so write it last.
 *
 * A thread can be stopped between any two machine instructions. So whatever puts a pointer into a
 * register, or overwrites one, calls `hold` straight afterwards; the helpers of values.c do. */
#pragma once

#include "aot/ir/liveness.h"
#include "aot/ir/optimize.h"
#include "aot/ir/walk.h"
#include "aot/x64/convention.h"

/* Where a value lives. An IR_I32 in a register other than rax has zeros above it. */
struct home {
    uint8_t reg, wish;
    bool in_frame; /* with a register too: while a call runs */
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
    uint32_t taken, refs, byrefs; /* registers */
    uint32_t clobbered;           /* by the instruction after it, if that is not a call */
    uint32_t saves;               /* the first value to keep in the frame during that call */
    uint32_t next_call;           /* the first from here on */
    uint64_t call_weight;         /* of all calls from here on */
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
    uint32_t saved_regs, saved_size;
    uint32_t size;                   /* below the saved registers */
    int32_t zeroed_low, zeroed_high; /* offsets */
    bool calls;
    VEC(struct frame_slot) slots;
};

/* A call of a throwing helper, which waits for the end of its region. */
struct throw_site {
    uint32_t label;
    enum ir_helper helper;
    ir_region region;
    int32_t il_offset;
};

struct x64 {
    struct ir_function *function;
    struct flow flow;
    struct liveness live;
    fact_vec facts;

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
    ir_region region;
    int32_t il_offset;
    uint32_t refs, byrefs; /* the registers that hold pointers now */
    uint32_t last_return_address;
    bool is_interruptible;
};

/* One of several that take place at once. */
struct move {
    uint8_t to, type;
    ir_value value; /* or else */
    struct operand from;
};

static inline unsigned width_of(enum ir_type type)
{
    return ir_size_of(type) == IR_WORD ? WIDE : 0;
}

static inline unsigned precision_of(enum ir_type type)
{
    return type == IR_F32 ? SINGLE : DOUBLE;
}

static inline enum ir_type type_of(const struct x64 *x, ir_value value)
{
    return ir_type_of(x->function, value);
}

static inline enum reg reg_of(const struct x64 *x, ir_value value)
{
    return x->homes.items[value].reg;
}

/* prepare.c */
void x64_prepare(struct x64 *x);
bool x64_needs_barrier(const struct ir_function *function, const struct ir_instruction *store);

/* allocate.c */
void x64_allocate(struct x64 *x);

/* frame.c */
bool x64_lay_out_frame(struct x64 *x);
void x64_prolog(struct x64 *x, enum ir_region_kind kind);
/* All of an epilog but its last instruction. Padding is popped into `spare`. */
void x64_leave_frame(struct x64 *x, enum reg spare);
void x64_epilog(struct x64 *x);
/* Whether no tail call needs the stack for its arguments or result. */
bool x64_tail_calls_fit(const struct ir_function *function);
void x64_allocate_stack(struct x64 *x, const struct ir_instruction *instruction);

/* blocks.c */
void x64_emit_blocks(struct x64 *x);
void x64_throw_if(struct x64 *x, enum cc cc, enum ir_helper helper);

/* values.c */
void x64_hold_only(struct x64 *x, uint32_t refs, uint32_t byrefs);
void x64_hold(struct x64 *x, enum reg reg, enum ir_type type);
/* A return address must be in the same region as its call, outside epilogs, and where stops are
 * allowed: the runtime reports nothing of a frame that waits anywhere else. */
void x64_pad_after_call(struct x64 *x);
void x64_allow_stops(struct x64 *x, uint32_t from);
void x64_forbid_stops(struct x64 *x);
void x64_load(struct x64 *x, enum ir_type type, enum reg reg, struct operand from);
void x64_store(struct x64 *x, enum ir_type type, struct operand to, enum reg reg);
/* These two may use rax, and change the flags. */
void x64_load_value(struct x64 *x, enum reg reg, ir_value value);
void x64_store_value(struct x64 *x, enum ir_type type, struct operand to, ir_value value);
void x64_load_bits(struct x64 *x, enum ir_type type, enum reg reg, int64_t bits);
/* The value's register; if it has none, `scratch` with the value in it. */
enum reg x64_in_register(struct x64 *x, ir_value value, enum reg scratch);
/* The same, but a value in the frame is left there. */
struct operand x64_operand(struct x64 *x, ir_value value, enum reg scratch);
bool x64_is_immediate(const struct x64 *x, ir_value value);
/* Where to compute a result: its register, or else rax or xmm15. */
enum reg x64_work_register(const struct x64 *x, ir_value result);
void x64_set_result(struct x64 *x, ir_value result, enum reg reg);
struct operand x64_slot_operand(const struct x64 *x, ir_value slot_address, int32_t offset);
/* May use rax on the way, and r11 in what it gives. */
struct operand x64_address(struct x64 *x, struct ir_address at);
void x64_move_all(struct x64 *x, struct move *moves, size_t count);

/* calls.c */
void x64_call(struct x64 *x, const struct ir_instruction *instruction);
void x64_call_barrier(struct x64 *x, const struct ir_instruction *store);
void x64_call_helper(struct x64 *x, enum ir_helper helper);
void x64_return(struct x64 *x, ir_value value);

/* arithmetic.c */
void x64_arithmetic(struct x64 *x, const struct ir_instruction *instruction);
/* Sets the flags, and gives what to test them for. For floating-point IR_EQ and IR_NE, parity must
 * be tested too. */
enum cc x64_compare(struct x64 *x, enum ir_condition condition, ir_value a, ir_value b);
void x64_compare_to_value(struct x64 *x, const struct ir_instruction *instruction);

/* divide.c */
void x64_divide(struct x64 *x, const struct ir_instruction *instruction);

/* convert.c */
void x64_convert(struct x64 *x, const struct ir_instruction *instruction);

/* memory.c */
void x64_memory(struct x64 *x, const struct ir_instruction *instruction);
/* Neither place may have an index, or mention r10, which this may use. */
void x64_copy_bytes(struct x64 *x, struct operand to, struct operand from, uint32_t size);
/* The place may not mention rax. */
void x64_zero_bytes(struct x64 *x, struct operand to, uint32_t size);
