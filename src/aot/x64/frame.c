/* The frame, from the top:
 *
 *     arguments on the stack, the return address, the caller's rbp   <- rbp
 *     preserved registers
 *     what starts as zeros, which includes every word that holds a pointer
 *     other values and slots
 *     localloc's blocks
 *     outgoing arguments                                             <- rsp
 *
 * A funclet is entered with the body's rbp and has only outgoing arguments of its own. It may use
 * any preserved register that the body has saved. A leaf that needs none of this has no frame. */
#include "aot/x64/generator.h"

enum { INCOMING_ARGUMENTS = 2 * IR_WORD, PAGE = 4096, LARGEST_FRAME = 1 << 24 };

static void add_root(struct x64 *x, int32_t offset, enum ir_type type, bool pinned)
{
    if (ir_is_pointer(type))
        vec_push(&x->code.roots, (struct code_root){offset, type == IR_BYREF, pinned});
}

static void place_slot(struct x64 *x, ir_slot slot, int32_t offset)
{
    struct ir_slot_info info = x->function->slots.items[slot];
    x->frame.slots.items[slot] = (struct frame_slot){true, true, offset};
    for (uint32_t word = 0; info.layout->words && word < ir_word_count(info.layout); word++)
        add_root(x, offset + word * IR_WORD, info.layout->words[word], info.flags & IR_SLOT_PINNED);
}

static void place_value(struct x64 *x, ir_value value, int32_t offset)
{
    x->homes.items[value].offset = offset;
    add_root(x, offset, type_of(x, value), false);
}

/* Gives whether the caller passes anything on the stack. */
static bool place_stack_parameters(struct x64 *x)
{
    const struct ir_function *function = x->function;
    struct convention convention = convention_begin(&function->signature);
    for (uint32_t i = 0; i < function->signature.count; i++) {
        struct ir_incoming incoming = function->incoming[i];
        struct passing passing = convention_next(&convention);
        if (passing.count)
            continue;
        if (incoming.slot && x->frame.slots.items[incoming.slot].used)
            place_slot(x, incoming.slot, INCOMING_ARGUMENTS + passing.stack_offset);
        if (incoming.value && x->homes.items[incoming.value].in_frame)
            place_value(x, incoming.value, INCOMING_ARGUMENTS + passing.stack_offset);
    }
    return convention.stack_size;
}

static void place_values(struct x64 *x, bool zeroed, int64_t *offset)
{
    for (ir_value value = 1; value < x->homes.count; value++) {
        if (!x->homes.items[value].in_frame || x->homes.items[value].offset)
            continue;
        struct live_value live = x->live.values.items[value];
        if (zeroed == (ir_is_pointer(type_of(x, value)) || live.shared || live.at_entry))
            place_value(x, value, (int32_t)(*offset -= IR_WORD));
    }
}

static void place_slots(struct x64 *x, bool zeroed, int64_t *offset)
{
    for (ir_slot slot = 1; slot<x->frame.slots.count && * offset> - LARGEST_FRAME; slot++) {
        struct ir_slot_info info = x->function->slots.items[slot];
        if (x->frame.slots.items[slot].used && !x->frame.slots.items[slot].placed &&
            zeroed == (info.layout->words || info.flags & IR_SLOT_ZEROED))
            place_slot(x, slot, (int32_t)(*offset -= align_up(info.layout->size, IR_WORD)));
    }
}

static int compare_roots(const void *left, const void *right)
{
    return ORDER_OF(((const struct code_root *)left)->offset,
                    ((const struct code_root *)right)->offset);
}

