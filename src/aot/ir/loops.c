#include "aot/ir/loops.h"

#include "aot/ir/build.h"
#include "aot/ir/walk.h"

enum { MOST_BLOCKS = 1000, ORDER_STEP = 4, REGISTERS_FOR_TEMPORARIES = 3 };

static bool holds_position(const struct loop *loop, uint32_t position)
{
    return position >= loop->first && position <= loop->last;
}

bool loop_holds(const struct loop_pass *pass, const struct loop *loop, ir_label label)
{
    return label < pass->flow->blocks.count && pass->flow->blocks.items[label].reached &&
           holds_position(loop, pass->flow->blocks.items[label].position);
}

/* 0 unless plain jumps enter the loop, and all at one block. */
static ir_label only_entry(const struct ir_function *function, const struct flow *flow,
                           const struct loop *loop)
{
    ir_label entry = 0;
    for (uint32_t position = 0; position < flow->order.count; position++) {
        ir_label label = flow->order.items[position];
        bool is_plain = ir_op_is(ir_last(function, label)->op, IR_JUMPS);
        struct ir_labels next = ir_successors(function, label);
        if (holds_position(loop, position)) {
            if ((next.count && !is_plain) || ir_starts_funclet(function, label))
                return 0;
            continue;
        }
        for (const ir_label *target = next.items; target < next.items + next.count; target++) {
            if (!holds_position(loop, flow->blocks.items[*target].position))
                continue;
            if (!is_plain || (entry && entry != *target))
                return 0;
            entry = *target;
        }
    }
    return entry;
}

static bool clashes(struct loops earlier, const struct loop *loop)
{
    for (const struct loop *other = earlier.items; other < earlier.items + earlier.count; other++) {
        if (other->entry == loop->entry ||
            holds_position(other, loop->first) != holds_position(other, loop->last))
            return true;
    }
    return false;
}

static void describe(const struct ir_function *function, const struct flow *flow, struct loop *loop)
{
    loop->is_innermost = flow_is_innermost(flow, flow->order.items[loop->first]);
    for (uint32_t position = loop->first; position <= loop->last && !loop->calls; position++) {
        ir_label label = flow->order.items[position];
        IR_EACH (instruction, function, label)
            loop->calls |= instruction->op == IR_CALL && !ir_is_rare(function, label);
    }
}

struct loops loops_find(struct ir_function *function, const struct flow *flow)
{
    if (!flow->has_loop || flow->order.count > MOST_BLOCKS)
        return (struct loops){0};
    struct loops loops = {ARENA_ARRAY(&function->arena, struct loop, flow->order.count)};
    for (uint32_t position = 0; position < flow->order.count; position++) {
        ir_label label = flow->order.items[position], latch = flow->blocks.items[label].latch;
        struct ir_block *block = &function->blocks.items[label];
        block->order = (position + 1) * ORDER_STEP | (block->order & IR_RARE);
        if (!latch)
            continue;
        struct loop loop = {position, flow->blocks.items[latch].position};
        loop.entry = only_entry(function, flow, &loop);
        if (!loop.entry || clashes(loops, &loop))
            continue;
        describe(function, flow, &loop);
        loops.items[loops.count++] = loop;
    }
    return loops;
}

int loop_spare_registers(const struct loop_pass *pass, const struct loop *loop)
{
    const struct liveness *live = pass->live;
    const uint64_t *in = liveness_in(live, pass->flow->blocks.items[loop->entry].position);
    int spare = (int)pass->registers - REGISTERS_FOR_TEMPORARIES;
    EACH_LIVE (bit, live, in)
        spare -= ir_type_of(pass->function, live->globals.items[bit]) <= IR_BYREF;
    return spare;
}

ir_label loop_begin_block(struct ir_function *function, ir_region region, ir_label neighbour,
                          enum side_of_block side)
{
    ir_label label = ir_new_label(function);
    ir_begin_block(function, label, region, function->blocks.items[neighbour].order + side);
    ir_set_il_offset(function, IR_NO_IL_OFFSET);
    return label;
}

void loop_retarget(struct ir_function *function, ir_label block, ir_label from, ir_label to)
{
    struct ir_labels next = ir_successors(function, block);
    for (ir_label *target = next.items; target < next.items + next.count; target++)
        *target = *target == from ? to : *target;
}

void loop_begin_preheader(const struct loop_pass *pass, const struct loop *loop)
{
    struct ir_function *function = pass->function;
    const struct flow *flow = pass->flow;
    struct ir_block entry = function->blocks.items[loop->entry];
    ir_label added =
        loop_begin_block(function, entry.region, flow->order.items[loop->first], BEFORE_BLOCK);
    uint32_t *order = &function->blocks.items[added].order;
    *order = (*order & ~IR_RARE) | (entry.order & IR_RARE);
    for (ir_label label = 1; label < added; label++) {
        if ((label >= flow->blocks.count || flow->blocks.items[label].reached) &&
            !loop_holds(pass, loop, label))
            loop_retarget(function, label, loop->entry, added);
    }
}
