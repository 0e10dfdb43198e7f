/* The emitter for arm64. See codegen/generator.h for what its functions owe. The upper half of a
 * register that holds an IR_I32 is undefined. The scratch registers are, by their usual jobs:
 *
 *     x16, x17   operands that are not in registers, and addresses
 *     x14, x15   words on their way, and the write barrier's arguments
 *     x13        a counter or a status
 *     x12        an offset that no instruction can hold; never a pointer
 *     x11        the cell of a call
 *
 * They include all that the write barrier changes. x18 belongs to the platform. */
#pragma once

#include "aot/arm64/assembler.h"
#include "aot/codegen/generator.h"

extern const struct emitter ARM64_EMITTER;

/* values.c */
void arm64_load(struct generator *g, enum ir_type type, machine_reg reg, struct operand from);
void arm64_load_bits(struct generator *g, enum ir_type type, machine_reg reg, int64_t bits);
void arm64_load_address(struct generator *g, machine_reg reg, struct operand place);
void arm64_store(struct generator *g, enum ir_type type, struct operand to, machine_reg reg);
bool arm64_store_bits(struct generator *g, enum ir_type type, struct operand to, int64_t bits);
/* As gen_in_register, but zr for an integer zero. */
machine_reg arm64_in_register_or_zero(struct generator *g, ir_value value, machine_reg scratch);

/* frame.c */
int32_t arm64_begin_frame(struct generator *g);
void arm64_end_frame(struct generator *g, int32_t end);
void arm64_enter(struct generator *g, enum ir_region_kind kind);
/* An epilog that ends in `last`. */
void arm64_leave_with(struct generator *g, uint32_t last);
void arm64_leave(struct generator *g);
void arm64_allocate_stack(struct generator *g, const struct ir_instruction *instruction);

/* unwind.c */
/* How many of a prolog's first steps its epilogs undo, each with one instruction. */
uint32_t arm64_undone_steps(const struct code_part *part);
void arm64_skip_unwind(struct cursor *in);
void arm64_write_unwind(const struct code_part *part, const u32_vec *returns, bool has_handler,
                        struct buffer *out);

/* disassemble.c */
uint32_t arm64_disassemble(struct bytes code, uint32_t offset, struct buffer *out);

/* control.c */
void arm64_throw_if(struct generator *g, enum cc cc, enum ir_helper helper);
/* Sets the flags, and gives what to test them for. */
enum cc arm64_compare(struct generator *g, enum ir_condition condition, ir_value a, ir_value b);
void arm64_branch(struct generator *g, const struct ir_instruction *instruction, ir_label next);
void arm64_call(struct generator *g, ir_symbol symbol, unsigned flags);
void arm64_tail_call(struct generator *g, ir_symbol symbol, unsigned flags);

/* arithmetic.c */
void arm64_arithmetic(struct generator *g, const struct ir_instruction *instruction);

/* convert.c */
void arm64_convert(struct generator *g, const struct ir_instruction *instruction);

/* vectors.c */
extern const struct vector_unit ARM64_VECTORS;
void arm64_vector(struct generator *g, const struct ir_instruction *instruction);

/* memory.c */
void arm64_memory(struct generator *g, const struct ir_instruction *instruction);

/* blocks.c: neither place may have an index. */
/* `layout` may be NULL if the collector need not see the words on their way. */
void arm64_copy(struct generator *g, struct place to, struct place from, uint32_t size,
                const struct ir_layout *layout);
void arm64_zero(struct generator *g, struct place to, uint32_t size);
