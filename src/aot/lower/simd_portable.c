/* The methods of Vector64, Vector128, Vector256, Vector512 and Vector that others are written in.
 * Those others need no row, since their IL is inlined. */
#include "aot/lower/simd.h"

static uint32_t lane_count(const struct simd_call *call)
{
    return call->size / lane_size(call->lanes);
}

/* ---- Constants */

static void give_count(struct simd_call *call)
{
    lower_push_int(call->lowering, (int32_t)lane_count(call));
}

static void give_true(struct simd_call *call)
{
    lower_push_int(call->lowering, true);
}

static void give_bits(struct simd_call *call)
{
    simd_give_part(call, simd_constant(call, call->lanes, call->variant));
}

/* The variant is what each lane has more than the one before. With 0 they are all 1. */
static void give_sequence(struct simd_call *call)
{
    ir_value elements[MOST_LANES];
    enum ir_type type = lane_type(call->lanes);
    for (uint32_t i = 0; i < lane_count(call); i++) {
        uint32_t number = call->variant ? i : 1;
        elements[i] = ir_is_float(type) ? ir_float_constant(call->function, type, number)
                                        : ir_constant(call->function, type, number);
    }
    simd_give_elements(call, elements, lane_count(call));
}

/* ---- Sizes */

/* Cuts it short, or adds zeros. */
static void resize(struct simd_call *call)
{
    if (call->result_size == call->size) {
        struct value same = call->arguments[0];
        struct ir_parameter shape = lower_shape(call->lowering, call->signature->result);
        lower_argument(call->lowering, same, shape);
        same.layout = shape.layout;
        lower_push_value(call->lowering, same);
        return;
    }
    struct vector a = simd_operand(call, 0);
    for (uint32_t i = part_count(a.size); i < part_count(call->result_size); i++)
        a.parts[i] = simd_zero(call);
    a.size = call->result_size;
    simd_give(call, a);
}

static void upper_half(struct simd_call *call)
{
    struct vector a = simd_operand(call, 0), half = {a.size / 2};
    if (half.size < IR_VECTOR_SIZE)
        half.parts[0] = simd_op(call, V_ZIP_HIGH, LANES_I64, a.parts[0], a.parts[0]);
    for (uint32_t i = 0; i < half.size / IR_VECTOR_SIZE; i++)
        half.parts[i] = a.parts[half.size / IR_VECTOR_SIZE + i];
    simd_give(call, half);
}

/* Of two halves, or of one smaller vector again and again. */
static void join(struct simd_call *call)
{
    struct vector all = simd_joined(call);
    if (all.size < IR_VECTOR_SIZE)
        all.parts[0] = simd_op(call, V_ZIP_LOW, LANES_I64, all.parts[0], all.parts[0]);
    for (uint32_t i = part_count(all.size); i < part_count(call->result_size); i++)
        all.parts[i] = all.parts[i % part_count(all.size)];
    all.size = call->result_size;
    simd_give(call, all);
}

/* ---- Elements */

static bool has_known_index(struct simd_call *call, int64_t *index)
{
    return lower_is_constant(call->lowering, simd_scalar(call, 1, IR_I32), index) && *index >= 0 &&
           *index < lane_count(call);
}

/* Where the element lies in a copy of the vector. A bad index throws as it does in the JIT's code.
 */
static struct ir_address element_in_copy(struct simd_call *call, struct vector vector)
{
    struct lowering *lowering = call->lowering;
    const struct method *thrower =
        core_helper(lowering, "Internal.Runtime.CompilerHelpers", "ThrowHelpers",
                    "ThrowArgumentOutOfRangeException", 0);
    ir_value index = simd_scalar(call, 1, IR_I32);
    lower_settle_stack(lowering);
    struct rare_way way =
        begin_rarely(lowering, IR_GE_UN, index, lower_integer(lowering, IR_I32, lane_count(call)));
    lower_call_directly(lowering, thrower);
    end_rarely(lowering, way);
    ir_value address = new_slot_address(lowering, call->arguments[0].layout, 0);
    simd_write(call, ir_at(address, 0), vector);
    return (struct ir_address){address, index, 0, lane_size(call->lanes)};
}

static void get_element(struct simd_call *call)
{
    struct vector a = simd_operand(call, 0);
    int64_t index = 0;
    bool is_known = call->signature->parameters->count == 1 || has_known_index(call, &index);
    lower_push(call->lowering, is_known ? simd_lane(call, &a, index)
                                        : ir_load(call->function, lane_type(call->lanes),
                                                  element_in_copy(call, a), 0));
}

