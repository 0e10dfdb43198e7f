/* Register allocation by priority. One backward pass finds each value's live ranges and its weight,
 * in which a use inside a loop counts many times; it also drops dead instructions. Then values
 * choose a register that is free in all their ranges, the heaviest first.
 *
 * A value that lives across calls takes a register that callees preserve. If none is left and it is
 * used more often than those calls run, it takes another and waits in the frame during each call.
 */
#include "aot/codegen/generator.h"

enum {
    HEAVIEST = 1 << 30,
    WEIGHT_CLASSES = 64,
};

static struct ir_instruction *instruction_at(const struct generator *g, uint32_t gap)
{
    return &g->function->instructions.items[g->first_instruction + gap];
}

static void add_range(struct generator *g, struct home *home, uint32_t first)
{
    vec_push(&g->ranges, (struct live_range){first, home->live_until - 1, home->ranges});
    home->ranges = g->ranges.count - 1;
    home->live_until = 0;
}

static void make_live(struct generator *g, ir_value value, uint32_t gap)
{
    if (g->homes.items[value].live_until)
        return;
    g->homes.items[value].live_until = gap + 1;
    vec_push(&g->open_values, value);
}

static void add_weight(struct home *home, uint32_t weight)
{
    home->weight = MIN_OF(home->weight + weight, HEAVIEST);
}

static void wish_for_arguments(struct generator *g, const struct ir_call *call)
{
    struct argument_walk walk = arguments_begin(g->convention, &call->signature);
    for (uint32_t i = 0; i < call->signature.count; i++) {
        struct passing passing = arguments_next(&walk);
        if (passing.count)
            g->homes.items[call->arguments[i]].wish = passing.regs[0];
    }
    g->code.outgoing_size = MAX_OF(g->code.outgoing_size, walk.stack_size);
    g->frame.slots.items[call->result_slot].used = true;
}

/* A call's result is best left where it arrives, and a function's own made where it leaves. */
static void wish_for_result(struct generator *g, ir_value value)
{
    struct home *home = &g->homes.items[value];
    machine_reg reg =
        ir_is_float(type_of(g, value)) ? FIRST_FLOAT_REG : g->convention->integer_results[0];
    if (home->wish == NO_REG && has_register(g->convention->allocatable, reg))
        home->wish = reg;
}

static void note_needs(struct generator *g, const struct ir_instruction *instruction, uint32_t gap,
                       uint32_t weight)
{
    struct gap *here = &g->gaps.items[gap];
    struct home *homes = g->homes.items;
    bool has_barrier = gen_needs_barrier(g->function, instruction);
    if (g->emitter->clobbered_by)
        here->clobbered = g->emitter->clobbered_by(g->function, instruction);
    bool is_in_place = ir_op_is(instruction->op, IR_IN_PLACE);
    if (instruction->op == IR_CALL || (has_barrier && barrier_is_a_call(g->convention))) {
        here->next_call = gap;
        here->call_weight += weight;
    }
    if (instruction->op == IR_CALL || instruction->op == IR_RETURN)
        wish_for_result(g, instruction->op == IR_CALL ? instruction->result : instruction->a);
    if (instruction->op == IR_CALL)
        wish_for_arguments(g, instruction->call);
    else if (has_barrier)
        homes[instruction->a].wish = g->convention->barrier_value;
    else if (is_in_place)
        homes[instruction->result].partner = instruction->a;
    else if (instruction->op == IR_SELECT)
        homes[instruction->result].partner = instruction->if_false;
    if (is_in_place && !homes[instruction->a].partner)
        homes[instruction->a].partner = instruction->result;
    g->frame.calls |=
        instruction->op == IR_CALL || has_barrier || ir_may_throw_by_itself(instruction);
    g->code.moves_stack |= instruction->op == IR_ALLOCATE;
}

static bool is_needed(const struct generator *g, ir_value value)
{
    return g->homes.items[value].live_until || g->live.values.items[value].shared;
}

/* Turns "t = ...; v = t", where t dies, into "v = ...". */
static void compute_in_place(struct generator *g, struct ir_instruction *move)
{
    struct ir_instruction *before = move - 1;
    if (before->result != move->a || is_needed(g, move->a) ||
        type_of(g, move->a) != type_of(g, move->result))
        return;
    before->result = move->result;
    *move = (struct ir_instruction){IR_NOP};
}

/* Turns "t = (byte) v; if (t)", where t dies, into a branch on the low byte of v. */
static void test_low_byte(struct generator *g, struct ir_instruction *branch)
{
    struct ir_instruction *before = branch - 1;
    if (before->op != IR_CONVERT || before->type != IR_U8 || before->flags & IR_CHECKED ||
        before->result != branch->a || is_needed(g, branch->a) || type_of(g, before->a) != IR_I32 ||
        !ir_tests_equality(branch->condition) || !ir_is_constant(g->function, branch->b) ||
        ir_bits(g->function, branch->b))
        return;
    branch->type = IR_U8;
    branch->a = before->a;
    *before = (struct ir_instruction){IR_NOP};
}

