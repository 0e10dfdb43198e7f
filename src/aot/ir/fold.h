/* Arithmetic that can be done, or made cheaper, at compile time. */
#pragma once

#include "aot/ir/ir.h"

/* Looks only at the instruction's own operands. One that would throw is left to throw. */
void fold(struct ir_function *function, struct ir_instruction *instruction);

static inline void become_move(struct ir_instruction *instruction, ir_value value)
{
    *instruction = (struct ir_instruction){.op = IR_MOVE,
                                           .type = ir_widened(instruction->type),
                                           .result = instruction->result,
                                           .a = value,
                                           .il_offset = instruction->il_offset};
}
