/* Operations on one register. What the processor has no instruction for is made of others, by a
 * recipe that is the same for all processors. */
#include "aot/ir/walk.h"
#include "aot/lower/simd.h"

enum { WORD_BITS = 8 * IR_WORD };

enum ir_type lane_type(enum ir_lanes lanes)
{
    static const uint8_t TYPES[LANE_KINDS] = {IR_I8,  IR_U8,  IR_I16, IR_U16, IR_I32,
                                              IR_I32, IR_I64, IR_I64, IR_F32, IR_F64};
    return TYPES[lanes];
}

static uint64_t all_bits(enum ir_lanes lanes)
{
    return UINT64_MAX >> (WORD_BITS - lane_bits(lanes));
}

static uint64_t sign_bit(enum ir_lanes lanes)
{
    return 1ULL << (lane_bits(lanes) - 1);
}

/* ---- Scalars and constants */

static ir_value with_number(struct simd_call *call, enum ir_op op, ir_value word, uint64_t number)
{
    return ir_binary(call->function, op, IR_I64, word,
                     ir_constant(call->function, IR_I64, (int64_t)number), IR_UNSIGNED);
}

static ir_value word_of_lane(struct simd_call *call, enum ir_lanes lanes, ir_value scalar)
{
    if (lanes_are_float(lanes))
        scalar = ir_unary(call->function, IR_BITCAST, scalar);
    scalar = ir_convert(call->function, lane_type(unsigned_lanes(lanes)), scalar, 0);
    return ir_convert(call->function, IR_I64, scalar, IR_UNSIGNED | IR_TO_UNSIGNED);
}

/* `high` may be 0. */
static ir_value of_words(struct simd_call *call, ir_value low, ir_value high)
{
    ir_value first = simd_op(call, V_FROM_SCALAR, LANES_I64, low, 0);
    if (!high)
        return first;
    return simd_op(call, V_ZIP_LOW, LANES_I64, first,
                   high == low ? first : simd_op(call, V_FROM_SCALAR, LANES_I64, high, 0));
}

ir_value simd_zero(struct simd_call *call)
{
    return ir_constant(call->function, IR_V128, 0);
}

ir_value simd_constant(struct simd_call *call, enum ir_lanes lanes, uint64_t bits)
{
    bits = (bits & all_bits(lanes)) * (UINT64_MAX / all_bits(lanes));
    if (!bits)
        return simd_zero(call);
    ir_value word = ir_constant(call->function, IR_I64, (int64_t)bits);
    return of_words(call, word, word);
}

ir_value simd_bytes(struct simd_call *call, const uint8_t bytes[static IR_VECTOR_SIZE])
{
    int64_t words[2];
    memcpy(words, bytes, sizeof words);
    ir_value low = ir_constant(call->function, IR_I64, words[0]);
    return of_words(call, low, ir_constant(call->function, IR_I64, words[1]));
}

ir_value simd_splat(struct simd_call *call, enum ir_lanes lanes, ir_value scalar)
{
    if (ir_is_constant(call->function, scalar))
        return simd_constant(call, lanes, ir_bits(call->function, scalar));
    ir_value word = lane_size(lanes) == IR_WORD
                        ? scalar
                        : with_number(call, IR_MUL, word_of_lane(call, lanes, scalar),
                                      UINT64_MAX / all_bits(lanes));
    return of_words(call, word, word);
}

ir_value simd_of_elements(struct simd_call *call, enum ir_lanes lanes, const ir_value *elements,
                          uint32_t count)
{
    ir_value words[2] = {0};
    for (uint32_t i = 0, at = 0; i < count; i++, at += lane_bits(lanes)) {
        ir_value *word = &words[at / WORD_BITS];
        ir_value placed =
            with_number(call, IR_SHL, word_of_lane(call, lanes, elements[i]), at % WORD_BITS);
        *word = *word ? ir_binary(call->function, IR_OR, IR_I64, *word, placed, 0) : placed;
    }
    return count ? of_words(call, words[0], words[1]) : simd_zero(call);
}

static ir_value lowest(struct simd_call *call, enum ir_type type, ir_value a)
{
    return ir_vector(call->function, V_TO_SCALAR, LANES_I64, type, a, 0);
}