bool x64_lay_out_frame(struct x64 *x)
{
    struct frame *frame = &x->frame;
    struct code *code = &x->code;
    /* Unwind data gives the frame register's place in multiples of 16. */
    if (code->moves_stack)
        frame->saved_regs |= REG_BIT(RBX);
    if (code->moves_stack && __builtin_parity(frame->saved_regs))
        frame->saved_regs |= REG_BIT(RAX);
    frame->saved_size = __builtin_popcount(frame->saved_regs) * IR_WORD;
    bool has_stack_parameters = place_stack_parameters(x);
    int64_t offset = -(int64_t)frame->saved_size;
    code->context = x->function->reported_context;
    if (code->context)
        code->context_offset = (int32_t)(offset -= IR_WORD);
    if (code->context == IR_THIS_CONTEXT)
        add_root(x, code->context_offset, IR_REF, false);
    place_values(x, false, &offset);
    frame->zeroed_high = (int32_t)offset;
    place_values(x, true, &offset);
    place_slots(x, true, &offset);
    frame->zeroed_low = (int32_t)offset;
    place_slots(x, false, &offset);
    vec_sort(&code->roots, compare_roots);
    code->outgoing_size = align_up(code->outgoing_size, STACK_ALIGNMENT);
    frame->size = align_up(-offset, STACK_ALIGNMENT) + code->outgoing_size - frame->saved_size;
    code->has_frame_register =
        offset || frame->calls || has_stack_parameters || x->flow.has_funclets;
    return code->outgoing_size - offset < LARGEST_FRAME;
}

static void add_step(struct x64 *x, enum code_step_kind kind, uint32_t operand)
{
    struct code_part *part = vec_last(&x->code.parts);
    part->steps[part->step_count++] = (struct code_step){kind, asm_offset(&x->as), operand};
}

static void push(struct x64 *x, enum reg reg)
{
    asm_plain(&x->as, OP_PUSH, reg);
    add_step(x, CODE_PUSH, reg);
}

/* Touches each page in turn, so that a large frame cannot step over the stack's guard. */
static void probe(struct x64 *x, uint32_t size)
{
    struct assembler *as = &x->as;
    uint32_t again = asm_label(as);
    asm_load_number(as, RAX, 0);
    asm_place(as, again);
    asm_alu_number(as, ALU_SUB, WIDE, in_register(RAX), PAGE);
    asm_touch(as, (struct operand){IN_MEMORY, RSP, RAX, 1});
    asm_alu_number(as, ALU_CMP, WIDE, in_register(RAX), PAGE - (int32_t)size);
    asm_jump(as, CC_GE, again);
}

static void reserve(struct x64 *x, uint32_t size)
{
    if (!size)
        return;
    if (size >= PAGE)
        probe(x, size);
    asm_alu_number(&x->as, ALU_SUB, WIDE, in_register(RSP), size);
    add_step(x, CODE_RESERVE, size);
}

static void build_frame(struct x64 *x)
{
    const struct frame *frame = &x->frame;
    push(x, RBP);
    if (!x->code.moves_stack)
        x64_load(x, IR_I64, RBP, in_register(RSP));
    for (enum reg reg = RAX; reg <= R15; reg++)
        if (frame->saved_regs & REG_BIT(reg))
            push(x, reg);
    if (x->code.moves_stack) {
        asm_op(&x->as, OP_LEA, RBP, in_memory(RSP, frame->saved_size));
        add_step(x, CODE_SET_FRAME, frame->saved_size);
    }
    reserve(x, frame->size);
    x64_zero_bytes(x, in_memory(RBP, frame->zeroed_low), frame->zeroed_high - frame->zeroed_low);
}

static bool is_live_at_entry(const struct x64 *x, ir_value value)
{
    const struct home *home = &x->homes.items[value];
    return home->weight &&
           (x->ranges.items[home->ranges].first == 0 || x->live.values.items[value].shared);
}

/* Stores a parameter whose home is in the frame, and gives the number of moves that it added. */
static size_t receive_value(struct x64 *x, ir_value value, struct operand from, struct move *move)
{
    if (!is_live_at_entry(x, value))
        return 0;
    x->live.values.items[value].at_entry = false;
    if (reg_of(x, value) != NO_REG) {
        *move = (struct move){reg_of(x, value), type_of(x, value), .from = from};
        return 1;
    }
    if (from.kind == IN_REGISTER)
        x64_store(x, type_of(x, value), in_memory(RBP, x->homes.items[value].offset), from.base);
    return 0;
}

