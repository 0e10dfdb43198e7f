/* The System V convention.
 *
 * A struct of up to 16 bytes travels in one register for each 8 of them: a floating-point register
 * if that part holds nothing else. The runtime departs from the C convention over padding: what
 * follows the last field counts as more of that field, and a part that is all padding is integer.
 */
#include "aot/x64/assembler.h"
#include "aot/x64/x64.h"

enum { MOST_STRUCT_REGISTERS = 2, MOST_BYTES = MOST_STRUCT_REGISTERS * WORD_SIZE };

/* Merging two keeps the greater. */
enum byte_class { PADDING, FLOATING, INTEGER };

struct classification {
    struct layouts *layouts;
    uint8_t parts[MOST_STRUCT_REGISTERS];
    uint8_t starts[MOST_BYTES], sizes[MOST_BYTES]; /* of the scalars that begin at each offset */
    uint32_t last;                                 /* the offset of the last field */
    bool in_memory;
};

static void add_scalar(struct classification *found, enum element storage, uint32_t offset)
{
    uint32_t size = storage_size(storage);
    if (offset % size || offset + size > MOST_BYTES) {
        found->in_memory = true;
        return;
    }
    uint8_t class = storage == ELEMENT_R4 || storage == ELEMENT_R8 ? FLOATING : INTEGER;
    found->parts[offset / WORD_SIZE] = MAX_OF(found->parts[offset / WORD_SIZE], class);
    found->starts[offset] = MAX_OF(found->starts[offset], class);
    found->sizes[offset] = MAX_OF(found->sizes[offset], size);
    found->last = MAX_OF(found->last, offset);
}

static void add_struct(struct classification *found, const struct type *type,
                       const struct layout *layout, uint32_t start)
{
    const struct field *first = field_next_instance(type, NULL);
    bool has_one_field = first && !field_next_instance(type, first);
    if (!first)
        found->last = MIN_OF(start, MOST_BYTES - 1);
    for (const struct field *field = first; field; field = field_next_instance(type, field)) {
        enum element storage = storage_of(field->type);
        const struct layout *inner =
            storage == ELEMENT_VALUETYPE ? layout_of(found->layouts, field->type) : NULL;
        uint32_t size = inner ? inner->size : storage_size(storage);
        uint32_t offset = layout_offset(layout, field);
        /* A lone field that divides its struct evenly is taken for a fixed buffer. */
        bool is_buffer = has_one_field && offset == 0 && layout->size % size == 0 &&
                         (type_flags(type) & TYPE_ATTR_LAYOUT_MASK);
        uint32_t repeats = is_buffer || layout->repeats > 1 ? layout->size / size : 1;
        for (uint32_t i = 0; i < repeats; i++) {
            if (inner)
                add_struct(found, field->type, inner, start + offset + i * size);
            else
                add_scalar(found, storage, start + offset + i * size);
        }
    }
}

static void classify(const struct runtime *runtime, struct layouts *layouts,
                     const struct type *type, struct ir_layout *into)
{
    (void)runtime;
    const struct layout *layout = layout_of(layouts, type);
    if (layout->size > MOST_BYTES || layout->is_simd)
        return;
    struct classification found = {.layouts = layouts};
    add_struct(&found, type, layout, 0);
    if (found.in_memory)
        return;
    for (uint32_t at = found.last + found.sizes[found.last]; at < layout->size; at++)
        found.parts[at / WORD_SIZE] = MAX_OF(found.parts[at / WORD_SIZE], found.starts[found.last]);
    for (uint32_t word = 0; word * WORD_SIZE < layout->size; word++)
        into->parts[word] = found.parts[word] == FLOATING ? IR_F64 : IR_I64;
}

#define PRESERVED (REG_BIT(RBX) | REG_RANGE(R12, R15))

const struct convention X64_SYSTEM_V = {
    .classify = classify,
    .rule = LATER_ONES_MAY_FIT,
    .integer_arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .integer_argument_count = 6,
    .float_argument_count = 8,
    .integer_results = {RAX, RDX},
    .result_buffer = NO_REG,
    .returns_buffer = true,
    .allocatable =
        PRESERVED | REG_RANGE(RCX, RDX) | REG_RANGE(RSI, R10) | REG_RANGE(XMM0, XMM0 + 13),
    .preserved = PRESERVED,
    .float_scratch = {XMM0 + 15, XMM0 + 14},
    .barrier_address = RDI,
    .barrier_value = RSI,
    /* Past the registers that the runtime saves, and the return address. */
    .first_stack_position = 13,
};
