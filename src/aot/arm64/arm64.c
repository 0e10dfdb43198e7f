/* The description of the processor, and the machine code that an image holds beside its methods. */
#include "aot/arm64/arm64.h"

#include "aot/arm64/emitter.h"

/* `start` is the address of the buffer's first byte. */
static void load_cell(struct buffer *out, uint32_t start, machine_reg reg, uint32_t cell)
{
    size_t at = out->size;
    a64_write_cell_use(out, reg, true);
    a64_link(out->data + at, start + at, cell);
}

static void write_jump(struct buffer *out, uint32_t address, uint32_t cell)
{
    load_cell(out, address - out->size, X16, cell);
    buffer_u32(out, a64_encode(OP_BR, 0, X16, 0));
}

/* The runtime wants the cell in x11, where every call leaves it, its section in x9, and the module
 * in x10. */
static void write_thunk(struct buffer *out, struct import_thunk thunk)
{
    uint32_t start = thunk.address - out->size;
    buffer_u32(out, a64_encode(OP_MOVZ | thunk.section << 5, X9, 0, 0));
    load_cell(out, start, X10, thunk.module_cell);
    write_jump(out, start + out->size, thunk.resolver_cell);
}

const struct processor ARM64 = {
    .emitter = &ARM64_EMITTER,
    .stack_pointer = SP,
    .frame_pointer = FP,
    .scratch = X16,
    .dispatch = X11,
    .vectors = &ARM64_VECTORS,
    .instruction_shift = 2,
    .method_alignment = 8,
    /* Linux runs on this processor with pages of 4, 16 or 64 KiB. */
    .largest_page = 1 << 16,
    .largest_part = (1 << 20) - INSTRUCTION_SIZE,
    .largest_vector_alignment = 16,
    .gc = {.base_register = 2, .safe_point_count = 3, .register_count = 3, FLAGS_TAIL_CALLS},
    .link = a64_link,
    .write_thunk = write_thunk,
    .write_jump = write_jump,
    .write_unwind = arm64_write_unwind,
    .skip_unwind = arm64_skip_unwind,
    .disassemble = arm64_disassemble,
};
