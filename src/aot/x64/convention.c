#include "aot/x64/convention.h"

#include "aot/ir/build.h"

enum { FLOAT_ARGUMENT_COUNT = 8 };

static const struct ir_layout *layout_of(struct ir_parameter parameter)
{
    return parameter.type == IR_STRUCT ? parameter.layout : ir_scalar_layout(parameter.type);
}

struct convention convention_begin(const struct ir_signature *signature)
{
    struct convention convention = {signature, .result_buffer = NO_REG};
    if (signature->result.type == IR_STRUCT && !signature->result.layout->parts[0])
        convention.result_buffer = INTEGER_ARGUMENTS[signature->has_this];
    return convention;
}

struct passing convention_place(struct convention *convention, struct ir_parameter parameter)
{
    const struct ir_layout *layout = layout_of(parameter);
    uint32_t integers = (layout->parts[0] == IR_I64) + (layout->parts[1] == IR_I64);
    uint32_t floats = (layout->parts[0] == IR_F64) + (layout->parts[1] == IR_F64);
    struct passing passing = {.stack_offset = convention->stack_size};
    if (!layout->parts[0] || convention->integers + integers > COUNT_OF(INTEGER_ARGUMENTS) ||
        convention->floats + floats > FLOAT_ARGUMENT_COUNT) {
        convention->stack_size += align_up(layout->size, IR_WORD);
        return passing;
    }
    for (; passing.count < integers + floats; passing.count++)
        passing.regs[passing.count] = layout->parts[passing.count] == IR_F64
                                          ? XMM0 + convention->floats++
                                          : INTEGER_ARGUMENTS[convention->integers++];
    return passing;
}

struct passing convention_result(const struct ir_signature *signature)
{
    const uint8_t *parts = layout_of(signature->result)->parts;
    struct passing passing = {(parts[0] != IR_VOID) + (parts[1] != IR_VOID)};
    passing.regs[0] = parts[0] == IR_F64 ? XMM0 : RAX;
    if (parts[1] == IR_F64)
        passing.regs[1] = parts[0] == IR_F64 ? XMM1 : XMM0;
    else
        passing.regs[1] = parts[0] == IR_F64 ? RAX : RDX;
    return passing;
}

uint32_t convention_argument_index(enum reg reg)
{
    uint32_t index = 0;
    while (INTEGER_ARGUMENTS[index] != reg)
        index++;
    return index;
}
