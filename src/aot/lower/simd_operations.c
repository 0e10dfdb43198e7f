/* Whole vectors as arguments and results, and the expanders that both the portable methods and the
 * hardware intrinsics use. */
#include "aot/lower/simd.h"

static const struct type *parameter_type(const struct simd_call *call, uint32_t index)
{
    return call->signature->parameters->items[index];
}

static uint32_t argument_count(const struct simd_call *call)
{
    return call->signature->parameters->count;
}

static struct vector repeated(ir_value part, uint32_t size)
{
    struct vector all = {size};
    for (uint32_t i = 0; i < part_count(size); i++)
        all.parts[i] = part;
    return all;
}

/* ---- Memory */

struct vector simd_read(struct simd_call *call, struct ir_address at, uint32_t size)
{
    struct vector read = {size};
    call->is_slow |= size > IR_VECTOR_SIZE && call->unit->widest > IR_VECTOR_SIZE;
    if (size < IR_VECTOR_SIZE)
        read.parts[0] =
            simd_op(call, V_FROM_SCALAR, LANES_F64, ir_load(call->function, IR_F64, at, 0), 0);
    for (uint32_t i = 0; i < size / IR_VECTOR_SIZE; i++, at.offset += IR_VECTOR_SIZE)
        read.parts[i] = ir_load(call->function, IR_V128, at, 0);
    return read;
}

void simd_write(struct simd_call *call, struct ir_address at, struct vector vector)
{
    if (vector.size < IR_VECTOR_SIZE)
        ir_store(call->function, IR_F64, at, simd_element(call, LANES_F64, vector.parts[0], 0), 0);
    for (uint32_t i = 0; i < vector.size / IR_VECTOR_SIZE; i++, at.offset += IR_VECTOR_SIZE)
        ir_store(call->function, IR_V128, at, vector.parts[i], 0);
}

struct ir_address simd_address(struct simd_call *call, uint32_t index, bool may_have_offset)
{
    lower_push_value(call->lowering, call->arguments[index]);
    struct ir_address at = ir_at(lower_pop_pointer(call->lowering), 0);
    if (may_have_offset && index + 1 < argument_count(call)) {
        at.index = simd_scalar(call, index + 1, IR_I64);
        at.scale = lane_size(call->lanes);
    }
    return at;
}

/* ---- Arguments */

ir_value simd_scalar(struct simd_call *call, uint32_t index, enum ir_type type)
{
    return lower_coerce(call->lowering, call->arguments[index], type);
}

uint32_t simd_immediate(struct simd_call *call, uint32_t index, uint32_t most)
{
    int64_t bits;
    bool is_known = lower_is_constant(call->lowering, simd_scalar(call, index, IR_I32), &bits);
    return simd_require(call, is_known && bits >= 0 && bits <= most) ? bits : 0;
}

struct vector simd_operand(struct simd_call *call, uint32_t index)
{
    struct ir_parameter shape = lower_shape(call->lowering, parameter_type(call, index));
    if (!shape.layout)
        return repeated(
            simd_splat(call, call->lanes, simd_scalar(call, index, lane_type(call->lanes))),
            call->size);
    ir_value address = lower_argument(call->lowering, call->arguments[index], shape);
    return simd_read(call, ir_at(address, 0), MIN_OF(shape.layout->size, MOST_LANES));
}

struct vector simd_joined(struct simd_call *call)
{
    struct vector all = simd_operand(call, 0);
    if (argument_count(call) == 1)
        return all;
    struct vector more = simd_operand(call, 1);
    if (all.size < IR_VECTOR_SIZE)
        all.parts[0] = simd_op(call, V_ZIP_LOW, LANES_I64, all.parts[0], more.parts[0]);
    for (uint32_t i = 0; i < more.size / IR_VECTOR_SIZE; i++)
        all.parts[all.size / IR_VECTOR_SIZE + i] = more.parts[i];
    all.size += more.size;
    return all;
}

ir_value simd_lane(struct simd_call *call, const struct vector *vector, uint32_t index)
{
    uint32_t in_part = IR_VECTOR_SIZE / lane_size(call->lanes);
    return simd_element(call, call->lanes, vector->parts[index / in_part], index % in_part);
}

/* ---- Results */

void simd_give(struct simd_call *call, struct vector result)
{
    if (!simd_require(call, call->result_size &&
                                part_count(call->result_size) <= part_count(result.size)) ||
        call->has_failed)
        return;
    struct ir_parameter shape = lower_shape(call->lowering, call->signature->result);
    /* A slot of its own, so that its parts are assigned once. */
    ir_value address = new_slot_address(call->lowering, shape.layout, 0);
    result.size = call->result_size;
    simd_write(call, ir_at(address, 0), result);
    lower_push_value(call->lowering, (struct value){address, IR_STRUCT, .layout = shape.layout});
}

void simd_give_part(struct simd_call *call, ir_value part)
{
    simd_give(call, repeated(part, call->result_size));
}

