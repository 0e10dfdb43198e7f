/* The intrinsics for arithmetic and bits that processors have instructions for. */
#include "aot/lower/intrinsics.h"
#include "aot/lower/simd.h"

static ir_value with_number(struct ir_function *function, enum ir_op op, ir_value a, int64_t number)
{
    enum ir_type type = ir_type_of(function, a);
    return ir_binary(function, op, type, a, ir_constant(function, type, number), IR_UNSIGNED);
}

static bool give(const struct expansion *call, ir_value value)
{
    lower_push(call->lowering, value);
    return true;
}

static bool float_operation(const struct expansion *call)
{
    enum ir_type type = result_shape(call).type;
    return ir_is_float(type) &&
           give(call, ir_unary(call->function, call->variant, lower_pop_as(call->lowering, type)));
}

/* In the first lane of a vector. */
static bool round_float(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    struct ir_function *function = call->function;
    enum ir_type type = result_shape(call).type;
    if (!ir_is_float(type) || lowering->target->whole_program)
        return false;
    enum ir_lanes lanes = type == IR_F32 ? LANES_F32 : LANES_F64;
    simd_need_set(lowering, lowering->target->machine->processor->vectors->sets->number);
    ir_value vector =
        ir_vector(function, V_FROM_SCALAR, lanes, IR_V128, lower_pop_as(lowering, type), 0);
    vector = ir_vector(function, call->variant, lanes, IR_V128, vector, 0);
    return give(call, ir_vector(function, V_TO_SCALAR, lanes, type, vector, 0));
}

/* To an int or a long, as the processor's instruction does it. */
static bool convert_natively(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    enum element result = method_signature(call->method)->result->primitive;
    if ((result != ELEMENT_I4 && result != ELEMENT_I8) || lowering->target->whole_program)
        return false;
    enum ir_type from = parameter_shape(call, 0).type, to = result_shape(call).type;
    int64_t least = to == IR_I32 ? INT32_MIN : INT64_MIN;
    ir_value real = lower_pop_as(lowering, from);
    ir_value made = ir_move(call->function, to, ir_convert(call->function, to, real, 0));
    if (lowering->target->machine->processor->overflows_to_least) {
        ir_value limit = ir_float_constant(call->function, from, -(double)least);
        struct rare_way way = begin_rarely(lowering, IR_GE_UN, real, limit);
        ir_assign(call->function, made, lower_integer(lowering, to, least));
        end_rarely(lowering, way);
    }
    return give(call, made);
}

static bool rotate(const struct expansion *call)
{
    enum ir_type type = result_shape(call).type;
    ir_value count = lower_pop_as(call->lowering, type), value = lower_pop_as(call->lowering, type);
    if (call->variant)
        count = ir_unary(call->function, IR_NEG, count);
    return give(call, ir_binary(call->function, IR_ROTATE_LEFT, type, value, count, 0));
}

static bool extreme(const struct expansion *call)
{
    enum ir_type declared = result_shape(call).type, type = ir_widened(declared);
    if (type != IR_I32 && type != IR_I64)
        return false;
    enum element element = method_signature(call->method)->result->primitive;
    bool is_unsigned = element == ELEMENT_U4 || element == ELEMENT_U8 || element == ELEMENT_U;
    ir_value b = lower_narrow(call->lowering, lower_pop(call->lowering), declared);
    ir_value a = lower_narrow(call->lowering, lower_pop(call->lowering), declared);
    return give(
        call, ir_binary(call->function, call->variant, type, a, b, is_unsigned ? IR_UNSIGNED : 0));
}

static bool count_bits(const struct expansion *call)
{
    ir_value bits = lower_pop_as(call->lowering, parameter_shape(call, 0).type);
    ir_value count = ir_unary(call->function, call->variant, bits);
    return give(call, ir_convert(call->function, IR_I32, count, 0));
}

