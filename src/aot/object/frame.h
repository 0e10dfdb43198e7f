/* The frame that a prolog leaves, as the unwind formats want to know it. */
#pragma once

#include "aot/ir/code.h"

enum { RETURN_ADDRESS_SIZE = 8, FRAME_REGISTER = 5 };

struct frame_shape {
    uint8_t saved[CODE_MAX_STEPS]; /* in the order pushed */
    uint32_t saved_count;
    uint32_t size; /* with the return address */
    /* From the frame register up to the caller's stack pointer; 0 if the prolog sets none. */
    uint32_t above_frame_register;
    const struct code_step *reserve; /* the last, or NULL */
};

static inline struct frame_shape frame_shape_of(const struct code_part *part)
{
    struct frame_shape shape = {.size = RETURN_ADDRESS_SIZE};
    for (const struct code_step *step = part->steps; step < part->steps + part->step_count;
         step++) {
        if (step->kind == CODE_PUSH) {
            shape.saved[shape.saved_count++] = step->operand;
            shape.size += IR_WORD;
        } else if (step->kind == CODE_RESERVE) {
            shape.reserve = step;
            shape.size += step->operand;
        } else if (step->kind == CODE_SET_FRAME) {
            shape.above_frame_register = shape.size - step->operand;
        }
    }
    return shape;
}