void simd_give_elements(struct simd_call *call, const ir_value *elements, uint32_t count)
{
    struct vector made = {call->result_size};
    uint32_t in_part = IR_VECTOR_SIZE / lane_size(call->result_lanes);
    for (uint32_t i = 0, done = 0; i < part_count(made.size); i++) {
        uint32_t taken = MIN_OF(count - done, in_part);
        made.parts[i] = simd_of_elements(call, call->result_lanes, elements + done, taken);
        done += taken;
    }
    simd_give(call, made);
}

void simd_give_shifted(struct simd_call *call, ir_value count)
{
    enum ir_lanes lanes = integer_lanes(
        lane_size(call->lanes), (call->variant & LOGICAL) || lanes_are_unsigned(call->lanes));
    struct vector a = simd_operand(call, 0);
    for (uint32_t i = 0; i < part_count(a.size); i++)
        a.parts[i] = simd_op(call, call->variant & OP_MASK, lanes, a.parts[i], count);
    simd_give(call, a);
}

/* ---- Lane by lane */

static struct vector combined(struct simd_call *call)
{
    int variant = call->variant;
    struct vector a = simd_operand(call, 0), b = {a.size};
    if (argument_count(call) > 1) {
        int lanes = simd_lanes_of(parameter_type(call, 1));
        b = simd_operand(call, 1);
        simd_require(call, b.size == a.size && (lanes < 0 || lanes == (int)call->lanes));
    }
    for (uint32_t i = 0; !call->has_failed && i < part_count(a.size); i++) {
        ir_value first = a.parts[i], second = b.parts[i];
        a.parts[i] =
            simd_op(call, variant & OP_MASK, call->lanes, variant & SWAPPED ? second : first,
                    variant & SWAPPED ? first : second);
    }
    return a;
}

void simd_lanewise(struct simd_call *call)
{
    simd_require(call, lane_size(call->result_lanes) == lane_size(call->lanes));
    simd_give(call, combined(call));
}

void simd_test(struct simd_call *call)
{
    bool of_all = call->variant & OF_ALL;
    struct vector masks = combined(call);
    ir_value mask = masks.parts[0];
    for (uint32_t i = 1; i < part_count(masks.size); i++)
        mask = simd_op(call, of_all ? V_AND : V_OR, call->lanes, mask, masks.parts[i]);
    ir_value holds = simd_holds(call, mask, masks.size, of_all);
    if (call->variant & NEGATED)
        holds = ir_compare(call->function, IR_EQ, holds, lower_integer(call->lowering, IR_I32, 0));
    lower_push(call->lowering, holds);
}

void simd_negate(struct simd_call *call)
{
    enum ir_lanes lanes = call->lanes;
    struct vector a = simd_operand(call, 0);
    for (uint32_t i = 0; i < part_count(a.size); i++)
        a.parts[i] = lanes_are_float(lanes)
                         ? simd_op(call, V_XOR, lanes, a.parts[i],
                                   simd_constant(call, lanes, 1ULL << (lane_bits(lanes) - 1)))
                         : simd_op(call, V_SUBTRACT, lanes, simd_zero(call), a.parts[i]);
    simd_give(call, a);
}

void simd_complement(struct simd_call *call)
{
    struct vector a = simd_operand(call, 0);
    for (uint32_t i = 0; i < part_count(a.size); i++)
        a.parts[i] = simd_not(call, a.parts[i]);
    simd_give(call, a);
}

void simd_choose(struct simd_call *call)
{
    struct vector mask = simd_operand(call, 0), a = simd_operand(call, 1);
    struct vector b = simd_operand(call, 2);
    for (uint32_t i = 0; i < part_count(a.size); i++)
        a.parts[i] = simd_select(call, mask.parts[i], a.parts[i], b.parts[i]);
    simd_give(call, a);
}

/* ---- Making, loading and storing */

void simd_broadcast(struct simd_call *call)
{
    simd_give(call, simd_operand(call, 0));
}

void simd_create(struct simd_call *call)
{
    ir_value elements[MOST_LANES];
    uint32_t count = MIN_OF(argument_count(call), MOST_LANES);
    for (uint32_t i = 0; i < count; i++)
        elements[i] = simd_scalar(call, i, lane_type(call->lanes));
    simd_give_elements(call, elements, count);
}

void simd_load(struct simd_call *call)
{
    simd_give(call, simd_read(call, simd_address(call, 0, true), call->size));
}

void simd_store(struct simd_call *call)
{
    struct vector stored = simd_operand(call, !call->variant);
    struct ir_address at = simd_address(call, call->variant, call->variant);
    lower_settle_stack(call->lowering);
    simd_write(call, at, stored);
}

/* ---- Across lanes */

void simd_sign_bits(struct simd_call *call)
{
    struct ir_function *function = call->function;
    enum ir_type type = lower_shape(call->lowering, call->signature->result).type;
    struct vector a = simd_operand(call, 0);
    ir_value all = 0;
    for (uint32_t i = 0; i < part_count(a.size); i++) {
        ir_value bits = simd_op(call, V_SIGN_BITS, call->lanes, a.parts[i], 0);
        ir_value place = ir_constant(function, IR_I32, i * IR_VECTOR_SIZE / lane_size(call->lanes));
        bits = ir_binary(function, IR_SHL, type, ir_convert(function, type, bits, 0), place, 0);
        all = all ? ir_binary(function, IR_OR, type, all, bits, 0) : bits;
    }
    lower_push(call->lowering, all);
}

