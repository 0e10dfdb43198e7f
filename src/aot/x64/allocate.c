/* Register allocation by priority. One backward pass finds each value's live ranges and its weight,
 * in which a use inside a loop counts many times; it also drops dead instructions. Then values
 * choose a register that is free in all their ranges, the heaviest first.
 *
 * A value that lives across calls takes a register that callees preserve. If none is left and it is
 * used more often than those calls run, it takes another and waits in the frame during each call.
 */
#include "aot/x64/generator.h"

enum {
    LOOP_WEIGHT_BITS = 3,
    DEEPEST_LOOP = 6,
    HEAVIEST = 1 << 30,
    WEIGHT_CLASSES = 64,
    SCRATCH_INTEGERS = REG_BIT(RCX) | REG_BIT(RDX) | REG_BIT(RSI) | REG_BIT(RDI) | REG_BIT(R8) |
                       REG_BIT(R9) | REG_BIT(R10),
    FLOAT_REGS = REG_BIT(XMM14) - REG_BIT(XMM0),
};

static struct ir_instruction *instruction_at(const struct x64 *x, uint32_t gap)
{
    return &x->function->instructions.items[x->first_instruction + gap];
}

static uint32_t clobbered_by(const struct x64 *x, const struct ir_instruction *instruction)
{
    switch (instruction->op) {
    case IR_DIV:
    case IR_REM:
        return ir_is_float(instruction->type) ? 0 : REG_BIT(RDX);
    case IR_MUL:
        return instruction->flags & IR_CHECKED ? REG_BIT(RDX) : 0;
    case IR_SHL:
    case IR_SHR:
    case IR_ROTATE_LEFT:
        return ir_is_constant(x->function, instruction->b) ? 0 : REG_BIT(RCX);
    case IR_COPY:
    case IR_COMPARE_EXCHANGE:
        return REG_BIT(R10);
    default:
        return 0;
    }
}

static void add_range(struct x64 *x, struct home *home, uint32_t first)
{
    vec_push(&x->ranges, (struct live_range){first, home->live_until - 1, home->ranges});
    home->ranges = x->ranges.count - 1;
    home->live_until = 0;
}

static void make_live(struct x64 *x, ir_value value, uint32_t gap)
{
    if (x->homes.items[value].live_until)
        return;
    x->homes.items[value].live_until = gap + 1;
    vec_push(&x->open_values, value);
}

static void add_weight(struct home *home, uint32_t weight)
{
    home->weight = MIN_OF(home->weight + weight, HEAVIEST);
}

static void wish_for_arguments(struct x64 *x, const struct ir_call *call)
{
    struct convention convention = convention_begin(&call->signature);
    for (uint32_t i = 0; i < call->signature.count; i++) {
        struct passing passing = convention_next(&convention);
        if (passing.count)
            x->homes.items[call->arguments[i]].wish = passing.regs[0];
    }
    x->code.outgoing_size = MAX_OF(x->code.outgoing_size, convention.stack_size);
    x->frame.slots.items[call->result_slot].used = true;
}

static void note_needs(struct x64 *x, const struct ir_instruction *instruction, uint32_t gap,
                       uint32_t weight)
{
    struct gap *here = &x->gaps.items[gap];
    struct home *homes = x->homes.items;
    bool has_barrier = x64_needs_barrier(x->function, instruction);
    here->clobbered = clobbered_by(x, instruction);
    if (instruction->op == IR_CALL || has_barrier) {
        here->next_call = gap;
        here->call_weight += weight;
        x->frame.calls = true;
    }
    if (instruction->op == IR_CALL)
        wish_for_arguments(x, instruction->call);
    else if (has_barrier)
        homes[instruction->a].wish = RSI;
    else if (instruction->op <= IR_CONVERT)
        homes[instruction->result].partner = instruction->a;
    if (instruction->op <= IR_CONVERT && !homes[instruction->a].partner)
        homes[instruction->a].partner = instruction->result;
    x->frame.calls |= ir_may_throw_by_itself(instruction);
    x->code.moves_stack |= instruction->op == IR_ALLOCATE;
}

static bool is_needed(const struct x64 *x, ir_value value)
{
    return x->homes.items[value].live_until || x->live.values.items[value].shared;
}