/* A value can stay in the scratch register if only the next instruction reads it. */
static bool can_stay_in_scratch(const struct generator *g, ir_value value, uint32_t gap)
{
    const struct home *home = &g->homes.items[value];
    struct live_value live = g->live.values.items[value];
    if (!g->emitter->reads_from_scratch || !home->live_until || home->ranges || live.global ||
        live.assignments != 1 || ir_is_float(type_of(g, value)))
        return false;
    for (gap++; instruction_at(g, gap)->op == IR_NOP;)
        gap++;
    const struct ir_instruction *next = instruction_at(g, gap);
    return home->live_until == gap + 1 && next->a == value &&
           g->emitter->reads_from_scratch(g, next);
}

static void scan_instruction(struct generator *g, uint32_t gap, bool starts_block, uint32_t weight)
{
    struct ir_instruction *instruction = instruction_at(g, gap);
    g->gaps.items[gap].next_call = g->gaps.items[gap + 1].next_call;
    g->gaps.items[gap].call_weight = g->gaps.items[gap + 1].call_weight;
    if (instruction->result && !is_needed(g, instruction->result))
        ir_drop_result(instruction);
    if (instruction->op == IR_MOVE && !starts_block)
        compute_in_place(g, instruction);
    if (instruction->op == IR_BRANCH && !starts_block)
        test_low_byte(g, instruction);
    if (instruction->op == IR_NOP)
        return;
    if (instruction->result) {
        struct home *home = &g->homes.items[instruction->result];
        if (can_stay_in_scratch(g, instruction->result, gap))
            home->reg = g->processor->scratch;
        make_live(g, instruction->result, gap + 1);
        add_range(g, home, gap + 1);
        add_weight(home, weight);
    }
    IR_EACH_USE (use, instruction) {
        if (ir_is_register(g->function, *use)) {
            make_live(g, *use, gap);
            add_weight(&g->homes.items[*use], weight);
        } else {
            g->frame.slots.items[ir_slot_of(g->function, *use)].used = true;
        }
    }
    note_needs(g, instruction, gap, weight);
}

static void scan_block(struct generator *g, uint32_t position)
{
    ir_label label = g->flow.order.items[position];
    struct ir_block block = g->function->blocks.items[label];
    uint32_t first = block.first - g->first_instruction, last = first + block.count - 1;
    const struct liveness *live = &g->live;
    const uint64_t *out = liveness_out(live, position);
    g->open_values.count = 0;
    EACH_LIVE (bit, live, out)
        make_live(g, live->globals.items[bit], last);
    for (uint32_t gap = last + 1; gap-- > first;)
        scan_instruction(g, gap, gap == first, g->flow.blocks.items[label].weight);
    VEC_EACH (value, &g->open_values)
        if (g->homes.items[*value].live_until)
            add_range(g, &g->homes.items[*value], first);
}

#define EACH_RANGE(range, g, home)                                                                 \
    for (const struct live_range *range = &(g)->ranges.items[(home)->ranges];                      \
         range != (g)->ranges.items; range = &(g)->ranges.items[range->next])

static register_set free_registers(const struct generator *g, const struct home *home,
                                   register_set allowed)
{
    const struct gap *gaps = g->gaps.items;
    EACH_RANGE (range, g, home) {
        for (uint32_t gap = range->first; gap < range->last; gap++)
            allowed &= ~(gaps[gap].taken | gaps[gap].clobbered);
        allowed &= ~gaps[range->last].taken;
        if (!allowed)
            break;
    }
    return allowed;
}

static machine_reg best_of(const struct generator *g, const struct home *home, register_set free)
{
    const struct home *partner = &g->homes.items[home->partner];
    const machine_reg wishes[] = {partner->reg, home->wish, partner->wish};
    for (size_t i = 0; i < COUNT_OF(wishes); i++)
        if (has_register(free, wishes[i]))
            return wishes[i];
    /* A preserved register costs a push, the first time. */
    if (free & ~g->convention->preserved)
        free &= ~g->convention->preserved;
    else if (free & g->frame.saved_regs)
        free &= g->frame.saved_regs;
    return __builtin_ctzll(free);
}