ir_value simd_look_up(struct simd_call *call, const struct vector *table, ir_value indices)
{
    ir_value found = simd_op(call, V_LOOK_UP, LANES_U8, table->parts[0], indices);
    for (uint32_t i = 1; i < part_count(table->size); i++) {
        indices = simd_op(call, V_SUBTRACT, LANES_U8, indices,
                          simd_constant(call, LANES_U8, IR_VECTOR_SIZE));
        found = simd_op(call, V_OR, LANES_U8, found,
                        simd_op(call, V_LOOK_UP, LANES_U8, table->parts[i], indices));
    }
    return found;
}

/* In the first lane. Floats are added as the JIT does it: neighbours first. */
ir_value simd_add_across(struct simd_call *call, ir_value part)
{
    for (uint32_t bits = lane_bits(call->lanes); bits < 8 * IR_WORD; bits *= 2)
        part = simd_op(call, V_ADD, call->lanes, part,
                       simd_shift(call, V_SHIFT_RIGHT, LANES_U64, part, bits));
    if (call->size < IR_VECTOR_SIZE)
        return part;
    return simd_op(call, V_ADD, call->lanes, part,
                   simd_op(call, V_ZIP_HIGH, LANES_I64, part, part));
}

/* ---- From one kind of lanes to another */

static void convert_one_by_one(struct simd_call *call, struct vector from, uint32_t first)
{
    ir_value elements[MOST_LANES];
    uint32_t count = call->result_size / lane_size(call->result_lanes);
    unsigned flags = (lanes_are_unsigned(call->lanes) ? IR_UNSIGNED : 0) |
                     (lanes_are_unsigned(call->result_lanes) ? IR_TO_UNSIGNED : 0);
    for (uint32_t i = 0; i < count; i++)
        elements[i] = ir_convert(call->function, lane_type(call->result_lanes),
                                 simd_lane(call, &from, first + i), flags);
    call->is_slow = true;
    simd_give_elements(call, elements, count);
}

void simd_convert(struct simd_call *call)
{
    bool to_float = lanes_are_float(call->result_lanes);
    enum ir_vector_op op = to_float ? V_TO_FLOAT : V_TO_INTEGER;
    enum ir_lanes integers = to_float ? call->lanes : call->result_lanes;
    if (!simd_require(call, to_float != lanes_are_float(call->lanes) &&
                                lane_size(call->lanes) == lane_size(call->result_lanes)))
        return;
    struct vector a = simd_operand(call, 0);
    if (!simd_has(call, op, integers)) {
        convert_one_by_one(call, a, 0);
        return;
    }
    for (uint32_t i = 0; i < part_count(a.size); i++)
        a.parts[i] = simd_op(call, op, integers, a.parts[i], 0);
    simd_give(call, a);
}

void simd_narrow(struct simd_call *call)
{
    struct vector from = simd_joined(call), made = {from.size / 2};
    if (lanes_are_float(call->lanes)) {
        if (simd_require(call, !(call->variant & SATURATING)))
            convert_one_by_one(call, from, 0);
        return;
    }
    for (size_t i = 0; i < part_count(made.size); i++) {
        ir_value a = from.parts[2 * i], b = made.size < IR_VECTOR_SIZE ? a : from.parts[2 * i + 1];
        made.parts[i] = call->variant & SATURATING
                            ? simd_clamp_and_pack(call, call->lanes, call->result_lanes, a, b)
                            : simd_op(call, V_EVENS, call->result_lanes, a, b);
    }
    simd_give(call, made);
}

void simd_widen(struct simd_call *call)
{
    enum ir_lanes lanes = call->lanes;
    bool is_upper = call->variant & UPPER;
    struct vector from = simd_operand(call, 0), made = {call->result_size};
    if (!simd_require(call, lane_size(call->result_lanes) == 2 * lane_size(lanes) &&
                                lanes_are_float(lanes) == lanes_are_float(call->result_lanes)))
        return;
    if (lanes_are_float(lanes)) {
        convert_one_by_one(call, from, is_upper ? from.size / 2 / lane_size(lanes) : 0);
        return;
    }
    for (uint32_t i = 0; i < part_count(made.size); i++) {
        uint32_t half = i + (is_upper ? made.size / IR_VECTOR_SIZE : 0);
        ir_value part = from.parts[half / 2];
        ir_value above = lanes_are_unsigned(lanes) || (call->variant & LOGICAL)
                             ? simd_zero(call)
                             : simd_is_negative(call, lanes, part);
        made.parts[i] = simd_op(call, half % 2 ? V_ZIP_HIGH : V_ZIP_LOW, lanes, part, above);
    }
    if (is_upper && made.size < IR_VECTOR_SIZE)
        made.parts[0] = simd_op(call, V_ZIP_HIGH, LANES_I64, made.parts[0], made.parts[0]);
    simd_give(call, made);
}