/* Turns "t = ...; v = t", where t dies, into "v = ...". */
static void compute_in_place(struct x64 *x, struct ir_instruction *move)
{
    struct ir_instruction *before = move - 1;
    if (before->result != move->a || is_needed(x, move->a) ||
        type_of(x, move->a) != type_of(x, move->result))
        return;
    before->result = move->result;
    *move = (struct ir_instruction){IR_NOP};
}

/* A value can stay in rax if only the next instruction reads it, and that needs no scratch. */
static bool can_stay_in_rax(const struct x64 *x, ir_value value, uint32_t gap)
{
    const struct home *home = &x->homes.items[value];
    struct live_value live = x->live.values.items[value];
    if (!home->live_until || home->ranges || live.global || live.assignments != 1 ||
        ir_is_float(type_of(x, value)))
        return false;
    for (gap++; instruction_at(x, gap)->op == IR_NOP;)
        gap++;
    const struct ir_instruction *next = instruction_at(x, gap);
    bool converts = next->op == IR_CONVERT && !next->flags && !ir_is_float(next->type);
    return home->live_until == gap + 1 && next->a == value &&
           (converts || next->op == IR_MOVE || next->op == IR_RETURN ||
            (next->op == IR_BRANCH && x64_is_immediate(x, next->b)));
}

static void scan_instruction(struct x64 *x, uint32_t gap, bool starts_block, uint32_t weight)
{
    struct ir_instruction *instruction = instruction_at(x, gap);
    x->gaps.items[gap].next_call = x->gaps.items[gap + 1].next_call;
    x->gaps.items[gap].call_weight = x->gaps.items[gap + 1].call_weight;
    if (instruction->result && !is_needed(x, instruction->result))
        ir_drop_result(instruction);
    if (instruction->op == IR_MOVE && !starts_block)
        compute_in_place(x, instruction);
    if (instruction->op == IR_NOP)
        return;
    if (instruction->result) {
        struct home *home = &x->homes.items[instruction->result];
        if (can_stay_in_rax(x, instruction->result, gap))
            home->reg = RAX;
        make_live(x, instruction->result, gap + 1);
        add_range(x, home, gap + 1);
        add_weight(home, weight);
    }
    IR_EACH_USE (use, instruction) {
        if (ir_is_register(x->function, *use)) {
            make_live(x, *use, gap);
            add_weight(&x->homes.items[*use], weight);
        } else {
            x->frame.slots.items[ir_slot_of(x->function, *use)].used = true;
        }
    }
    note_needs(x, instruction, gap, weight);
}

static void scan_block(struct x64 *x, uint32_t position)
{
    ir_label label = x->flow.order.items[position];
    struct ir_block block = x->function->blocks.items[label];
    uint32_t first = block.first - x->first_instruction, last = first + block.count - 1;
    uint32_t depth = MIN_OF(x->flow.blocks.items[label].loop_depth, DEEPEST_LOOP);
    const struct liveness *live = &x->live;
    const uint64_t *out = liveness_out(live, position);
    x->open_values.count = 0;
    for (uint32_t bit = 0; (bit = liveness_next(live, out, bit)) < live->globals.count; bit++)
        make_live(x, live->globals.items[bit], last);
    for (uint32_t gap = last + 1; gap-- > first;)
        scan_instruction(x, gap, gap == first, 1U << depth * LOOP_WEIGHT_BITS);
    VEC_EACH (value, &x->open_values)
        if (x->homes.items[*value].live_until)
            add_range(x, &x->homes.items[*value], first);
}

#define EACH_RANGE(range, x, home)                                                                 \
    for (const struct live_range *range = &(x)->ranges.items[(home)->ranges];                      \
         range != (x)->ranges.items; range = &(x)->ranges.items[range->next])

static uint32_t free_registers(const struct x64 *x, const struct home *home, uint32_t allowed)
{
    const struct gap *gaps = x->gaps.items;
    EACH_RANGE (range, x, home) {
        for (uint32_t gap = range->first; gap < range->last; gap++)
            allowed &= ~(gaps[gap].taken | gaps[gap].clobbered);
        allowed &= ~gaps[range->last].taken;
        if (!allowed)
            break;
    }
    return allowed;
}

static enum reg best_of(const struct x64 *x, const struct home *home, uint32_t free)
{
    const struct home *partner = &x->homes.items[home->partner];
    const uint8_t wishes[] = {partner->reg, home->wish, partner->wish};
    for (size_t i = 0; i < COUNT_OF(wishes); i++)
        if ((uint64_t)free >> wishes[i] & 1)
            return wishes[i];
    /* A preserved register costs a push, the first time. */
    if (free & ~PRESERVED_REGS)
        free &= ~PRESERVED_REGS;
    else if (free & x->frame.saved_regs)
        free &= x->frame.saved_regs;
    return __builtin_ctz(free);
}