static void receive_parameters(struct x64 *x)
{
    const struct ir_function *function = x->function;
    const struct ir_signature *signature = &function->signature;
    struct move moves[NO_REG];
    size_t count = 0;
    struct convention convention = convention_begin(signature);
    if (x->result_buffer)
        count += receive_value(x, x->result_buffer, in_register(convention.result_buffer), moves);
    uint32_t context = x->code.context == IR_THIS_CONTEXT ? 0 : signature->has_this;
    for (uint32_t i = 0; i < signature->count; i++) {
        struct ir_incoming incoming = function->incoming[i];
        struct passing passing = convention_next(&convention);
        if (x->code.context && i == context)
            x64_store(x, IR_I64, in_memory(RBP, x->code.context_offset), passing.regs[0]);
        struct operand from = passing.count
                                  ? in_register(passing.regs[0])
                                  : in_memory(RBP, INCOMING_ARGUMENTS + passing.stack_offset);
        if (incoming.value)
            count += receive_value(x, incoming.value, from, moves + count);
        struct frame_slot slot = x->frame.slots.items[incoming.slot];
        for (uint32_t word = 0; slot.placed && word < passing.count; word++)
            x64_store(x, passing.regs[word] < XMM0 ? IR_I64 : IR_F64,
                      in_memory(RBP, slot.offset + word * IR_WORD), passing.regs[word]);
    }
    x64_move_all(x, moves, count);
    /* What is left to be live here is read before it is assigned. */
    VEC_EACH (value, &x->live.globals)
        if (x->live.values.items[*value].at_entry && is_live_at_entry(x, *value) &&
            reg_of(x, *value) != NO_REG)
            x64_load_bits(x, IR_I64, reg_of(x, *value), 0);
}

static uint32_t funclet_size(const struct x64 *x)
{
    return x->code.outgoing_size + IR_WORD;
}

void x64_prolog(struct x64 *x, enum ir_region_kind kind)
{
    if (kind != IR_BODY) {
        reserve(x, funclet_size(x));
        return;
    }
    if (x->code.has_frame_register)
        build_frame(x);
    receive_parameters(x);
    x->code.prolog_size = asm_offset(&x->as);
}

/* Unwinders recognise an epilog by these very instructions. */
void x64_leave_frame(struct x64 *x, enum reg spare)
{
    struct assembler *as = &x->as;
    const struct frame *frame = &x->frame;
    x64_pad_after_call(x);
    x64_forbid_stops(x);
    if (vec_last(&x->code.parts)->kind != IR_BODY) {
        asm_alu_number(as, ALU_ADD, WIDE, in_register(RSP), funclet_size(x));
    } else if (x->code.has_frame_register) {
        if (x->code.moves_stack)
            asm_op(as, OP_LEA, RSP, in_memory(RBP, -(int32_t)frame->saved_size));
        else if (frame->size)
            asm_alu_number(as, ALU_ADD, WIDE, in_register(RSP), frame->size);
        for (int reg = R15; reg >= RAX; reg--)
            if (frame->saved_regs & REG_BIT(reg))
                asm_plain(as, OP_POP, reg == RAX ? (int)spare : reg);
        asm_plain(as, OP_POP, RBP);
    }
}

void x64_epilog(struct x64 *x)
{
    x64_leave_frame(x, RCX); /* padding was pushed from rax, which may now hold the result */
    vec_push(&x->code.returns, asm_offset(&x->as));
    asm_plain(&x->as, OP_RET, 0);
}

/* Pushing the zeros also touches each page in turn. No bytes give null. */
void x64_allocate_stack(struct x64 *x, const struct ir_instruction *instruction)
{
    struct assembler *as = &x->as;
    uint32_t again = asm_label(as), done = asm_label(as);
    int32_t outgoing = x->code.outgoing_size;
    x64_load_value(x, RAX, instruction->a);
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
    x64_load(x, IR_I64, RAX, in_register(RSP));
    if (outgoing)
        asm_alu_number(as, ALU_SUB, WIDE, in_register(RSP), outgoing);
    asm_place(as, done);
    x64_set_result(x, instruction->result, RAX);
}
