/* The description of the processor, and the machine code that an image holds beside its methods. */
#include "aot/x64/x64.h"

#include "aot/x64/emitter.h"
#include "aot/x64/formats.h"

#include <Zydis/Zydis.h>

/* A relocation is four bytes: the distance from their end. */
static void link_cell(uint8_t *bytes, uint32_t address, uint32_t cell)
{
    uint32_t distance = cell - (address + sizeof distance);
    memcpy(bytes, &distance, sizeof distance);
}

static const char JUMP_THROUGH[] = "\xFF\x25", PUSH_FROM[] = "\xFF\x35", PUSH_BYTE[] = "\x6A";
static const char CLEAR_RAX[] = "\x33\xC0", RAX_FROM_R11[] = "\x49\x8B\xC3";

/* `start` is the address of the buffer's first byte. */
static void put_through_cell(struct buffer *out, uint32_t start, const char *opcode, uint32_t cell)
{
    buffer_text(out, opcode);
    uint32_t address = start + out->size;
    link_cell(buffer_extend(out, sizeof(uint32_t)), address, cell);
}

static void write_jump(struct buffer *out, uint32_t address, uint32_t cell)
{
    put_through_cell(out, address - out->size, JUMP_THROUGH, cell);
}

/* rax names the cell; if it is 0, the runtime finds the cell from the call instruction. */
static void write_thunk(struct buffer *out, struct import_thunk thunk)
{
    uint32_t start = thunk.address - out->size;
    buffer_text(out, thunk.is_told_its_cell ? RAX_FROM_R11 : CLEAR_RAX);
    buffer_text(out, PUSH_BYTE);
    buffer_u8(out, thunk.section);
    put_through_cell(out, start, PUSH_FROM, thunk.module_cell);
    put_through_cell(out, start, JUMP_THROUGH, thunk.resolver_cell);
}

static uint32_t disassemble(struct bytes code, uint32_t offset, struct buffer *out)
{
    ZydisDisassembledInstruction decoded;
    if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, offset, code.data + offset,
                                            code.size - offset, &decoded)))
        return 0;
    buffer_text(out, decoded.text);
    return decoded.info.length;
}

const struct processor X64 = {
    .emitter = &X64_EMITTER,
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .scratch = RAX,
    .dispatch = R11,
    .count_ones_extension = 15,
    .overflows_to_least = true,
    .vectors = &X64_VECTORS,
    .method_alignment = 16,
    .padding = OP_INT3,
    .lists_function_ends = true,
    .largest_page = 1 << 12,
    .largest_part = UINT32_MAX,
    .largest_vector_alignment = 64,
    .gc = {.base_register = 3, .safe_point_count = 2, .register_count = 2, FLAGS_FUNCLETS},
    .link = link_cell,
    .write_thunk = write_thunk,
    .write_jump = write_jump,
    .write_unwind = x64_write_unwind,
    .skip_unwind = x64_skip_unwind,
    .disassemble = disassemble,
    .stubs = &X64_STUBS,
};
