/* The allocator gives a value one home for its whole life. So what happens outside an innermost
 * loop can cost a variable its register inside: a handler shares it, it lives across many calls,
 * or another loop has better uses for the register. Such a variable is copied in front of the loop,
 * and back on the ways out if the loop assigns it. A handler may read a shared one at any time, so
 * that is copied back after each assignment. */
#include "aot/ir/build.h"
#include "aot/ir/loops.h"
#include "aot/ir/walk.h"

struct global {
    uint64_t call_weight; /* of the calls that it lives across */
    bool is_in_the_way;   /* it passes unused through a loop that is short of registers */
    /* For the loop in hand. */
    uint64_t weight;
    bool is_assigned;
    ir_value inside;
};

struct splitter {
    const struct loop_pass *pass;
    const struct liveness *live;
    struct global *globals; /* by bit, plus one; the first stands for all other values */
};

static struct global *global_of(const struct splitter *s, ir_value value)
{
    return &s->globals[value < s->live->values.count ? s->live->values.items[value].global : 0];
}

static uint32_t weight_of(const struct splitter *s, ir_label label)
{
    return ir_is_rare(s->pass->function, label) ? 0 : s->pass->flow->blocks.items[label].weight;
}

/* A block that this pass has added only copies, and then jumps. */
static const uint64_t *live_into(const struct splitter *s, ir_label label)
{
    const struct flow *flow = s->pass->flow;
    while (label >= flow->blocks.count)
        label = ir_last(s->pass->function, label)->targets[0];
    return liveness_in(s->live, flow->blocks.items[label].position);
}

static void weigh_calls(struct splitter *s)
{
    const struct flow *flow = s->pass->flow;
    for (uint32_t position = 0; position < flow->order.count; position++) {
        ir_label label = flow->order.items[position];
        uint64_t weight = 0;
        IR_EACH (instruction, s->pass->function, label)
            weight += instruction->op == IR_CALL ? weight_of(s, label) : 0;
        if (weight)
            EACH_LIVE (bit, s->live, liveness_out(s->live, position))
                s->globals[bit + 1].call_weight += weight;
    }
}

static void weigh_uses(struct splitter *s, const struct loop *loop)
{
    for (struct global *each = s->globals; each <= s->globals + s->live->globals.count; each++)
        *each = (struct global){each->call_weight, each->is_in_the_way};
    for (uint32_t position = loop->first; position <= loop->last; position++) {
        ir_label label = s->pass->flow->order.items[position];
        IR_EACH (instruction, s->pass->function, label) {
            IR_EACH_USE (use, instruction)
                global_of(s, *use)->weight += weight_of(s, label);
            global_of(s, instruction->result)->is_assigned = true;
        }
    }
}

static void find_those_in_the_way(struct splitter *s)
{
    LOOPS_EACH (loop, s->pass) {
        if (!loop->is_innermost || loop_spare_registers(s->pass, loop) >= 0)
            continue;
        weigh_uses(s, loop);
        EACH_LIVE (bit, s->live, live_into(s, loop->entry))
            s->globals[bit + 1].is_in_the_way |= !s->globals[bit + 1].weight;
    }
}

static bool is_shared(const struct splitter *s, ir_value value)
{
    return s->live->values.items[value].shared;
}

/* Gives whether it chose any. */
static bool copy_in(struct splitter *s, const struct loop *loop)
{
    struct ir_function *function = s->pass->function;
    EACH_LIVE (bit, s->live, live_into(s, loop->entry)) {
        ir_value value = s->live->globals.items[bit];
        struct global *global = &s->globals[bit + 1];
        bool suffers_calls = !loop->calls && 2 * global->call_weight >= global->weight;
        if (!global->weight || !(is_shared(s, value) || global->is_in_the_way || suffers_calls))
            continue;
        if (!function->current)
            loop_begin_preheader(s->pass, loop);
        global->inside = ir_move(function, ir_type_of(function, value), value);
    }
    if (!function->current)
        return false;
    ir_jump(function, loop->entry);
    return true;
}

static void rename_in(struct splitter *s, ir_label label)
{
    struct ir_function *function = s->pass->function;
    struct ir_block old = function->blocks.items[label];
    ir_begin_block(function, label, old.region, old.order);
    for (uint32_t i = old.first; i < old.first + old.count; i++) {
        struct ir_instruction instruction = function->instructions.items[i];
        IR_EACH_USE (use, &instruction)
            *use = global_of(s, *use)->inside ? global_of(s, *use)->inside : *use;
        ir_value outside = instruction.result, inside = global_of(s, outside)->inside;
        instruction.result = inside ? inside : outside;
        if (instruction.op != IR_NOP)
            ir_append(function, &instruction);
        if (inside && is_shared(s, outside))
            ir_assign(function, outside, inside);
    }
}

/* Gives where the way out of the loop goes from now on. */
static ir_label copy_back(struct splitter *s, const struct loop *loop, ir_label from, ir_label to)
{
    struct ir_function *function = s->pass->function;
    ir_label added = 0;
    EACH_LIVE (bit, s->live, live_into(s, to)) {
        ir_value value = s->live->globals.items[bit];
        struct global global = s->globals[bit + 1];
        if (!global.inside || !global.is_assigned || is_shared(s, value))
            continue;
        if (!added)
            added = loop_begin_block(function, function->blocks.items[from].region,
                                     s->pass->flow->order.items[loop->last], AFTER_BLOCK);
        ir_assign(function, value, global.inside);
    }
    if (!added)
        return to;
    /* Only the latch runs into its way out. */
    if (from != s->pass->flow->order.items[loop->last])
        function->blocks.items[added].order++;
    ir_jump(function, to);
    return added;
}

static bool split_around(struct splitter *s, const struct loop *loop)
{
    struct ir_function *function = s->pass->function;
    weigh_uses(s, loop);
    if (!copy_in(s, loop))
        return false;
    for (uint32_t position = loop->first; position <= loop->last; position++) {
        ir_label label = s->pass->flow->order.items[position];
        rename_in(s, label);
        ir_label first_added = function->blocks.count;
        for (uint32_t n = 0; n < ir_successors(function, label).count; n++) {
            ir_label to = ir_successors(function, label).items[n];
            if (to < first_added && !loop_holds(s->pass, loop, to))
                loop_retarget(function, label, to, copy_back(s, loop, label, to));
        }
    }
    return true;
}

bool split_live_ranges(const struct loop_pass *pass)
{
    struct splitter s = {
        pass, pass->live,
        ARENA_ARRAY(&pass->function->arena, struct global, pass->live->globals.count + 1)};
    weigh_calls(&s);
    find_those_in_the_way(&s);
    bool has_changed = false;
    LOOPS_EACH (loop, pass)
        has_changed |= loop->is_innermost && split_around(&s, loop);
    return has_changed;
}