/* Where the instruction is optional, the runtime sends the method to the JIT if it is missing. */
static bool count_ones(const struct expansion *call)
{
    const struct lower_target *target = call->lowering->target;
    uint32_t extension = target->machine->processor->count_ones_extension;
    if (extension && target->whole_program)
        return false;
    if (extension)
        need_symbol(call->lowering, (struct need){NEED_INSTRUCTIONS, .number = extension});
    return count_bits(call);
}

/* That of zero is zero. */
static bool logarithm(const struct expansion *call)
{
    struct ir_function *function = call->function;
    enum ir_type type = parameter_shape(call, 0).type;
    ir_value bits = with_number(function, IR_OR, lower_pop_as(call->lowering, type), 1);
    ir_value zeros = ir_convert(function, IR_I32, ir_unary(function, IR_LEADING_ZEROS, bits), 0);
    return give(call, with_number(function, IR_XOR, zeros, 8 * ir_size_of(type) - 1));
}

static bool swap_bytes(const struct expansion *call)
{
    struct ir_function *function = call->function;
    enum ir_type type = result_shape(call).type;
    if (type == IR_STRUCT || ir_size_of(type) == 1)
        return false;
    ir_value swapped = ir_unary(function, IR_SWAP_BYTES, lower_pop_as(call->lowering, type));
    if (ir_is_small(type))
        swapped = ir_convert(function, type, with_number(function, IR_SHR, swapped, 16), 0);
    return give(call, swapped);
}

/* high = BigMul(a, b, out low) */
static bool multiply_wide(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    bool is_unsigned = method_signature(call->method)->result->primitive == ELEMENT_U8;
    if (parameter_shape(call, 0).type != IR_I64 || parameter_shape(call, 1).type != IR_I64)
        return false;
    ir_value low = lower_pop_pointer(lowering);
    ir_value b = lower_pop_as(lowering, IR_I64), a = lower_pop_as(lowering, IR_I64);
    lower_settle_stack(lowering);
    ir_value high =
        ir_binary(call->function, IR_MULTIPLY_HIGH, IR_I64, a, b, is_unsigned ? IR_UNSIGNED : 0);
    ir_value product = ir_binary(call->function, IR_MUL, IR_I64, a, b, 0);
    ir_store(call->function, IR_I64, ir_at(low, 0), product, 0);
    return give(call, high);
}

#define BITS "System.Numerics.BitOperations"
/* clang-format off */
#define OF_FLOATS(name, expand, variant) \
    {"System.Math", name, 1, expand, variant}, {"System.Double", name, 1, expand, variant}, \
    {"System.MathF", name, 1, expand, variant}, {"System.Single", name, 1, expand, variant}
/* clang-format on */

const struct intrinsic NUMBER_INTRINSICS[] = {
    OF_FLOATS("Sqrt", float_operation, IR_SQRT),
    OF_FLOATS("Abs", float_operation, IR_ABS),
    OF_FLOATS("Floor", round_float, V_FLOOR),
    OF_FLOATS("Ceiling", round_float, V_CEILING),
    OF_FLOATS("Truncate", round_float, V_TRUNCATE),
    OF_FLOATS("Round", round_float, V_ROUND),
    {"System.Math", "Min", 2, extreme, IR_MIN},
    {"System.Math", "Max", 2, extreme, IR_MAX},
    {"System.Math", "BigMul", 3, multiply_wide},
    {"System.Double", "ConvertToIntegerNative", 1, convert_natively},
    {"System.Single", "ConvertToIntegerNative", 1, convert_natively},
    {BITS, "RotateLeft", 2, rotate},
    {BITS, "RotateRight", 2, rotate, true},
    {BITS, "PopCount", 1, count_ones, IR_COUNT_ONES},
    {BITS, "LeadingZeroCount", 1, count_bits, IR_LEADING_ZEROS},
    {BITS, "TrailingZeroCount", 1, count_bits, IR_TRAILING_ZEROS},
    {BITS, "Log2", 1, logarithm},
    {"System.Buffers.Binary.BinaryPrimitives", "ReverseEndianness", 1, swap_bytes},
    {0},
};