static void occupy(struct generator *g, ir_value value, machine_reg reg)
{
    struct home *home = &g->homes.items[value];
    struct gap *gaps = g->gaps.items;
    register_set bit = REG_BIT(reg);
    uint32_t refs = type_of(g, value) == IR_REF ? bit : 0;
    uint32_t byrefs = type_of(g, value) == IR_BYREF ? bit : 0;
    home->reg = reg;
    g->frame.saved_regs |= bit & g->convention->preserved;
    EACH_RANGE (range, g, home) {
        for (uint32_t gap = range->first; gap <= range->last; gap++) {
            gaps[gap].taken |= bit;
            gaps[gap].refs |= refs;
            gaps[gap].byrefs |= byrefs;
        }
        for (uint32_t call = gaps[range->first].next_call; home->in_frame && call < range->last;
             call = gaps[call + 1].next_call) {
            vec_push(&g->saves, (struct save){value, gaps[call].saves});
            gaps[call].saves = g->saves.count - 1;
        }
    }
}

static void choose_home(struct generator *g, ir_value value)
{
    struct home *home = &g->homes.items[value];
    uint64_t call_weight = 0;
    EACH_RANGE (range, g, home)
        call_weight +=
            g->gaps.items[range->first].call_weight - g->gaps.items[range->last].call_weight;
    register_set allowed = g->convention->allocatable &
                           (ir_is_float(type_of(g, value)) ? ~INTEGER_REGS : INTEGER_REGS);
    /* Funclets and localloc would each need their own way of saving a float register. */
    if (g->flow.has_funclets || g->code.moves_stack)
        allowed &= INTEGER_REGS | ~g->convention->preserved;
    if (type_of(g, value) == IR_V128)
        allowed &= ~g->convention->half_preserved;
    if (2 * call_weight >= home->weight)
        allowed &= g->convention->preserved;
    if (call_weight && g->function->calls_native && ir_is_pointer(type_of(g, value)))
        allowed = 0;
    register_set free = g->live.values.items[value].shared ? 0 : free_registers(g, home, allowed);
    if (call_weight && free & g->convention->preserved)
        free &= g->convention->preserved;
    else
        home->in_frame = call_weight || !free;
    if (free)
        occupy(g, value, best_of(g, home, free));
}

/* Two classes to each power of two. */
static unsigned weight_class(uint32_t weight)
{
    unsigned magnitude = 31 - __builtin_clz(weight);
    return magnitude ? 2 * magnitude + (weight >> (magnitude - 1) & 1) : 0;
}

static void wish_for_parameters(struct generator *g)
{
    const struct ir_function *function = g->function;
    struct argument_walk walk = arguments_begin(g->convention, &function->signature);
    g->homes.items[g->result_buffer].wish = walk.result_buffer;
    for (uint32_t i = 0; i < function->signature.count; i++) {
        struct passing passing = arguments_next(&walk);
        if (passing.count)
            g->homes.items[function->incoming[i].value].wish = passing.regs[0];
    }
    g->homes.items[0].wish = NO_REG;
}

void gen_allocate(struct generator *g)
{
    const struct ir_function *function = g->function;
    uint32_t gap_count = function->instructions.count - g->first_instruction;
    g->homes.count = g->ranges.count = g->gaps.count = g->saves.count = g->frame.slots.count = 0;
    g->frame = (struct frame){.slots = g->frame.slots};
    vec_resize(&g->homes, function->values.count);
    vec_resize(&g->ranges, 1);
    vec_resize(&g->saves, 1);
    vec_resize(&g->gaps, gap_count + 1);
    vec_resize(&g->frame.slots, function->slots.count);
    VEC_EACH (home, &g->homes)
        home->reg = home->wish = NO_REG;
    g->gaps.items[gap_count].next_call = gap_count;
    for (uint32_t position = g->flow.order.count; position--;)
        scan_block(g, position);
    wish_for_parameters(g);

    ir_value classes[WEIGHT_CLASSES] = {0};
    for (ir_value value = function->values.count; --value;) {
        struct home *home = &g->homes.items[value];
        if (home->reg != NO_REG)
            occupy(g, value, home->reg);
        if (!home->weight || home->reg != NO_REG)
            continue;
        home->next = classes[weight_class(home->weight)];
        classes[weight_class(home->weight)] = value;
    }
    for (unsigned class = WEIGHT_CLASSES; class --;)
        for (ir_value value = classes[class]; value; value = g->homes.items[value].next)
            choose_home(g, value);
}

register_set gen_funclet_registers(const struct generator *g)
{
    struct flow_region region = g->flow.regions.items[g->funclet];
    const struct ir_instruction *first = ir_first(g->function, g->flow.order.items[region.begin]);
    const struct ir_instruction *last = ir_last(g->function, g->flow.order.items[region.end - 1]);
    register_set used = 0;
    for (; first <= last; first++)
        used |= g->gaps.items[first - instruction_at(g, 0)].taken;
    return used & g->convention->preserved;
}
