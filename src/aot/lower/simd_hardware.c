/* The hardware intrinsics that the framework uses, and their nearest kin. A row serves every class
 * of its processor that code may take for granted. */
#include "aot/lower/simd.h"

enum { NO_BYTE = 0x80 };

static ir_value part_of(struct simd_call *call, uint32_t index)
{
    return simd_operand(call, index).parts[0];
}

/* ---- Either processor */

/* An operation across lanes, which would take in the upper half of a short vector. */
static void whole(struct simd_call *call)
{
    simd_require(call, call->size == IR_VECTOR_SIZE);
    simd_lanewise(call);
}

static void shift_by_number(struct simd_call *call)
{
    uint32_t count = simd_immediate(call, 1, lane_bits(call->lanes) - 1);
    simd_require(call, count); /* which some of Arm's refuse */
    simd_give_shifted(call, lower_integer(call->lowering, IR_I32, count));
}

static ir_value chosen_lane(struct simd_call *call, uint32_t vector, uint32_t index)
{
    struct vector a = simd_operand(call, vector);
    return simd_lane(call, &a, simd_immediate(call, index, a.size / lane_size(call->lanes) - 1));
}

static void extract(struct simd_call *call)
{
    lower_push(call->lowering, chosen_lane(call, 0, 1));
}

static void store_lane(struct simd_call *call)
{
    bool has_index = call->signature->parameters->count > 2;
    ir_value element =
        has_index ? chosen_lane(call, 1, 2) : simd_element(call, call->lanes, part_of(call, 1), 0);
    if (call->has_failed)
        return;
    struct ir_address at = simd_address(call, 0, false);
    lower_settle_stack(call->lowering);
    ir_store(call->function, lane_type(call->lanes), at, element, 0);
}

/* Sixteen bytes of two vectors side by side, from a constant offset. */
static void give_window(struct simd_call *call, ir_value low, ir_value high, uint32_t offset)
{
    uint8_t indices[IR_VECTOR_SIZE];
    for (uint32_t i = 0; i < IR_VECTOR_SIZE; i++)
        indices[i] = MIN_OF(offset + i, NO_BYTE);
    struct vector both = {2 * IR_VECTOR_SIZE, {low, high}};
    call->is_slow = true;
    simd_give_part(call, simd_look_up(call, &both, simd_bytes(call, indices)));
}

const struct simd_row HARDWARE_ROWS[] = {
    {"Add", "vv", simd_lanewise, V_ADD},
    {"Subtract", "vv", simd_lanewise, V_SUBTRACT},
    {"Multiply", "vv", simd_lanewise, V_MULTIPLY},
    {"Divide", "vv", simd_lanewise, V_DIVIDE},
    {"AddSaturate", "vv", simd_lanewise, V_ADD_SATURATED},
    {"SubtractSaturate", "vv", simd_lanewise, V_SUBTRACT_SATURATED},
    {"Min", "vv", simd_lanewise, V_MIN},
    {"Max", "vv", simd_lanewise, V_MAX},
    {"Abs", "v", simd_lanewise, V_ABS},
    {"Sqrt", "v", simd_lanewise, V_SQRT},
    {"Floor", "v", simd_lanewise, V_FLOOR},
    {"Ceiling", "v", simd_lanewise, V_CEILING},
    {"And", "vv", simd_lanewise, V_AND},
    {"Or", "vv", simd_lanewise, V_OR},
    {"Xor", "vv", simd_lanewise, V_XOR},
    {"CompareEqual", "vv", simd_lanewise, V_EQUAL},
    {"CompareGreaterThan", "vv", simd_lanewise, V_GREATER},
    {"CompareGreaterThanOrEqual", "vv", simd_lanewise, V_AT_LEAST},
    {"CompareLessThan", "vv", simd_lanewise, V_GREATER | SWAPPED},
    {"CompareLessThanOrEqual", "vv", simd_lanewise, V_AT_LEAST | SWAPPED},
    {"ShiftLeftLogical", "vs", shift_by_number, V_SHIFT_LEFT},
    {"ShiftRightLogical", "vs", shift_by_number, V_SHIFT_RIGHT | LOGICAL},
    {"ShiftRightArithmetic", "vs", shift_by_number, V_SHIFT_RIGHT},
    {"Extract", "vs", extract},
    {"LoadVector128", "p", simd_load},
    {"Store", "pv", simd_store},
    {0},
};

/* ---- x86 */

static void align_right(struct simd_call *call)
{
    ir_value high = part_of(call, 0);
    give_window(call, part_of(call, 1), high, simd_immediate(call, 2, UINT8_MAX));
}