ir_value simd_element(struct simd_call *call, enum ir_lanes lanes, ir_value a, uint32_t index)
{
    uint32_t at = index * lane_bits(lanes);
    if (at >= WORD_BITS)
        a = simd_op(call, V_ZIP_HIGH, LANES_I64, a, a);
    if (at % WORD_BITS)
        a = simd_shift(call, V_SHIFT_RIGHT, LANES_U64, a, at % WORD_BITS);
    enum ir_type type = lane_type(lanes);
    return ir_is_float(type) ? lowest(call, type, a)
                             : ir_convert(call->function, type, lowest(call, IR_I64, a), 0);
}

/* ---- Masks */

static ir_value bitwise(struct simd_call *call, enum ir_vector_op op, ir_value a, ir_value b)
{
    return simd_op(call, op, LANES_U8, a, b);
}

ir_value simd_not(struct simd_call *call, ir_value a)
{
    return bitwise(call, V_XOR, a, simd_constant(call, LANES_U8, UINT8_MAX));
}

ir_value simd_select(struct simd_call *call, ir_value mask, ir_value ones, ir_value zeros)
{
    ones = bitwise(call, V_AND, ones, mask);
    return bitwise(call, V_OR, ones, bitwise(call, V_AND_NOT, zeros, mask));
}

ir_value simd_is_negative(struct simd_call *call, enum ir_lanes lanes, ir_value a)
{
    return simd_op(call, V_GREATER, signed_lanes(lanes), simd_zero(call), a);
}

ir_value simd_holds(struct simd_call *call, ir_value mask, uint32_t size, bool of_all)
{
    struct ir_function *function = call->function;
    enum ir_condition condition = of_all ? IR_EQ : IR_NE;
    if (size > IR_WORD && simd_has(call, V_SIGN_BITS, LANES_U8)) {
        ir_value bits = simd_op(call, V_SIGN_BITS, LANES_U8, mask, 0);
        return ir_compare(function, condition, bits,
                          ir_constant(function, IR_I32, of_all ? UINT16_MAX : 0));
    }
    if (size > IR_WORD)
        mask = simd_op(call, of_all ? V_MIN_PAIRS : V_MAX_PAIRS, LANES_U8, mask, mask);
    ir_value word = lowest(call, IR_I64, mask);
    return ir_compare(function, condition, word, ir_constant(function, IR_I64, of_all ? -1 : 0));
}

/* ---- Recipes */

struct operation {
    enum ir_vector_op op;
    enum ir_lanes lanes;
    ir_value a, b;
};

static ir_value lacking(struct simd_call *call, struct operation o)
{
    call->has_failed = true;
    return o.a;
}

static ir_value greater_unsigned(struct simd_call *call, struct operation o)
{
    ir_value sign = simd_constant(call, o.lanes, sign_bit(o.lanes));
    ir_value a = bitwise(call, V_XOR, o.a, sign);
    return simd_op(call, V_GREATER, signed_lanes(o.lanes), a, bitwise(call, V_XOR, o.b, sign));
}

static ir_value at_least(struct simd_call *call, struct operation o)
{
    if (simd_has(call, V_MAX, o.lanes))
        return simd_op(call, V_EQUAL, o.lanes, simd_op(call, V_MAX, o.lanes, o.a, o.b), o.a);
    return simd_not(call, simd_op(call, V_GREATER, o.lanes, o.b, o.a));
}

static ir_value extreme(struct simd_call *call, struct operation o)
{
    ir_value mask = simd_op(call, V_GREATER, o.lanes, o.a, o.b);
    return o.op == V_MAX ? simd_select(call, mask, o.a, o.b) : simd_select(call, mask, o.b, o.a);
}

/* (a ^ mask) - mask negates where the mask is all ones, and extends a sign where it is that bit. */
static ir_value flip_and_subtract(struct simd_call *call, enum ir_lanes lanes, ir_value a,
                                  ir_value mask)
{
    return simd_op(call, V_SUBTRACT, lanes, bitwise(call, V_XOR, a, mask), mask);
}

