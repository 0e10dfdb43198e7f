/* Makes IR functions. Each call appends to the open block and gives a fresh value for its result.
 *
 * Be plain rather than clever: copy a variable whenever it is read, compare and then branch on the
 * result, keep struct temporaries in slots of their own. The optimiser removes the copies, folds
 * constants and addresses, and turns small slots whose address does not escape into registers.
 *
 * Operands of one operation have one width; convert an IR_I32 before it meets a 64-bit value. */
#pragma once

#include "aot/ir/ir.h"

/* Before ir_begin, a guess at its size. Room that stays unused costs nothing, while growing step by
 * step leaves a trail of copies. */
void ir_reserve(struct ir_function *function, size_t instructions);
/* Starts a function and opens its entry block. Small parameters arrive widened. */
void ir_begin(struct ir_function *function, const struct ir_signature *signature);

/* Values and slots. These append nothing, and are good in any block. */

/* A register to ir_assign to. One that is read before it is assigned holds zero. */
ir_value ir_variable(struct ir_function *function, enum ir_type type);
/* An integer, or null as an IR_REF or IR_BYREF. */
ir_value ir_constant(struct ir_function *function, enum ir_type type, int64_t bits);
ir_value ir_float_constant(struct ir_function *function, enum ir_type type, double number);
/* The layout of a slot that holds one scalar. */
const struct ir_layout *ir_scalar_layout(enum ir_type type);
/* Slots are aligned to a word. */
ir_slot ir_new_slot(struct ir_function *function, const struct ir_layout *layout, unsigned flags);
/* An IR_BYREF. */
ir_value ir_slot_address(struct ir_function *function, ir_slot slot, int32_t offset);

static inline struct ir_address ir_at(ir_value base, int32_t offset)
{
    return (struct ir_address){.base = base, .offset = offset};
}

/* Blocks and exception handling.
 *
 * Control enters a try region, and leaves it, by plain jumps. It leaves a catch handler by
 * ir_end_catch. To leave a try that has a finally, jump to a block in the try's parent region that
 * does ir_call_finally. Blocks that nothing reaches are dropped, and need not be begun. */

ir_label ir_new_label(struct ir_function *function);
/* The block before must have ended. Blocks may be begun in any order: `order` (the IL offset will
 * do) lays them out, and a jump to a lower or equal one is taken for a loop. */
void ir_begin_block(struct ir_function *function, ir_label label, ir_region region, uint32_t order);
/* `entry` is 0 for a try. */
ir_region ir_new_region(struct ir_function *function, enum ir_region_kind kind, ir_region parent,
                        ir_label entry);
void ir_add_clause(struct ir_function *function, struct ir_clause clause);

/* What follows belongs to the statement at this IL offset. */
static inline void ir_set_il_offset(struct ir_function *function, int32_t il_offset)
{
    function->il_offset = il_offset;
}

/* For passes that rewrite a block: they begin it again, and append what stays. */
void ir_append(struct ir_function *function, const struct ir_instruction *instruction);

/* Computation. */

void ir_assign(struct ir_function *function, ir_value variable, ir_value value);
/* The present contents of `value`, as `type`: its own, or another of the three 64-bit ones. */
ir_value ir_move(struct ir_function *function, enum ir_type type, ir_value value);
/* IR_ADD to IR_MULTIPLY_HIGH. `type` is the result's: IR_BYREF for a pointer plus a number. */
ir_value ir_binary(struct ir_function *function, enum ir_op op, enum ir_type type, ir_value a,
                   ir_value b, unsigned flags);
/* IR_NEG to IR_ABS, or IR_BITCAST. */
ir_value ir_unary(struct ir_function *function, enum ir_op op, ir_value a);
/* To any number type. IR_UNSIGNED says how to read the source, so it also makes a widening one
 * extend with zeros: conv.u8 of an int32 is IR_UNSIGNED | IR_TO_UNSIGNED. */
