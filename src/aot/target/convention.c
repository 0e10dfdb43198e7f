#include "aot/target/convention.h"

#include "aot/ir/build.h"

static const struct ir_layout *shape_of(struct ir_parameter parameter)
{
    return parameter.type == IR_STRUCT ? parameter.layout : ir_scalar_layout(parameter.type);
}

struct argument_walk arguments_begin(const struct convention *convention,
                                     const struct ir_signature *signature)
{
    struct argument_walk walk = {convention, signature, .stack_size = convention->shadow_size,
                                 .result_buffer = NO_REG, .after_buffer = UINT32_MAX};
    if (signature->result.type != IR_STRUCT || signature->result.layout->parts[0])
        return walk;
    walk.result_buffer = convention->result_buffer;
    if (walk.result_buffer == NO_REG) {
        walk.after_buffer = signature->has_this;
        walk.result_buffer = convention->integer_arguments[signature->has_this];
    }
    return walk;
}

struct passing arguments_place(struct argument_walk *walk, struct ir_parameter parameter)
{
    const struct convention *convention = walk->convention;
    const struct ir_layout *layout = shape_of(parameter);
    uint32_t count = ir_part_count(layout), floats = 0;
    for (uint32_t part = 0; part < count; part++)
        floats += ir_is_float(layout->parts[part]);
    if (convention->rule == BY_POSITION)
        walk->floats = walk->integers;
    struct passing passing = {.stack_offset = walk->stack_size};
    if (!count || walk->integers + count - floats > convention->integer_argument_count ||
        walk->floats + floats > convention->float_argument_count) {
        walk->stack_size += align_up(layout->size, IR_WORD);
        if (convention->rule == CLASS_IS_USED_UP && floats)
            walk->floats = convention->float_argument_count;
        else if (convention->rule == CLASS_IS_USED_UP)
            walk->integers = convention->integer_argument_count;
        return passing;
    }
    for (; passing.count < count; passing.count++)
        passing.regs[passing.count] = ir_is_float(layout->parts[passing.count])
                                          ? FIRST_FLOAT_REG + walk->floats++
                                          : convention->integer_arguments[walk->integers++];
    if (convention->rule == BY_POSITION)
        walk->integers += floats;
    return passing;
}

struct passing convention_result(const struct convention *convention,
                                 const struct ir_signature *signature)
{
    const struct ir_layout *layout = shape_of(signature->result);
    struct passing passing = {ir_part_count(layout)};
    for (uint32_t part = 0, integers = 0, floats = 0; part < passing.count; part++)
        passing.regs[part] = ir_is_float(layout->parts[part])
                                 ? FIRST_FLOAT_REG + floats++
                                 : convention->integer_results[integers++];
    return passing;
}

uint32_t convention_argument_index(const struct convention *convention, machine_reg reg)
{
    uint32_t index = 0;
    while (convention->integer_arguments[index] != reg)
        index++;
    return index;
}
