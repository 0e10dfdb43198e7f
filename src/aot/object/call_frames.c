/* DWARF call frame information, in the dialect of .eh_frame. It is exact at every instruction,
 * prologs and epilogs too, so that a profiler's signal can walk the stack from anywhere. */
#include "aot/object/frame.h"
#include "aot/object/section.h"

enum {
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_REMEMBER_STATE = 0x0A,
    CFA_RESTORE_STATE = 0x0B,
    CFA_DEFINE = 0x0C,
    CFA_DEFINE_OFFSET = 0x0E,
    CFA_OPERAND_LIMIT = 0x40,

    POINTER_RELATIVE_8 = 0x10,
    POINTER_RELATIVE_4 = 0x1B,
    MINUS_EIGHT = 0x78, /* as a signed LEB128 */

    DWARF_RBP = 6,
    DWARF_RSP = 7,
    DWARF_RETURN_ADDRESS = 16,
    FIRST_EXTENDED_REGISTER = 8,
};

static const uint8_t DWARF_REGISTERS[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

struct rules {
    struct buffer *out;
    uint32_t at; /* the offset in the function that they have reached */
};

static void advance(struct rules *rules, uint32_t offset)
{
    uint32_t distance = offset - rules->at;
    rules->at = offset;
    if (distance < CFA_OPERAND_LIMIT) {
        buffer_u8(rules->out, CFA_ADVANCE | distance);
    } else if (distance <= UINT16_MAX) {
        buffer_u8(rules->out, CFA_ADVANCE_2);
        buffer_u16(rules->out, distance);
    } else {
        buffer_u8(rules->out, CFA_ADVANCE_4);
        buffer_u32(rules->out, distance);
    }
}

static void define_base(struct buffer *out, unsigned dwarf_register, uint32_t offset)
{
    buffer_u8(out, CFA_DEFINE);
    buffer_u8(out, dwarf_register);
    buffer_varint(out, offset);
}

static void define_offset(struct buffer *out, uint32_t offset)
{
    buffer_u8(out, CFA_DEFINE_OFFSET);
    buffer_varint(out, offset);
}

static void define_saved(struct buffer *out, unsigned dwarf_register, uint32_t below_base)
{
    buffer_u8(out, CFA_OFFSET | dwarf_register);
    buffer_varint(out, below_base / IR_WORD);
}

static void describe_prolog(struct rules *rules, const struct code_part *part)
{
    uint32_t depth = RETURN_ADDRESS_SIZE;
    bool framed = false;
    for (uint32_t i = 0; i < part->step_count; i++) {
        const struct code_step *step = &part->steps[i];
        advance(rules, part->begin + step->end);
        if (step->kind == CODE_SET_FRAME) {
            define_base(rules->out, DWARF_RBP, depth - step->operand);
            framed = true;
            continue;
        }
        depth += step->kind == CODE_PUSH ? IR_WORD : step->operand;
        if (!framed)
            define_offset(rules->out, depth);
        if (step->kind == CODE_PUSH)
            define_saved(rules->out, DWARF_REGISTERS[step->operand], depth);
    }
}

static uint32_t pop_size(unsigned saved)
{
    return saved < FIRST_EXTENDED_REGISTER ? 1 : 2;
}

/* A popped register needs no new rule: signals leave the 128 bytes below the stack alone. */
static void describe_epilog(struct rules *rules, const struct code_part *part,
                            const struct frame_shape *shape, uint32_t return_offset)
{
    uint32_t at = return_offset;
    for (uint32_t i = 0; i < shape->saved_count; i++)
        at -= pop_size(shape->saved[i]);
    bool more_follows = return_offset + 1 < part->end;
    advance(rules, at);
    if (more_follows)
        buffer_u8(rules->out, CFA_REMEMBER_STATE);
    define_base(rules->out, DWARF_RSP, RETURN_ADDRESS_SIZE + shape->saved_count * IR_WORD);
    for (uint32_t left = shape->saved_count; left--;) {
        advance(rules, rules->at + pop_size(shape->saved[left]));
        define_offset(rules->out, RETURN_ADDRESS_SIZE + left * IR_WORD);
    }
    if (more_follows) {
        advance(rules, return_offset + 1);
        buffer_u8(rules->out, CFA_RESTORE_STATE);
    }
}

static void end_entry(struct buffer *out, size_t begin)
{
    buffer_align(out, IR_WORD); /* a zero does nothing */
    record_end(out, begin);
}

/* A batch opens with the entry that its functions share. Linkers merge those. */
static void add_common_entry(struct buffer *out, uint8_t pointer_form)
{
    /* The version; the pointers' form follows; the factors of code and data offsets. */
    const uint8_t fields[] = {1, 'z',         'R', 0, 1, MINUS_EIGHT, DWARF_RETURN_ADDRESS,
                              1, pointer_form};
    size_t begin = record_begin(out);
    buffer_u32(out, 0);
    buffer_append(out, fields, sizeof fields);
    define_base(out, DWARF_RSP, RETURN_ADDRESS_SIZE);
    define_saved(out, DWARF_RETURN_ADDRESS, RETURN_ADDRESS_SIZE);
    end_entry(out, begin);
}

size_t call_frames_add(struct batch *batch, const struct object_symbol *symbol,
                       const struct code_part *part)
{
    const struct object_function *function = symbol->function;
    struct section *section = &batch->sections[SECTION_UNWIND];
    struct buffer *out = &section->bytes;
    bool is_elf = batch->object->format == OBJECT_ELF;
    section->alignment = IR_WORD;
    if (!out->size)
        add_common_entry(out, is_elf ? POINTER_RELATIVE_4 : POINTER_RELATIVE_8);

    size_t entry = out->size, begin = record_begin(out);
    buffer_u32(out, begin); /* back to the common entry */
    if (is_elf) {
        /* The pointer counts from the start of its field, and the relocation from its end. */
        section_refer(section, RELOCATION_RELATIVE, symbol, part->begin + sizeof(uint32_t));
        buffer_u32(out, part->end - part->begin);
    } else {
        section_refer(section, RELOCATION_SELF_RELATIVE, symbol, part->begin);
        buffer_u64(out, part->end - part->begin);
    }
    buffer_u8(out, 0); /* no further fields */

    struct rules rules = {out, part->begin};
    struct frame_shape shape = frame_shape_of(part);
    describe_prolog(&rules, part);
    for (uint32_t i = 0; part->step_count && i < function->return_count; i++)
        if (function->returns[i] >= part->begin && function->returns[i] < part->end)
            describe_epilog(&rules, part, &shape, function->returns[i]);
    end_entry(out, begin);
    return entry;
}