static void shift_bytes(struct simd_call *call)
{
    uint32_t count = simd_immediate(call, 1, IR_VECTOR_SIZE);
    if (call->variant == V_SHIFT_LEFT)
        give_window(call, simd_zero(call), part_of(call, 0), IR_VECTOR_SIZE - count);
    else
        give_window(call, part_of(call, 0), simd_zero(call), count);
}

/* The constant has a field for each lane. With two vectors, the second gives the upper half. */
static void shuffle_by_number(struct simd_call *call)
{
    uint32_t sources = call->signature->parameters->count - 1, size = lane_size(call->lanes);
    uint32_t control = simd_immediate(call, sources, UINT8_MAX), count = IR_VECTOR_SIZE / size;
    uint8_t indices[IR_VECTOR_SIZE];
    for (uint32_t i = 0; i < IR_VECTOR_SIZE; i++) {
        uint32_t lane = control >> (i / size * __builtin_ctz(count)) & (count - 1);
        indices[i] = lane * size + i % size + (sources > 1 && i >= IR_WORD ? IR_VECTOR_SIZE : 0);
    }
    struct vector table = simd_operand(call, 0);
    table.parts[1] = part_of(call, sources - 1);
    table.size *= sources;
    call->is_slow = sources > 1;
    simd_give_part(call, simd_look_up(call, &table, simd_bytes(call, indices)));
}

static void multiply_pairs(struct simd_call *call)
{
    ir_value a = part_of(call, 0);
    simd_give_part(call, simd_op(call, V_MULTIPLY_PAIRS, call->lanes, a, part_of(call, 1)));
}

/* For integers of any size, each byte has its own say. */
static void blend(struct simd_call *call)
{
    enum ir_lanes lanes = lanes_are_float(call->lanes) ? call->lanes : LANES_I8;
    ir_value zeros = part_of(call, 0), ones = part_of(call, 1);
    simd_give_part(call,
                   simd_select(call, simd_is_negative(call, lanes, part_of(call, 2)), ones, zeros));
}

static ir_value shares_no_bits(struct simd_call *call, enum ir_lanes lanes)
{
    ir_value a = part_of(call, 0), shared = simd_op(call, V_AND, lanes, a, part_of(call, 1));
    return simd_op(call, V_EQUAL, unsigned_lanes(lanes), shared, simd_zero(call));
}

static void test_zero(struct simd_call *call)
{
    lower_push(call->lowering, simd_holds(call, shares_no_bits(call, LANES_U8), call->size, true));
}

static void load_lane(struct simd_call *call)
{
    ir_value element =
        ir_load(call->function, lane_type(call->lanes), simd_address(call, 0, false), 0);
    simd_give_elements(call, &element, 1);
}

/* The namesakes for floats round. */
static void first_integer(struct simd_call *call)
{
    simd_require(call, !lanes_are_float(call->lanes));
    lower_push(call->lowering, simd_element(call, call->lanes, part_of(call, 0), 0));
}

const struct simd_row X86_ROWS[] = {
    {"MultiplyLow", "vv", simd_lanewise, V_MULTIPLY},
    {"MultiplyHigh", "vv", simd_lanewise, V_MULTIPLY_HIGH},
    {"MultiplyAddAdjacent", "vv", multiply_pairs},
    {"HorizontalAdd", "vv", whole, V_ADD_PAIRS},
    {"Average", "vv", simd_lanewise, V_AVERAGE},
    {"AndNot", "vv", simd_lanewise, V_AND_NOT | SWAPPED},
    {"BlendVariable", "vvv", blend},
    {"MoveMask", "v", simd_sign_bits},
    {"TestZ", "vv", test_zero},
    {"ShiftLeftLogical128BitLane", "vs", shift_bytes, V_SHIFT_LEFT},
    {"ShiftRightLogical128BitLane", "vs", shift_bytes, V_SHIFT_RIGHT},
    {"AlignRight", "vvs", align_right},
    {"Shuffle", "vv", whole, V_LOOK_UP_WRAPPED},
    {"Shuffle", "vs", shuffle_by_number},
    {"Shuffle", "vvs", shuffle_by_number},
    {"UnpackLow", "vv", whole, V_ZIP_LOW},
    {"UnpackHigh", "vv", whole, V_ZIP_HIGH},
    {"PackSignedSaturate", "vv", simd_narrow, SATURATING},
    {"PackUnsignedSaturate", "vv", simd_narrow, SATURATING},
    {"ConvertToVector128Int16", "v", simd_widen},
    {"ConvertToVector128Int32", "v", simd_widen},
    {"ConvertToVector128Int64", "v", simd_widen},
    {"ConvertToVector128Single", "v", simd_convert},
    {"ConvertToInt32", "v", first_integer},
    {"ConvertToUInt32", "v", first_integer},
    {"ConvertToInt64", "v", first_integer},
    {"ConvertToUInt64", "v", first_integer},
    {"ConvertScalarToVector128*", "s", simd_create},
    {"LoadAlignedVector128", "p", simd_load},
    {"LoadDquVector128", "p", simd_load},
    {"LoadScalarVector128", "p", load_lane},
    {"StoreAligned", "pv", simd_store},
    {"StoreScalar", "pv", store_lane},
    {0},
};

