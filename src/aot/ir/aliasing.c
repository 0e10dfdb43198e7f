#include "aot/ir/aliasing.h"

#include "aot/ir/walk.h"

enum { FIELD_UNIT = sizeof(int32_t) };

static unsigned memory_of(const struct ir_instruction *access)
{
    if (!(access->flags & IR_FIELD))
        return OTHER_MEMORY;
    unsigned first = access->at.offset / FIELD_UNIT;
    unsigned last = (access->at.offset + ir_size_of(access->type) - 1) / FIELD_UNIT, kinds = 0;
    for (unsigned unit = first; unit <= last; unit++)
        kinds |= 1U << unit % FIELD_KINDS;
    return kinds;
}

unsigned memory_read(const struct ir_instruction *load)
{
    return load->flags & IR_INVARIANT ? 0 : memory_of(load);
}

/* An ordered access is taken to write everything, so that no later load is answered before it. */
unsigned memory_written(const struct ir_function *function,
                        const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (instruction->flags & IR_VOLATILE)
        return ALL_MEMORY;
    if (ir_op_is(op, IR_NO_EFFECT | IR_JUMPS) || op == IR_NULL_CHECK || op == IR_RANGE_CHECK ||
        op == IR_KEEP_ALIVE)
        return 0;
    bool is_plain_write = op == IR_STORE || op == IR_COPY || op == IR_ZERO;
    bool is_in_element =
        instruction->at.index && ir_type_of(function, instruction->at.base) == IR_REF;
    if (op == IR_STORE && (instruction->flags & IR_FIELD))
        return memory_of(instruction) | OTHER_MEMORY;
    return is_plain_write && (is_in_element || ir_slot_of(function, instruction->at.base))
               ? OTHER_MEMORY
               : ALL_MEMORY;
}
