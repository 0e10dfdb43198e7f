/* Gives values and slots their places in the frame, and moves the parameters to theirs. Whatever
 * starts as zeros, which includes every word that holds a pointer, lies in one run. Small things
 * come first, since they are cheaper to reach near the frame register. */
#include "aot/codegen/generator.h"

enum { LARGEST_FRAME = 1 << 24 };

static void add_root(struct generator *g, int32_t offset, enum ir_type type, bool pinned)
{
    if (ir_is_pointer(type))
        vec_push(&g->code.roots, (struct code_root){offset, type == IR_BYREF, pinned});
}

static void place_slot(struct generator *g, ir_slot slot, int32_t offset)
{
    struct ir_slot_info info = g->function->slots.items[slot];
    g->frame.slots.items[slot] = (struct frame_slot){true, true, offset};
    if (info.flags & IR_SLOT_NATIVE_CALLER)
        g->code.native_caller = offset;
    for (uint32_t word = 0; info.layout->words && word < ir_word_count(info.layout); word++)
        add_root(g, offset + word * IR_WORD, info.layout->words[word], info.flags & IR_SLOT_PINNED);
}

static void place_value(struct generator *g, ir_value value, int32_t offset)
{
    g->homes.items[value].placed = true;
    g->homes.items[value].offset = offset;
    add_root(g, offset, type_of(g, value), false);
}

/* They stay where the caller put them. Until `frame.incoming` is known, they are only marked. */
static void place_stack_parameters(struct generator *g, bool only_mark)
{
    const struct ir_function *function = g->function;
    struct argument_walk walk = arguments_begin(g->convention, &function->signature);
    for (uint32_t i = 0; i < function->signature.count; i++) {
        struct ir_incoming incoming = function->incoming[i];
        struct passing passing = arguments_next(&walk);
        if (passing.count)
            continue;
        g->frame.has_stack_parameters = true;
        struct frame_slot *slot = &g->frame.slots.items[incoming.slot];
        struct home *home = &g->homes.items[incoming.value];
        slot->placed = incoming.slot && slot->used;
        home->placed = home->in_frame;
        if (slot->placed && !only_mark)
            place_slot(g, incoming.slot, g->frame.incoming + (int32_t)passing.stack_offset);
        if (home->placed && !only_mark)
            place_value(g, incoming.value, g->frame.incoming + (int32_t)passing.stack_offset);
    }
}

/* Moves `end` past a new place, and gives that. */
static int32_t take(const struct generator *g, int64_t *end, int64_t size)
{
    *end += g->emitter->frame_ascends ? size : -size;
    return (int32_t)(g->emitter->frame_ascends ? *end - size : *end);
}

static void place_values(struct generator *g, bool zeroed, int64_t *end)
{
    for (ir_value value = 1; value < g->homes.count; value++) {
        if (!g->homes.items[value].in_frame || g->homes.items[value].placed)
            continue;
        struct live_value live = g->live.values.items[value];
        if (zeroed == (ir_is_pointer(type_of(g, value)) || live.shared || live.at_entry))
            place_value(g, value, take(g, end, MAX_OF(ir_size_of(type_of(g, value)), IR_WORD)));
    }
}

static void place_slots(struct generator *g, bool zeroed, int64_t *end)
{
    for (ir_slot slot = 1; slot < g->frame.slots.count && llabs(*end) < LARGEST_FRAME; slot++) {
        struct ir_slot_info info = g->function->slots.items[slot];
        if (info.flags & IR_SLOT_RETURN_ADDRESS) /* above the caller's frame register */
            place_slot(g, slot, IR_WORD);
        if (g->frame.slots.items[slot].used && !g->frame.slots.items[slot].placed &&
            zeroed == (info.layout->words || info.flags & IR_SLOT_ZEROED))
            place_slot(g, slot, take(g, end, (int64_t)align_up(info.layout->size, IR_WORD)));
    }
}

static int compare_roots(const void *left, const void *right)
{
    return ORDER_OF(((const struct code_root *)left)->offset,
                    ((const struct code_root *)right)->offset);
}