/* ---- Arm */

static void compare_test(struct simd_call *call)
{
    simd_give_part(call, simd_not(call, shares_no_bits(call, call->lanes)));
}

static void transpose(struct simd_call *call)
{
    ir_value a = part_of(call, 0), b = part_of(call, 1);
    a = simd_op(call, call->variant, call->lanes, a, a);
    b = simd_op(call, call->variant, call->lanes, b, b);
    simd_give_part(call, simd_op(call, V_ZIP_LOW, call->lanes, a, b));
}

static void extract_vector(struct simd_call *call)
{
    uint32_t size = lane_size(call->lanes);
    ir_value low = part_of(call, 0), high = part_of(call, 1);
    give_window(call, low, high, size * simd_immediate(call, 2, IR_VECTOR_SIZE / size - 1));
}

/* The table is a vector, or a tuple of up to four. */
static void look_up_table(struct simd_call *call)
{
    struct vector table = simd_operand(call, 0);
    call->is_slow |= table.size > IR_VECTOR_SIZE;
    simd_give_part(call, simd_look_up(call, &table, part_of(call, 1)));
}

static void add_across(struct simd_call *call)
{
    ir_value sum = simd_element(call, call->lanes, simd_add_across(call, part_of(call, 0)), 0);
    call->is_slow = true;
    simd_give_elements(call, &sum, 1);
}

/* The first argument stays as the lower half. */
static void narrow_into_upper(struct simd_call *call)
{
    enum ir_lanes from = simd_lanes_of(call->signature->parameters->items[1]);
    ir_value lower = part_of(call, 0), wide = part_of(call, 1);
    ir_value upper = simd_clamp_and_pack(call, from, call->lanes, wide, wide);
    simd_give_part(call, simd_op(call, V_ZIP_LOW, LANES_I64, lower, upper));
}

static void shift_and_narrow(struct simd_call *call)
{
    uint32_t count = simd_immediate(call, 1, lane_bits(call->result_lanes));
    simd_require(call, count);
    ir_value a =
        simd_shift(call, V_SHIFT_RIGHT, unsigned_lanes(call->lanes), part_of(call, 0), count);
    simd_give_part(call, simd_op(call, V_EVENS, call->result_lanes, a, a));
}

const struct simd_row ARM_ROWS[] = {
    {"FusedAddRoundedHalving", "vv", simd_lanewise, V_AVERAGE},
    {"Negate", "v", simd_negate},
    {"PopCount", "v", simd_lanewise, V_COUNT_ONES},
    {"AddAcross", "v", add_across},
    {"AddPairwise", "vv", whole, V_ADD_PAIRS},
    {"MinPairwise", "vv", whole, V_MIN_PAIRS},
    {"MaxPairwise", "vv", whole, V_MAX_PAIRS},
    {"BitwiseClear", "vv", simd_lanewise, V_AND_NOT},
    {"Not", "v", simd_complement},
    {"BitwiseSelect", "vvv", simd_choose},
    {"CompareTest", "vv", compare_test},
    {"ShiftRightLogicalNarrowingLower", "vs", shift_and_narrow},
    {"ZipLow", "vv", whole, V_ZIP_LOW},
    {"ZipHigh", "vv", whole, V_ZIP_HIGH},
    {"UnzipEven", "vv", whole, V_EVENS},
    {"UnzipOdd", "vv", whole, V_ODDS},
    {"TransposeEven", "vv", transpose, V_EVENS},
    {"TransposeOdd", "vv", transpose, V_ODDS},
    {"ExtractVector128", "vvs", extract_vector},
    {"VectorTableLookup", "vv", look_up_table},
    {"VectorTableLookup", "?v", look_up_table},
    {"ExtractNarrowingLower", "v", simd_narrow},
    {"ExtractNarrowingSaturateLower", "v", simd_narrow, SATURATING},
    {"ExtractNarrowingSaturateUnsignedLower", "v", simd_narrow, SATURATING},
    {"ExtractNarrowingSaturateUpper", "vv", narrow_into_upper},
    {"ZeroExtendWideningLower", "v", simd_widen, LOGICAL},
    {"ZeroExtendWideningUpper", "v", simd_widen, LOGICAL | UPPER},
    {"SignExtendWideningLower", "v", simd_widen},
    {"SignExtendWideningUpper", "v", simd_widen, UPPER},
    {"DuplicateToVector*", "s", simd_broadcast},
    {"LoadVector64", "p", simd_load},
    {"StoreSelectedScalar", "pvs", store_lane},
    {0},
};