static void with_element(struct simd_call *call)
{
    struct vector a = simd_operand(call, 0);
    ir_value element = simd_scalar(call, 2, lane_type(call->lanes));
    int64_t index;
    if (!has_known_index(call, &index)) {
        struct ir_address at = element_in_copy(call, a);
        ir_store(call->function, lane_type(call->lanes), at, element, 0);
        simd_give(call, simd_read(call, ir_at(at.base, 0), a.size));
        return;
    }
    uint32_t offset = index * lane_size(call->lanes);
    uint8_t replaced[IR_VECTOR_SIZE] = {0};
    memset(replaced + offset % IR_VECTOR_SIZE, UINT8_MAX, lane_size(call->lanes));
    ir_value *part = &a.parts[offset / IR_VECTOR_SIZE], mask = simd_bytes(call, replaced);
    *part = simd_select(call, mask, simd_splat(call, call->lanes, element), *part);
    simd_give(call, a);
}

/* ---- Computing */

static void shift(struct simd_call *call)
{
    ir_value count = simd_scalar(call, 1, IR_I32);
    ir_value mask = lower_integer(call->lowering, IR_I32, lane_bits(call->lanes) - 1);
    simd_give_shifted(call, ir_binary(call->function, IR_AND, IR_I32, count, mask, 0));
}

/* The IL for 64 bits starts from zero, which shows if all lanes are -0. */
static void sum(struct simd_call *call)
{
    simd_require(call, !lanes_are_float(call->lanes) || call->size >= call->unit->narrowest);
    struct vector a = simd_operand(call, 0);
    for (uint32_t i = 0; i < part_count(a.size); i++)
        a.parts[i] = simd_add_across(call, a.parts[i]);
    for (uint32_t step = 1; step < part_count(a.size); step *= 2)
        for (uint32_t i = 0; i < part_count(a.size); i += 2 * step)
            a.parts[i] = simd_op(call, V_ADD, call->lanes, a.parts[i], a.parts[i + step]);
    lower_push(call->lowering, simd_lane(call, &a, 0));
}

/* The indices of a lane's bytes, or ones if its index is past the end. */
static ir_value indices_of_bytes(struct simd_call *call, ir_value indices)
{
    enum ir_lanes lanes = unsigned_lanes(call->lanes);
    uint32_t size = lane_size(lanes);
    uint8_t firsts[IR_VECTOR_SIZE], places[IR_VECTOR_SIZE];
    for (uint32_t i = 0; i < IR_VECTOR_SIZE; i++) {
        places[i] = i % size;
        firsts[i] = i - places[i];
    }
    ir_value last = simd_constant(call, lanes, lane_count(call) - 1);
    ir_value is_past = simd_op(call, V_GREATER, lanes, indices, last);
    ir_value offsets = simd_shift(call, V_SHIFT_LEFT, lanes, indices, __builtin_ctz(size));
    offsets = simd_op(call, V_LOOK_UP, LANES_U8, offsets, simd_bytes(call, firsts));
    offsets = simd_op(call, V_OR, lanes, offsets, simd_bytes(call, places));
    return simd_op(call, V_OR, lanes, offsets, is_past);
}

static void shuffle(struct simd_call *call)
{
    struct vector table = simd_operand(call, 0), indices = simd_operand(call, 1);
    bool has_bytes = lane_size(call->lanes) == 1;
    for (uint32_t i = 0; i < part_count(table.size); i++)
        indices.parts[i] = simd_look_up(
            call, &table, has_bytes ? indices.parts[i] : indices_of_bytes(call, indices.parts[i]));
    simd_give(call, indices);
}

static void shuffle_natively(struct simd_call *call)
{
    simd_require(call, call->size == IR_VECTOR_SIZE && lane_size(call->lanes) == 1);
    call->variant = simd_has(call, V_LOOK_UP, LANES_U8) ? V_LOOK_UP : V_LOOK_UP_WRAPPED;
    simd_lanewise(call);
}

/* For floats the IL serves, at several times the cost of the JIT's instructions. */
static void extreme(struct simd_call *call)
{
    bool is_plain = !(call->variant & INTEGERS_ONLY) && call->unit->has_exact_extremes;
    call->is_slow = !simd_require(call, is_plain || !lanes_are_float(call->lanes));
    simd_lanewise(call);
}

/* Only in the processor's own sizes is the result that of its instruction. */
static void native_extreme(struct simd_call *call)
{
    simd_require(call, !lanes_are_float(call->lanes) ||
                           (call->size >= call->unit->narrowest && call->size <= IR_VECTOR_SIZE));
    simd_lanewise(call);
}

/* clang-format off */
#define COMPARISON(name, op) \
    {name, "vv", simd_lanewise, op}, \
    {name "All", "vv", simd_test, (op) | OF_ALL}, \
    {name "Any", "vv", simd_test, op}
/* clang-format on */

