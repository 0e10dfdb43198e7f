/* The ready-made code of object files, under the System V convention. */
#include "aot/x64/assembler.h"
#include "aot/x64/formats.h"

#define EMIT(out, ...)                                                                             \
    buffer_append(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* The instructions that name a cell end with an opcode, a byte of operands, and the distance. */
static bool link_directly(uint8_t *relocation)
{
    enum { OP_CALL = 0xE8, IDLE_PREFIX = 0x67 /* what linkers pad such a call with */ };
    uint8_t *opcode = relocation - 2;
    bool calls = *opcode == OP_INDIRECT;
    if (calls) {
        opcode[0] = IDLE_PREFIX;
        opcode[1] = OP_CALL;
    } else if (*opcode == OP_LOAD) {
        *opcode = (uint8_t)OP_LEA;
    }
    return calls;
}

static void jump(struct buffer *out)
{
    EMIT(out, 0xE9); /* jmp */
}

static void prepend_address(struct buffer *out)
{
    EMIT(out, 0x48, 0x89, 0xFE); /* mov rsi, rdi */
    EMIT(out, 0x48, 0x8D, 0x3D); /* lea rdi, */
}

static void pass_number(struct buffer *out, uint32_t number)
{
    EMIT(out, 0xBF); /* mov edi, */
    buffer_u32(out, number);
}

static void advance_this(struct buffer *out, uint8_t bytes)
{
    EMIT(out, 0x48, 0x83, 0xC7, bytes); /* add rdi, */
}

static void jump_through_slot(struct buffer *out, uint32_t offset)
{
    EMIT(out, 0x48, 0x8B, 0x07); /* mov rax, [rdi] */
    EMIT(out, 0xFF, 0xA0);       /* jmp [rax + */
    buffer_u32(out, offset);
}

enum {
    FIRST_SAVED_VECTOR = 6,
    SAVED_VECTOR_COUNT = 10,
    BRIDGE_FRAME = SAVED_VECTOR_COUNT * IR_VECTOR_SIZE + IR_WORD,
    /* Past the two pushes, the return address and the shadow space. */
    FIFTH_ARGUMENT = BRIDGE_FRAME + (3 + 4) * IR_WORD,
    STORE_ALIGNED = 0x29,
    LOAD_ALIGNED = 0x28,
};

/* movaps between xmm6 to xmm15 and [rsp + ...] */
static void move_vectors(struct buffer *out, uint8_t opcode)
{
    for (unsigned i = 0, number = FIRST_SAVED_VECTOR; i < SAVED_VECTOR_COUNT; i++, number++) {
        if (number >= 8)
            EMIT(out, 0x44);
        EMIT(out, 0x0F, opcode, 0x84 | (number & 7) << 3, 0x24, i * IR_VECTOR_SIZE, 0, 0, 0);
    }
}

/* Keeps the registers that only Windows expects to be preserved, and calls rax. */
static void windows_bridge(struct buffer *out, struct code_part *part)
{
    EMIT(out, 0x56); /* push rsi */
    part->steps[part->step_count++] = (struct code_step){CODE_PUSH, out->size, RSI};
    EMIT(out, 0x57); /* push rdi */
    part->steps[part->step_count++] = (struct code_step){CODE_PUSH, out->size, RDI};
    EMIT(out, 0x48, 0x81, 0xEC, BRIDGE_FRAME, 0, 0, 0); /* sub rsp */
    part->steps[part->step_count++] = (struct code_step){CODE_RESERVE, out->size, BRIDGE_FRAME};
    move_vectors(out, STORE_ALIGNED);
    for (unsigned i = SAVED_VECTOR_COUNT; i--;)
        part->steps[part->step_count++] = (struct code_step){
            CODE_SAVE, out->size, i * IR_VECTOR_SIZE, XMM0 + FIRST_SAVED_VECTOR + i, 1};

    EMIT(out, 0x48, 0x8D, 0xBC, 0x24, FIFTH_ARGUMENT, 0, 0, 0); /* lea rdi, [rsp + ...] */
    EMIT(out, 0xFF, 0xD0);                                      /* call rax */
    move_vectors(out, LOAD_ALIGNED);
    EMIT(out, 0x48, 0x81, 0xC4, BRIDGE_FRAME, 0, 0, 0); /* add rsp */
    EMIT(out, 0x5F, 0x5E, 0xC3);                        /* pop rdi; pop rsi; ret */
    part->end = out->size;
}

static void aim_bridge(struct buffer *out)
{
    EMIT(out, 0x48, 0x8D, 0x05); /* lea rax, */
}

const struct stub_writer X64_STUBS = {
    .link_directly = link_directly,
    .jump = jump,
    .prepend_address = prepend_address,
    .pass_number = pass_number,
    .advance_this = advance_this,
    .jump_through_slot = jump_through_slot,
    .windows_bridge = windows_bridge,
    .aim_bridge = aim_bridge,
};
