/* The frame, from the top:
 *
 *     arguments on the stack
 *     preserved registers
 *     slots and values, which lie above fp since offsets reach furthest upwards
 *     the caller's fp, and the return address   <- fp
 *     localloc's blocks
 *     outgoing arguments                        <- sp
 *
 * Every method has a frame, since the runtime stops a thread by replacing a saved return address.
 * A funclet is entered with the body's fp, and saves the preserved registers that it uses. */
#include "aot/arm64/emitter.h"

static uint32_t room_for(register_set saved)
{
    return align_up((size_t)__builtin_popcountll(saved) * IR_WORD, STACK_ALIGNMENT);
}

int32_t arm64_begin_frame(struct generator *g)
{
    g->frame.saved_size = room_for(g->frame.saved_regs);
    return PAIR_SIZE;
}

void arm64_end_frame(struct generator *g, int32_t end)
{
    g->frame.size = align_up(end, STACK_ALIGNMENT);
    g->frame.incoming = (int32_t)(g->frame.size + g->frame.saved_size);
    g->code.has_frame_register = true;
    /* An epilog restores sp from fp only if the prolog has moved it on from there. */
    if (g->code.moves_stack)
        g->code.outgoing_size = MAX_OF(g->code.outgoing_size, STACK_ALIGNMENT);
}

/* A step as its instruction in the prolog, or with LOAD as that in an epilog. */
static void put_step(struct assembler *as, struct code_step step, enum direction direction)
{
    int32_t offset = (int32_t)step.operand, change = direction == STORE ? -offset : offset;
    if (step.kind == CODE_SET_FRAME)
        a64_offset(as, direction == STORE ? FP : SP, direction == STORE ? SP : FP, 0);
    else if (step.kind == CODE_SAVE)
        a64_access_words(as, direction, step.first_saved, step.saved_count, place_at(SP, offset),
                         AT_OFFSET);
    else if (step.saved_count)
        a64_access_words(as, direction, step.first_saved, step.saved_count, place_at(SP, change),
                         direction == STORE ? MOVES_BEFORE : MOVES_AFTER);
    else
        a64_offset(as, SP, SP, change);
}

static void take_step(struct generator *g, struct code_step step)
{
    put_step(&g->as, step, STORE);
    gen_add_step(g, step);
}

/* In up to two steps, each of which one instruction can hold. */
static void reserve(struct generator *g, uint32_t size)
{
    enum { LOW_PART = 0xFFF };
    if (size & ~LOW_PART)
        take_step(g, (struct code_step){CODE_RESERVE, .operand = size & ~LOW_PART});
    if (size & LOW_PART)
        take_step(g, (struct code_step){CODE_RESERVE, .operand = size & LOW_PART});
}

/* Touches each page in turn, so that a large frame cannot step over the stack's guard. */
static void probe(struct generator *g, uint32_t size)
{
    struct assembler *as = &g->as;
    uint32_t again = asm_label(as);
    a64_load_number(as, WIDE, X13, size / GUARD_PAGE);
    a64_offset(as, X12, SP, 0);
    asm_place(as, again);
    a64_offset(as, X12, X12, -GUARD_PAGE);
    a64_access(as, LOAD, IR_U8, ZR, place_at(X12, 0));
    a64_add_number(as, OP_SUB, X13, X13, 1);
    a64_jump(as, OP_CBNZ | X13, again);
}

static void save_registers(struct generator *g, register_set saved)
{
    uint32_t size = room_for(saved);
    for (uint32_t offset = 0; saved;) {
        machine_reg first = __builtin_ctzll(saved);
        uint8_t count = 1 + has_register(saved, first + 1);
        take_step(g, (struct code_step){offset ? CODE_SAVE : CODE_RESERVE, 0,
                                        offset ? offset : size, first, count});
        saved &= ~REG_RANGE(first, first + count - 1);
        offset += count * IR_WORD;
    }
}

void arm64_enter(struct generator *g, enum ir_region_kind kind)
{
    const struct frame *frame = &g->frame;
    register_set saved = kind == IR_BODY ? frame->saved_regs : gen_funclet_registers(g);
    uint32_t size = kind == IR_BODY ? frame->size : PAIR_SIZE;
    uint32_t total = room_for(saved) + size + g->code.outgoing_size;
    if (total >= GUARD_PAGE)
        probe(g, total);
    save_registers(g, saved);
    if (size <= LARGEST_PAIR_OFFSET) {
        take_step(g, (struct code_step){CODE_RESERVE, 0, size, FP, 2});
    } else {
        reserve(g, size);
        take_step(g, (struct code_step){CODE_SAVE, 0, 0, FP, 2});
    }
    if (kind == IR_BODY)
        take_step(g, (struct code_step){CODE_SET_FRAME});
    reserve(g, g->code.outgoing_size);
    if (kind == IR_BODY)
        arm64_zero(g, place_at(FP, frame->zeroed_low), frame->zeroed_high - frame->zeroed_low);
}

void arm64_leave_with(struct generator *g, uint32_t last)
{
    const struct code_part *part = vec_last(&g->code.parts);
    gen_pad_after_call(g);
    gen_forbid_stops(g);
    for (uint32_t i = arm64_undone_steps(part); i--;)
        put_step(&g->as, part->steps[i], LOAD);
    vec_push(&g->code.returns, asm_offset(&g->as));
    a64_plain(&g->as, last);
}

void arm64_leave(struct generator *g)
{
    if (arm64_undone_steps(vec_last(&g->code.parts)) == 1 || !gen_share_epilog(g))
        arm64_leave_with(g, OP_RET);
}

/* Storing the zeros also touches each page in turn. No bytes give null. */
void arm64_allocate_stack(struct generator *g, const struct ir_instruction *instruction)
{
    struct assembler *as = &g->as;
    uint32_t again = asm_label(as), done = asm_label(as);
    gen_load_value(g, X16, instruction->a);
    a64_jump(as, OP_CBZ | WIDE | X16, done);
    a64_offset(as, SP, SP, g->code.outgoing_size);
    asm_place(as, again);
    a64_access_words(as, STORE, ZR, 2, place_at(SP, -PAIR_SIZE), MOVES_BEFORE);
    a64_add_number(as, OP_SUB | SETS_FLAGS | WIDE, X16, X16, PAIR_SIZE);
    a64_jump(as, OP_B_IF | CC_HI, again);
    a64_offset(as, X16, SP, 0);
    a64_offset(as, SP, SP, -(int64_t)g->code.outgoing_size);
    asm_place(as, done);
    gen_set_result(g, instruction->result, X16);
}