static ir_value absolute(struct simd_call *call, struct operation o)
{
    if (lanes_are_float(o.lanes))
        return bitwise(call, V_AND, o.a, simd_constant(call, o.lanes, ~sign_bit(o.lanes)));
    return lanes_are_unsigned(o.lanes)
               ? o.a
               : flip_and_subtract(call, o.lanes, o.a, simd_is_negative(call, o.lanes, o.a));
}

static ir_value round_integers(struct simd_call *call, struct operation o)
{
    (void)call;
    return o.a;
}

static ir_value shift(struct simd_call *call, struct operation o)
{
    struct ir_function *function = call->function;
    bool is_left = o.op == V_SHIFT_LEFT;
    if (!is_left && !lanes_are_unsigned(o.lanes)) {
        enum ir_lanes plain = unsigned_lanes(o.lanes);
        ir_value sign =
            simd_op(call, o.op, plain, simd_constant(call, plain, sign_bit(plain)), o.b);
        return flip_and_subtract(call, plain, simd_op(call, o.op, plain, o.a, o.b), sign);
    }
    /* Bytes move in pairs, and lose what came from their neighbours. */
    ir_value kept = ir_binary(function, is_left ? IR_SHL : IR_SHR, IR_I32,
                              ir_constant(function, IR_I32, UINT8_MAX), o.b, 0);
    kept = simd_splat(call, LANES_U8, kept);
    return bitwise(call, V_AND, simd_op(call, o.op, LANES_U16, o.a, o.b), kept);
}

static ir_value multiply(struct simd_call *call, struct operation o)
{
    if (lane_size(o.lanes) == 1) {
        ir_value low = simd_constant(call, LANES_U16, UINT8_MAX);
        ir_value high = simd_shift(call, V_SHIFT_RIGHT, LANES_U16, o.a, 8);
        ir_value odds =
            simd_op(call, V_MULTIPLY, LANES_U16, high, bitwise(call, V_AND_NOT, o.b, low));
        ir_value evens = simd_op(call, V_MULTIPLY, LANES_U16, o.a, o.b);
        return bitwise(call, V_OR, bitwise(call, V_AND, evens, low), odds);
    }
    ir_value products[2];
    for (uint32_t i = 0; i < COUNT_OF(products); i++) {
        ir_value factor = simd_element(call, o.lanes, o.a, i);
        products[i] = ir_binary(call->function, IR_MUL, IR_I64, factor,
                                simd_element(call, o.lanes, o.b, i), 0);
    }
    call->is_slow = true;
    return of_words(call, products[0], products[1]);
}

static ir_value saturate(struct simd_call *call, struct operation o)
{
    bool adds = o.op == V_ADD_SATURATED;
    ir_value wrapped = simd_op(call, adds ? V_ADD : V_SUBTRACT, o.lanes, o.a, o.b);
    if (lanes_are_float(o.lanes))
        return wrapped;
    if (lanes_are_unsigned(o.lanes))
        return adds
                   ? bitwise(call, V_OR, wrapped, simd_op(call, V_GREATER, o.lanes, o.a, wrapped))
                   : bitwise(call, V_AND_NOT, wrapped, simd_op(call, V_GREATER, o.lanes, o.b, o.a));
    /* It overflowed if the sign of `a` changed, though `b` led away from zero. */
    ir_value changed = bitwise(call, V_XOR, o.a, wrapped), differs = bitwise(call, V_XOR, o.a, o.b);
    ir_value overflowed =
        simd_is_negative(call, o.lanes, bitwise(call, adds ? V_AND_NOT : V_AND, changed, differs));
    ir_value largest = simd_constant(call, o.lanes, ~sign_bit(o.lanes));
    ir_value limit = bitwise(call, V_XOR, simd_is_negative(call, o.lanes, o.a), largest);
    return simd_select(call, overflowed, limit, wrapped);
}

static ir_value unzip(struct simd_call *call, struct operation o)
{
    if (lanes_are_float(o.lanes))
        return simd_op(call, o.op, signed_lanes(o.lanes), o.a, o.b);
    enum ir_lanes pairs = integer_lanes(2 * lane_size(o.lanes), true);
    ir_value halves[] = {o.a, o.b};
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        halves[i] =
            o.op == V_ODDS
                ? simd_shift(call, V_SHIFT_RIGHT, pairs, halves[i], lane_bits(o.lanes))
                : bitwise(call, V_AND, halves[i], simd_constant(call, pairs, all_bits(o.lanes)));
    return simd_op(call, V_PACK, unsigned_lanes(o.lanes), halves[0], halves[1]);
}