ir_value ir_convert(struct ir_function *function, enum ir_type type, ir_value a, unsigned flags);
ir_value ir_compare(struct ir_function *function, enum ir_condition condition, ir_value a,
                    ir_value b);
/* `b` is 0 if it takes one operand. */
ir_value ir_vector(struct ir_function *function, enum ir_vector_op op, enum ir_lanes lanes,
                   enum ir_type result, ir_value a, ir_value b);

/* Memory. */

/* An IR_I64 if the base is one, else an IR_BYREF. It does not check for null. */
ir_value ir_address_of(struct ir_function *function, struct ir_address at);
ir_value ir_load(struct ir_function *function, enum ir_type type, struct ir_address at,
                 unsigned flags);
void ir_store(struct ir_function *function, enum ir_type type, struct ir_address at, ir_value value,
              unsigned flags);
/* The two places are the same or do not overlap. The flags describe the target. */
void ir_copy(struct ir_function *function, const struct ir_layout *layout, struct ir_address to,
             struct ir_address from, unsigned flags);
void ir_zero(struct ir_function *function, const struct ir_layout *layout, struct ir_address at);
void ir_null_check(struct ir_function *function, ir_value pointer);
void ir_range_check(struct ir_function *function, ir_value index, ir_value length);
/* IR_EXCHANGE, IR_EXCHANGE_ADD or IR_COMPARE_EXCHANGE, on an integer of any size. */
ir_value ir_atomic(struct ir_function *function, enum ir_op op, enum ir_type type, ir_value address,
                   ir_value value, ir_value expected);
void ir_fence(struct ir_function *function);
/* No thread is stopped between here and the next call, which must be in this block. */
void ir_forbid_stops(struct ir_function *function);
/* localloc; `size` is an IR_I64. Not inside a handler. */
ir_value ir_allocate(struct ir_function *function, ir_value size);
void ir_keep_alive(struct ir_function *function, ir_value value);

/* Symbols and calls. */

/* Both give an IR_I64. */
ir_value ir_symbol_value(struct ir_function *function, ir_symbol symbol);
ir_value ir_symbol_address(struct ir_function *function, ir_symbol symbol);
/* Copies `call` and its arguments. Small arguments and results are narrowed and widened here.
 * Gives 0 for a void or struct result. The result's slot must not be one that the callee can reach
 * or that an argument names. No null check is made on `this`, except by IR_DISPATCH. */
ir_value ir_call(struct ir_function *function, const struct ir_call *call, unsigned flags);
ir_value ir_caught(struct ir_function *function);

/* The ends of blocks. */

void ir_jump(struct ir_function *function, ir_label target);
void ir_branch(struct ir_function *function, enum ir_condition condition, ir_value a, ir_value b,
               ir_label if_true, ir_label if_false);
void ir_switch(struct ir_function *function, ir_value index, const ir_label *labels, uint32_t count,
               ir_label otherwise);
/* `value` is 0 for void, and the address of the bytes for a struct. */
void ir_return(struct ir_function *function, ir_value value);
void ir_call_finally(struct ir_function *function, ir_region handler, ir_label next);
void ir_end_catch(struct ir_function *function, ir_label next);
void ir_end_finally(struct ir_function *function);
void ir_end_filter(struct ir_function *function, ir_value verdict);
void ir_unreachable(struct ir_function *function);

/* How far a function has come, so that what follows can be taken back. */
struct ir_mark {
    size_t instruction_count, block_count;
    ir_label current;
    uint32_t current_size;
};

static inline struct ir_mark ir_mark(const struct ir_function *function)
{
    return (struct ir_mark){function->instructions.count, function->blocks.count, function->current,
                            function->blocks.items[function->current].count};
}

static inline void ir_rewind(struct ir_function *function, struct ir_mark mark)
{
    function->instructions.count = mark.instruction_count;
    function->blocks.count = mark.block_count;
    function->current = mark.current;
    function->blocks.items[mark.current].count = mark.current_size;
}
