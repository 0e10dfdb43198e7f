/* The emitter for x86-64, which uses nothing past SSE2 but popcnt and vectors, both checked. rax
 * and r11 are scratch, as are the two float registers that the convention names. See
 * codegen/generator.h for what its functions owe. */
#pragma once

#include "aot/codegen/generator.h"
#include "aot/x64/assembler.h"

extern const struct emitter X64_EMITTER;

static inline unsigned width_of(enum ir_type type)
{
    return ir_size_of(type) == IR_WORD ? WIDE : 0;
}

static inline unsigned precision_of(enum ir_type type)
{
    return type == IR_F32 ? SINGLE : DOUBLE;
}

static inline bool x64_is_immediate(const struct generator *g, ir_value value)
{
    return ir_is_constant(g->function, value) && fits_32_bits(ir_bits(g->function, value));
}

/* frame.c */
int32_t x64_begin_frame(struct generator *g);
void x64_end_frame(struct generator *g, int32_t end);
void x64_enter(struct generator *g, enum ir_region_kind kind);
/* All of an epilog but its last instruction. Padding is popped into `spare`. */
void x64_leave_frame(struct generator *g, machine_reg spare);
void x64_leave(struct generator *g);
void x64_allocate_stack(struct generator *g, const struct ir_instruction *instruction);

/* values.c */
void x64_load(struct generator *g, enum ir_type type, machine_reg reg, struct operand from);
void x64_load_bits(struct generator *g, enum ir_type type, machine_reg reg, int64_t bits);
void x64_load_address(struct generator *g, machine_reg reg, struct operand place);
void x64_store(struct generator *g, enum ir_type type, struct operand to, machine_reg reg);
bool x64_store_bits(struct generator *g, enum ir_type type, struct operand to, int64_t bits);
/* May use rax on the way, and r11 in what it gives. */
struct operand x64_address(struct generator *g, struct ir_address at);

/* control.c */
void x64_throw_if(struct generator *g, enum cc cc, enum ir_helper helper);
void x64_branch(struct generator *g, const struct ir_instruction *instruction, ir_label next);
void x64_call(struct generator *g, ir_symbol symbol, unsigned flags);
void x64_tail_call(struct generator *g, ir_symbol symbol, unsigned flags);
void x64_call_barrier(struct generator *g, const struct ir_instruction *store);

/* arithmetic.c */
void x64_arithmetic(struct generator *g, const struct ir_instruction *instruction);
/* Sets the flags, and gives what to test them for. For floating-point IR_EQ and IR_NE, parity must
 * be tested too. */
enum cc x64_compare(struct generator *g, enum ir_condition condition, ir_value a, ir_value b);
void x64_select(struct generator *g, const struct ir_instruction *select);
void x64_compare_to_value(struct generator *g, const struct ir_instruction *instruction);

/* divide.c */
void x64_divide(struct generator *g, const struct ir_instruction *instruction);
void x64_multiply_high(struct generator *g, const struct ir_instruction *instruction);

/* convert.c */
void x64_convert(struct generator *g, const struct ir_instruction *instruction);

/* vectors.c */
extern const struct vector_unit X64_VECTORS;
void x64_vector(struct generator *g, const struct ir_instruction *instruction);

/* memory.c */
void x64_memory(struct generator *g, const struct ir_instruction *instruction);
/* Neither place may have an index, or mention r10, which this may use. */
void x64_copy_bytes(struct generator *g, struct operand to, struct operand from, uint32_t size);
/* The place may not mention rax. */
void x64_zero_bytes(struct generator *g, struct operand to, uint32_t size);