ir_value simd_clamp_and_pack(struct simd_call *call, enum ir_lanes from, enum ir_lanes to,
                             ir_value a, ir_value b)
{
    if (!lanes_are_unsigned(from) && simd_has(call, V_PACK, to))
        return simd_op(call, V_PACK, to, a, b);
    uint64_t least = lanes_are_unsigned(to) ? 0 : -sign_bit(to), most = least + all_bits(to);
    ir_value halves[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        halves[i] = simd_op(call, V_MIN, from, halves[i], simd_constant(call, from, most));
        if (!lanes_are_unsigned(from))
            halves[i] = simd_op(call, V_MAX, from, halves[i], simd_constant(call, from, least));
    }
    return simd_op(call, V_EVENS, to, halves[0], halves[1]);
}

/* An index from 16 on reaches 128. */
static ir_value look_up(struct simd_call *call, struct operation o)
{
    ir_value bias = simd_constant(call, LANES_U8, 128 - IR_VECTOR_SIZE);
    return simd_op(call, V_LOOK_UP_WRAPPED, LANES_U8, o.a,
                   simd_op(call, V_ADD_SATURATED, LANES_U8, o.b, bias));
}

/* Without an instruction, each lane gets the worth of its bit, and eight at most are added up. */
static ir_value sign_bits(struct simd_call *call, struct operation o)
{
    if (simd_has(call, V_SIGN_BITS, LANES_I8))
        return simd_op(call, V_SIGN_BITS, LANES_I8,
                       simd_op(call, V_PACK, LANES_I8, o.a, simd_zero(call)), 0);
    uint32_t size = lane_size(o.lanes), count = IR_VECTOR_SIZE / size;
    uint8_t worths[IR_VECTOR_SIZE] = {0};
    for (size_t i = 0; i < count; i++)
        worths[i * size] = 1 << i % 8;
    ir_value signs = simd_is_negative(call, o.lanes, o.a);
    ir_value sums = bitwise(call, V_AND, signs, simd_bytes(call, worths));
    for (count = MIN_OF(count, 8); count > 1; count /= 2)
        sums = simd_op(call, V_ADD_PAIRS, unsigned_lanes(o.lanes), sums, simd_zero(call));
    return ir_convert(call->function, IR_I32, lowest(call, IR_I64, sums), 0);
}

static ir_value (*const RECIPES[VECTOR_OP_COUNT])(struct simd_call *, struct operation) = {
    [V_SIGN_BITS] = sign_bits,
    [V_MULTIPLY] = multiply,
    [V_ADD_SATURATED] = saturate,
    [V_SUBTRACT_SATURATED] = saturate,
    [V_MIN] = extreme,
    [V_MAX] = extreme,
    [V_ABS] = absolute,
    [V_FLOOR... V_ROUND] = round_integers,
    [V_GREATER] = greater_unsigned,
    [V_AT_LEAST] = at_least,
    [V_SHIFT_LEFT] = shift,
    [V_SHIFT_RIGHT] = shift,
    [V_EVENS] = unzip,
    [V_ODDS] = unzip,
    [V_LOOK_UP] = look_up,
};

ir_value simd_op(struct simd_call *call, enum ir_vector_op op, enum ir_lanes lanes, ir_value a,
                 ir_value b)
{
    if (simd_has(call, op, lanes))
        return ir_vector(call->function, op, lanes, op == V_SIGN_BITS ? IR_I32 : IR_V128, a, b);
    return (RECIPES[op] ? RECIPES[op] : lacking)(call, (struct operation){op, lanes, a, b});
}

ir_value simd_shift(struct simd_call *call, enum ir_vector_op op, enum ir_lanes lanes, ir_value a,
                    uint32_t count)
{
    return simd_op(call, op, lanes, a, ir_constant(call->function, IR_I32, count));
}