static void occupy(struct x64 *x, ir_value value, enum reg reg)
{
    struct home *home = &x->homes.items[value];
    struct gap *gaps = x->gaps.items;
    uint32_t bit = REG_BIT(reg);
    uint32_t refs = type_of(x, value) == IR_REF ? bit : 0;
    uint32_t byrefs = type_of(x, value) == IR_BYREF ? bit : 0;
    home->reg = reg;
    x->frame.saved_regs |= bit & PRESERVED_REGS;
    EACH_RANGE (range, x, home) {
        for (uint32_t gap = range->first; gap <= range->last; gap++) {
            gaps[gap].taken |= bit;
            gaps[gap].refs |= refs;
            gaps[gap].byrefs |= byrefs;
        }
        for (uint32_t call = gaps[range->first].next_call; home->in_frame && call < range->last;
             call = gaps[call + 1].next_call) {
            vec_push(&x->saves, (struct save){value, gaps[call].saves});
            gaps[call].saves = x->saves.count - 1;
        }
    }
}

static void choose_home(struct x64 *x, ir_value value)
{
    struct home *home = &x->homes.items[value];
    uint64_t call_weight = 0;
    EACH_RANGE (range, x, home)
        call_weight +=
            x->gaps.items[range->first].call_weight - x->gaps.items[range->last].call_weight;
    uint32_t allowed =
        ir_is_float(type_of(x, value)) ? FLOAT_REGS : SCRATCH_INTEGERS | PRESERVED_REGS;
    if (2 * call_weight >= home->weight)
        allowed &= PRESERVED_REGS;
    uint32_t free = x->live.values.items[value].shared ? 0 : free_registers(x, home, allowed);
    if (call_weight && free & PRESERVED_REGS)
        free &= PRESERVED_REGS;
    else
        home->in_frame = call_weight || !free;
    if (free)
        occupy(x, value, best_of(x, home, free));
}

/* Two classes to each power of two. */
static unsigned weight_class(uint32_t weight)
{
    unsigned magnitude = 31 - __builtin_clz(weight);
    return magnitude ? 2 * magnitude + (weight >> (magnitude - 1) & 1) : 0;
}

static void wish_for_parameters(struct x64 *x)
{
    const struct ir_function *function = x->function;
    struct convention convention = convention_begin(&function->signature);
    x->homes.items[x->result_buffer].wish = convention.result_buffer;
    for (uint32_t i = 0; i < function->signature.count; i++) {
        struct passing passing = convention_next(&convention);
        if (passing.count)
            x->homes.items[function->incoming[i].value].wish = passing.regs[0];
    }
    x->homes.items[0].wish = NO_REG;
}

void x64_allocate(struct x64 *x)
{
    const struct ir_function *function = x->function;
    uint32_t gap_count = function->instructions.count - x->first_instruction;
    x->homes.count = x->ranges.count = x->gaps.count = x->saves.count = x->frame.slots.count = 0;
    x->frame = (struct frame){.slots = x->frame.slots};
    vec_resize(&x->homes, function->values.count);
    vec_resize(&x->ranges, 1);
    vec_resize(&x->saves, 1);
    vec_resize(&x->gaps, gap_count + 1);
    vec_resize(&x->frame.slots, function->slots.count);
    VEC_EACH (home, &x->homes)
        home->reg = home->wish = NO_REG;
    x->gaps.items[gap_count].next_call = gap_count;
    for (uint32_t position = x->flow.order.count; position--;)
        scan_block(x, position);
    wish_for_parameters(x);

    ir_value classes[WEIGHT_CLASSES] = {0};
    for (ir_value value = function->values.count; --value;) {
        struct home *home = &x->homes.items[value];
        if (home->reg == RAX)
            occupy(x, value, RAX);
        if (!home->weight || home->reg == RAX)
            continue;
        home->next = classes[weight_class(home->weight)];
        classes[weight_class(home->weight)] = value;
    }
    for (unsigned class = WEIGHT_CLASSES; class --;)
        for (ir_value value = classes[class]; value; value = x->homes.items[value].next)
            choose_home(x, value);
}