const struct simd_row PORTABLE_ROWS[] = {
    {"get_Count", "", give_count},
    {"get_ElementCount", "", give_count},
    {"get_IsSupported", "", give_true},
    {"get_Zero", "", give_bits, 0},
    {"get_AllBitsSet", "", give_bits, -1},
    {"get_One", "", give_sequence, 0},
    {"get_Indices", "", give_sequence, 1},

    {"Create", "s", simd_broadcast},
    {"Create", "s+", simd_create},
    {"Create", "v", join},
    {"Create", "vv", join},
    {"CreateScalar*", "s", simd_create},
    {"As*", "v", resize},
    {"op_Explicit", "v", resize},
    {"ToVector*", "v", resize},
    {"GetLower", "v", resize},
    {"GetUpper", "v", upper_half},
    {"ToScalar", "v", get_element},
    {"GetElement", "vs", get_element},
    {"WithElement", "vss", with_element},
    {"Load*", "p", simd_load},
    {"LoadUnsafe", "ps", simd_load},
    {"Store", "vp", simd_store, 1},
    {"StoreAligned*", "vp", simd_store, 1},
    {"StoreUnsafe", "vp", simd_store, 1},
    {"StoreUnsafe", "vps", simd_store, 1},

    {"op_Addition", "vv", simd_lanewise, V_ADD},
    {"op_Subtraction", "vv", simd_lanewise, V_SUBTRACT},
    {"op_Multiply", "xx", simd_lanewise, V_MULTIPLY},
    {"op_Division", "vx", simd_lanewise, V_DIVIDE},
    {"op_UnaryNegation", "v", simd_negate},
    {"AddSaturate", "vv", simd_lanewise, V_ADD_SATURATED},
    {"SubtractSaturate", "vv", simd_lanewise, V_SUBTRACT_SATURATED},
    {"Min", "vv", extreme, V_MIN},
    {"Max", "vv", extreme, V_MAX},
    {"MinNumber", "vv", extreme, V_MIN | INTEGERS_ONLY},
    {"MaxNumber", "vv", extreme, V_MAX | INTEGERS_ONLY},
    {"MinNative", "vv", native_extreme, V_MIN},
    {"MaxNative", "vv", native_extreme, V_MAX},
    {"Abs", "v", simd_lanewise, V_ABS},
    {"Sqrt", "v", simd_lanewise, V_SQRT},
    {"SquareRoot", "v", simd_lanewise, V_SQRT},
    {"Floor", "v", simd_lanewise, V_FLOOR},
    {"Ceiling", "v", simd_lanewise, V_CEILING},
    {"Truncate", "v", simd_lanewise, V_TRUNCATE},
    {"Round", "v", simd_lanewise, V_ROUND},
    {"Sum", "v", sum},

    {"op_BitwiseAnd", "vv", simd_lanewise, V_AND},
    {"op_BitwiseOr", "vv", simd_lanewise, V_OR},
    {"op_ExclusiveOr", "vv", simd_lanewise, V_XOR},
    {"AndNot", "vv", simd_lanewise, V_AND_NOT},
    {"op_OnesComplement", "v", simd_complement},
    {"ConditionalSelect", "vvv", simd_choose},
    {"op_LeftShift", "vs", shift, V_SHIFT_LEFT},
    {"op_RightShift", "vs", shift, V_SHIFT_RIGHT},
    {"op_UnsignedRightShift", "vs", shift, V_SHIFT_RIGHT | LOGICAL},
    {"ExtractMostSignificantBits", "v", simd_sign_bits},

    {"op_Equality", "vv", simd_test, V_EQUAL | OF_ALL},
    {"op_Inequality", "vv", simd_test, V_EQUAL | OF_ALL | NEGATED},
    COMPARISON("Equals", V_EQUAL),
    COMPARISON("GreaterThan", V_GREATER),
    COMPARISON("GreaterThanOrEqual", V_AT_LEAST),
    COMPARISON("LessThan", V_GREATER | SWAPPED),
    COMPARISON("LessThanOrEqual", V_AT_LEAST | SWAPPED),

    {"ConvertToSingle", "v", simd_convert},
    {"ConvertToDouble", "v", simd_convert},
    {"ConvertToInt32", "v", simd_convert},
    {"ConvertToUInt32", "v", simd_convert},
    {"ConvertToInt64", "v", simd_convert},
    {"ConvertToUInt64", "v", simd_convert},
    {"Narrow", "vv", simd_narrow},
    {"NarrowWithSaturation", "vv", simd_narrow, SATURATING},
    {"WidenLower", "v", simd_widen},
    {"WidenUpper", "v", simd_widen, UPPER},
    {"Shuffle", "vv", shuffle},
    {"ShuffleNative", "vv", shuffle_natively},
    {0},
};
