/* Arm's procedure call standard, as the runtime applies it on Linux.
 *
 * A homogeneous aggregate, which is up to four floats, doubles or hardware vectors of one kind,
 * takes a floating-point register for each. Any other struct of up to 16 bytes takes one or two
 * integer registers, and a larger one goes by reference. */
#include "aot/arm64/arm64.h"
#include "aot/arm64/assembler.h"

static const uint8_t PARTS[] = {[NO_AGGREGATE] = IR_I64,
                                [AGGREGATE_OF_FLOATS] = IR_F32,
                                [AGGREGATE_OF_DOUBLES] = IR_F64,
                                [AGGREGATE_OF_VECTOR64] = IR_F64,
                                [AGGREGATE_OF_VECTOR128] = IR_V128};

static enum aggregate aggregate_of(const struct runtime *runtime, struct layouts *layouts,
                                   const struct type *type);

static enum aggregate kind_of_field(const struct runtime *runtime, struct layouts *layouts,
                                    const struct field *field)
{
    switch (storage_of(field->type)) {
    case ELEMENT_R4:
        return AGGREGATE_OF_FLOATS;
    case ELEMENT_R8:
        return AGGREGATE_OF_DOUBLES;
    case ELEMENT_VALUETYPE:
        return aggregate_of(runtime, layouts, field->type);
    default:
        return NO_AGGREGATE;
    }
}

/* Only one of numbers is a vector to the runtime. */
static bool is_vector(const struct type *type, const char *name)
{
    if (type->kind != TYPE_INSTANCE || !type_is_core(type, "System.Runtime.Intrinsics", name))
        return false;
    enum element element = type->arguments->items[0]->primitive;
    return (element >= ELEMENT_I1 && element <= ELEMENT_R8) || element == ELEMENT_I ||
           element == ELEMENT_U;
}

/* The runtime counts the elements by the size, so padding and overlaps do not matter. */
static enum aggregate aggregate_of(const struct runtime *runtime, struct layouts *layouts,
                                   const struct type *type)
{
    const struct layout *layout = layout_of(layouts, type);
    if (layout->is_simd && is_vector(type, "Vector64`1"))
        return AGGREGATE_OF_VECTOR64;
    if (layout->is_simd && is_vector(type, "Vector128`1"))
        return AGGREGATE_OF_VECTOR128;
    enum aggregate kind = NO_AGGREGATE;
    bool starts_with_field = false;
    for (const struct field *field = NULL; (field = field_next_instance(type, field));) {
        enum aggregate own = kind_of_field(runtime, layouts, field);
        uint32_t offset = layout_offset(layout, field);
        bool must_align = runtime->aligns_aggregated_vectors || own == AGGREGATE_OF_FLOATS ||
                          own == AGGREGATE_OF_DOUBLES;
        if (!own || (kind && own != kind) || (must_align && offset % ir_size_of(PARTS[own])))
            return NO_AGGREGATE;
        kind = own;
        starts_with_field |= !offset;
    }
    uint32_t part_size = ir_size_of(PARTS[kind]);
    bool is_whole = starts_with_field && layout->size % part_size == 0;
    return is_whole && layout->size / part_size <= IR_MOST_PARTS ? kind : NO_AGGREGATE;
}

static void classify(const struct runtime *runtime, struct layouts *layouts,
                     const struct type *type, struct ir_layout *into)
{
    uint32_t size = layout_of(layouts, type)->size;
    enum aggregate kind = aggregate_of(runtime, layouts, type);
    enum ir_type part = PARTS[kind];
    if (!kind && size > PAIR_SIZE)
        into->passing = IR_BY_REFERENCE;
    for (uint32_t i = 0; into->passing == IR_BY_VALUE && i * ir_size_of(part) < size; i++)
        into->parts[i] = part;
}

#define HALF_PRESERVED REG_RANGE(V0 + 8, V0 + 15)
#define PRESERVED (REG_RANGE(X19, X28) | HALF_PRESERVED)

const struct convention ARM64_AAPCS = {
    .classify = classify,
    .aggregate_of = aggregate_of,
    .rule = CLASS_IS_USED_UP,
    .integer_arguments = {X0, X1, X2, X3, X4, X5, X6, X7},
    .integer_argument_count = 8,
    .float_argument_count = 8,
    .integer_results = {X0, X1},
    .result_buffer = X8,
    .allocatable = PRESERVED | REG_RANGE(X0, X10) | REG_RANGE(V0, V0 + 29),
    .preserved = PRESERVED,
    .half_preserved = HALF_PRESERVED,
    .float_scratch = {V0 + 31, V0 + 30},
    .barrier_address = X14,
    .barrier_value = X15,
    /* Position 0 is x8. */
    .first_register_position = 1,
    .first_stack_position = 9,
};
