/* The frame, from the top:
 *
 *     arguments on the stack, the return address, the caller's rbp   <- rbp
 *     preserved registers
 *     what starts as zeros, which includes every word that holds a pointer
 *     other values and slots
 *     preserved float registers, or else localloc's blocks
 *     outgoing arguments                                             <- rsp
 *
 * A funclet is entered with the body's rbp and has only outgoing arguments of its own. It may use
 * any preserved register that the body has saved. A leaf that needs none of this has no frame. */
#include "aot/x64/emitter.h"

enum { INCOMING_ARGUMENTS = 2 * IR_WORD };

int32_t x64_begin_frame(struct generator *g)
{
    struct frame *frame = &g->frame;
    /* Unwind data gives the frame register's place in multiples of 16. */
    if (g->code.moves_stack)
        frame->saved_regs |= REG_BIT(RBX);
    if (g->code.moves_stack && __builtin_parityll(frame->saved_regs))
        frame->saved_regs |= REG_BIT(RAX);
    frame->saved_size = __builtin_popcountll(frame->saved_regs & INTEGER_REGS) * IR_WORD;
    return -(int32_t)frame->saved_size;
}

void x64_end_frame(struct generator *g, int32_t end)
{
    struct frame *frame = &g->frame;
    frame->incoming = INCOMING_ARGUMENTS;
    frame->size = align_up(-end, STACK_ALIGNMENT) + g->code.outgoing_size - frame->saved_size +
                  __builtin_popcountll(frame->saved_regs & ~INTEGER_REGS) * IR_VECTOR_SIZE;
    g->code.has_frame_register =
        frame->size || end || frame->calls || frame->has_stack_parameters || g->flow.has_funclets;
}

static void push(struct generator *g, machine_reg reg)
{
    asm_plain(&g->as, OP_PUSH, reg);
    gen_add_step(g, (struct code_step){CODE_PUSH, .operand = reg});
}

/* Touches each page in turn, so that a large frame cannot step over the stack's guard. */
static void probe(struct generator *g, uint32_t size)
{
    struct assembler *as = &g->as;
    uint32_t again = asm_label(as);
    asm_load_number(as, RAX, 0);
    asm_place(as, again);
    asm_alu_number(as, ALU_SUB, WIDE, in_register(RAX), GUARD_PAGE);
    asm_touch(as, (struct operand){IN_MEMORY, RSP, RAX, 1});
    asm_alu_number(as, ALU_CMP, WIDE, in_register(RAX), GUARD_PAGE - (int32_t)size);
    asm_jump(as, CC_GE, again);
}

static void reserve(struct generator *g, uint32_t size)
{
    if (!size)
        return;
    if (size >= GUARD_PAGE)
        probe(g, size);
    asm_alu_number(&g->as, ALU_SUB, WIDE, in_register(RSP), size);
    gen_add_step(g, (struct code_step){CODE_RESERVE, .operand = size});
}

/* With OP_STORE_VECTOR in the prolog, and OP_LOAD_VECTOR before an epilog. */
static void move_saved_vectors(struct generator *g, enum opcode opcode)
{
    uint32_t offset = g->code.outgoing_size;
    for (register_set left = g->frame.saved_regs & ~INTEGER_REGS; left; left &= left - 1) {
        machine_reg reg = __builtin_ctzll(left);
        asm_op(&g->as, opcode, reg, in_memory(RSP, (int32_t)offset));
        if (opcode == OP_STORE_VECTOR)
            gen_add_step(g, (struct code_step){CODE_SAVE, 0, offset, reg, 1});
        offset += IR_VECTOR_SIZE;
    }
}

static void build_frame(struct generator *g)
{
    const struct frame *frame = &g->frame;
    push(g, RBP);
    if (!g->code.moves_stack)
        x64_load(g, IR_I64, RBP, in_register(RSP));
    for (unsigned reg = RAX; reg <= R15; reg++)
        if (frame->saved_regs & REG_BIT(reg))
            push(g, reg);
    if (g->code.moves_stack) {
        asm_op(&g->as, OP_LEA, RBP, in_memory(RSP, frame->saved_size));
        gen_add_step(g, (struct code_step){CODE_SET_FRAME, .operand = frame->saved_size});
    }
    reserve(g, frame->size);
    move_saved_vectors(g, OP_STORE_VECTOR);
    x64_zero_bytes(g, in_memory(RBP, frame->zeroed_low), frame->zeroed_high - frame->zeroed_low);
}

static uint32_t funclet_size(const struct generator *g)
{
    return g->code.outgoing_size + IR_WORD;
}

void x64_enter(struct generator *g, enum ir_region_kind kind)
{
    if (kind != IR_BODY)
        reserve(g, funclet_size(g));
    else if (g->code.has_frame_register)
        build_frame(g);
}

/* Unwinders recognise an epilog by these very instructions. */
void x64_leave_frame(struct generator *g, machine_reg spare)
{
    struct assembler *as = &g->as;
    const struct frame *frame = &g->frame;
    move_saved_vectors(g, OP_LOAD_VECTOR);
    gen_pad_after_call(g);
    gen_forbid_stops(g);
    if (vec_last(&g->code.parts)->kind != IR_BODY) {
        asm_alu_number(as, ALU_ADD, WIDE, in_register(RSP), funclet_size(g));
    } else if (g->code.has_frame_register) {
        if (g->code.moves_stack)
            asm_op(as, OP_LEA, RSP, in_memory(RBP, -(int32_t)frame->saved_size));
        else if (frame->size)
            asm_alu_number(as, ALU_ADD, WIDE, in_register(RSP), frame->size);
        for (int reg = R15; reg >= RAX; reg--)
            if (frame->saved_regs & REG_BIT(reg))
                asm_plain(as, OP_POP, reg == RAX ? (int)spare : reg);
        asm_plain(as, OP_POP, RBP);
    }
}

void x64_leave(struct generator *g)
{
    if (g->frame.saved_regs && !g->funclet && gen_share_epilog(g))
        return;
    x64_leave_frame(g, RCX); /* padding was pushed from rax, which may now hold the result */
    vec_push(&g->code.returns, asm_offset(&g->as));
    asm_plain(&g->as, OP_RET, 0);
}

/* Pushing the zeros also touches each page in turn. No bytes give null. */
void x64_allocate_stack(struct generator *g, const struct ir_instruction *instruction)
{
    struct assembler *as = &g->as;
    uint32_t again = asm_label(as), done = asm_label(as);
    int32_t outgoing = g->code.outgoing_size;
    gen_load_value(g, RAX, instruction->a);
    asm_op(as, OP_TEST | WIDE, RAX, in_register(RAX));
    asm_jump(as, CC_E, done);
    asm_load_number(as, R11, 0);
    if (outgoing)
        asm_alu_number(as, ALU_ADD, WIDE, in_register(RSP), outgoing);
    asm_place(as, again);
    asm_plain(as, OP_PUSH, R11);
    asm_plain(as, OP_PUSH, R11);
    asm_alu_number(as, ALU_SUB, WIDE, in_register(RAX), STACK_ALIGNMENT);
    asm_jump(as, CC_A, again);
    x64_load(g, IR_I64, RAX, in_register(RSP));
    if (outgoing)
        asm_alu_number(as, ALU_SUB, WIDE, in_register(RSP), outgoing);
    asm_place(as, done);
    gen_set_result(g, instruction->result, RAX);
}