bool gen_lay_out_frame(struct generator *g)
{
    struct frame *frame = &g->frame;
    struct code *code = &g->code;
    code->native_caller = 0;
    if (g->function->calls_native)
        frame->saved_regs |= g->convention->preserved & INTEGER_REGS;
    place_stack_parameters(g, true);
    int64_t end = g->emitter->begin_frame(g);
    code->context = g->function->reported_context;
    if (code->context)
        code->context_offset = take(g, &end, IR_WORD);
    if (code->context == IR_THIS_CONTEXT)
        add_root(g, code->context_offset, IR_REF, false);
    place_values(g, false, &end);
    int64_t zeroed = end;
    place_values(g, true, &end);
    place_slots(g, true, &end);
    frame->zeroed_low = (int32_t)MIN_OF(zeroed, end);
    frame->zeroed_high = (int32_t)MAX_OF(zeroed, end);
    place_slots(g, false, &end);
    if (frame->calls || g->flow.has_funclets)
        code->outgoing_size = MAX_OF(code->outgoing_size, g->convention->shadow_size);
    code->outgoing_size = align_up(code->outgoing_size, STACK_ALIGNMENT);
    if (code->outgoing_size + llabs(end) >= LARGEST_FRAME)
        return false;
    g->emitter->end_frame(g, (int32_t)end);
    if (frame->has_stack_parameters)
        place_stack_parameters(g, false);
    vec_sort(&code->roots, compare_roots);
    return true;
}

void gen_add_step(struct generator *g, struct code_step step)
{
    struct code_part *part = vec_last(&g->code.parts);
    step.end = asm_offset(&g->as);
    part->steps[part->step_count++] = step;
}

static bool is_live_at_entry(const struct generator *g, ir_value value)
{
    const struct home *home = &g->homes.items[value];
    return home->weight &&
           (g->ranges.items[home->ranges].first == 0 || g->live.values.items[value].shared);
}

/* Stores a parameter whose home is in the frame, and gives the number of moves that it added. */
static size_t receive_value(struct generator *g, ir_value value, struct operand from,
                            struct move *move)
{
    if (!is_live_at_entry(g, value))
        return 0;
    g->live.values.items[value].at_entry = false;
    if (reg_of(g, value) != NO_REG) {
        *move = (struct move){reg_of(g, value), type_of(g, value), .from = from};
        return 1;
    }
    if (from.kind == IN_REGISTER)
        g->emitter->store(g, type_of(g, value), in_frame(g, g->homes.items[value].offset),
                          from.base);
    return 0;
}

static void receive_parameters(struct generator *g)
{
    const struct ir_function *function = g->function;
    const struct ir_signature *signature = &function->signature;
    struct move moves[NO_REG];
    size_t count = 0;
    struct argument_walk walk = arguments_begin(g->convention, signature);
    if (g->result_buffer)
        count += receive_value(g, g->result_buffer, in_register(walk.result_buffer), moves);
    uint32_t context = g->code.context == IR_THIS_CONTEXT ? 0 : signature->has_this;
    for (uint32_t i = 0; i < signature->count; i++) {
        struct ir_incoming incoming = function->incoming[i];
        struct passing passing = arguments_next(&walk);
        if (g->code.context && i == context)
            g->emitter->store(g, IR_I64, in_frame(g, g->code.context_offset), passing.regs[0]);
        struct operand from = passing.count ? in_register(passing.regs[0])
                                            : in_frame(g, g->frame.incoming + passing.stack_offset);
        if (incoming.value)
            count += receive_value(g, incoming.value, from, moves + count);
        struct frame_slot slot = g->frame.slots.items[incoming.slot];
        for (uint32_t word = 0; slot.placed && word < passing.count; word++)
            g->emitter->store(
                g, gen_part_type(signature->parameters[i], passing, word),
                in_frame(g, slot.offset + part_offset(signature->parameters[i], word)),
                passing.regs[word]);
    }
    gen_move_all(g, moves, count);
    /* What is left to be live here is read before it is assigned. */
    VEC_EACH (value, &g->live.globals)
        if (g->live.values.items[*value].at_entry && is_live_at_entry(g, *value) &&
            reg_of(g, *value) != NO_REG)
            g->emitter->load_bits(g, IR_I64, reg_of(g, *value), 0);
}

void gen_prolog(struct generator *g, enum ir_region_kind kind)
{
    g->emitter->enter(g, kind);
    if (kind != IR_BODY)
        return;
    receive_parameters(g);
    g->code.prolog_size = asm_offset(&g->as);
}

bool gen_share_epilog(struct generator *g)
{
    if (g->epilog) {
        g->emitter->jump(g, g->epilog);
        return true;
    }
    gen_pad_after_call(g);
    gen_forbid_stops(g);
    g->epilog = asm_label(&g->as);
    asm_place(&g->as, g->epilog);
    return false;
}
