#include "aot/ir/flow.h"

#include "aot/ir/walk.h"

enum {
    LONGEST_JUMP_CHAIN = 4,
    LOOP_WEIGHT_BITS = 3,
    DEEPEST_LOOP = 6,
    REGION_ITEM = 1 << 30, /* marks a list's item as a region rather than a block */
};

void flow_free(struct flow *flow)
{
    vec_free(&flow->order);
    vec_free(&flow->blocks);
    vec_free(&flow->regions);
    vec_free(&flow->keys);
}

static ir_label past_jumps(const struct ir_function *function, ir_region region, ir_label label)
{
    for (int step = 0; step < LONGEST_JUMP_CHAIN; step++) {
        const struct ir_instruction *first = ir_first(function, label);
        if (function->blocks.items[label].region != region)
            break;
        while (first->op == IR_NOP)
            first++;
        if (first->op != IR_JUMP)
            break;
        label = first->targets[0];
    }
    return label;
}

static void reach(struct flow *flow, ir_label label)
{
    struct flow_block *block = &flow->blocks.items[label];
    block->predecessors++;
    if (!block->reached)
        vec_push(&flow->order, label);
    block->reached = true;
}

static void reach_handlers(struct flow *flow, const struct ir_function *function, ir_region region)
{
    const struct ir_region_info *regions = function->regions.items;
    for (; region && !flow->regions.items[region].reached; region = regions[region].parent) {
        flow->regions.items[region].reached = true;
        VEC_EACH (clause, &function->clauses) {
            if (clause->protected != region)
                continue;
            flow->has_funclets = true;
            reach(flow, regions[clause->handler].entry);
            if (clause->filter)
                reach(flow, regions[clause->filter].entry);
        }
    }
}

static void find_reached(struct flow *flow, struct ir_function *function)
{
    reach(flow, 1);
    for (size_t i = 0; i < flow->order.count; i++) {
        ir_label label = flow->order.items[i];
        ir_region region = function->blocks.items[label].region;
        reach_handlers(flow, function, region);
        struct ir_labels next = ir_successors(function, label);
        enum ir_op op = ir_last(function, label)->op;
        bool is_plain = ir_op_is(op, IR_JUMPS);
        for (uint32_t n = 0; n < next.count; n++) {
            if (is_plain)
                next.items[n] = past_jumps(function, region, next.items[n]);
            reach(flow, next.items[n]);
            flow->blocks.items[next.items[n]].follows_catch |= op == IR_END_CATCH;
        }
    }
}

struct ordering {
    const struct ir_block *blocks;
    uint32_t mask;
};

static int compare_blocks(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    const struct ir_block *a = ordering->blocks + *(const ir_label *)left;
    const struct ir_block *b = ordering->blocks + *(const ir_label *)right;
    uint32_t first = a->order & ordering->mask, second = b->order & ordering->mask;
    return first != second ? ORDER_OF(first, second) : ORDER_OF(a->first, b->first);
}

static uint32_t *next_of(struct flow *flow, uint32_t item)
{
    return item & REGION_ITEM ? &flow->regions.items[item - REGION_ITEM].next
                              : &flow->blocks.items[item].next;
}

static void list_add(struct flow *flow, struct flow_list *list, uint32_t item)
{
    *(list->first ? next_of(flow, list->last) : &list->first) = item;
    list->last = item;
}

static void list_by_region(struct flow *flow, const struct ir_function *function)
{
    const struct ir_region_info *regions = function->regions.items;
    VEC_EACH (label, &flow->order) {
        ir_region region = function->blocks.items[*label].region;
        struct flow_region *own = &flow->regions.items[region];
        bool is_cold = *label != 1 && ir_last(function, *label)->op == IR_CALL;
        list_add(flow, is_cold ? &own->cold : &own->usual, *label);
        for (; regions[region].kind == IR_TRY && !flow->regions.items[region].listed;
             region = regions[region].parent) {
            flow->regions.items[region].listed = true;
            list_add(flow, &flow->regions.items[regions[region].parent].usual,
                     region | REGION_ITEM);
        }
    }
}

static void place_region(struct flow *flow, ir_region index)
{
    struct flow_region *region = &flow->regions.items[index];
    region->begin = flow->order.count;
    const uint32_t firsts[] = {region->usual.first, region->cold.first};
    for (size_t list = 0; list < COUNT_OF(firsts); list++)
        for (uint32_t item = firsts[list]; item; item = *next_of(flow, item)) {
            if (item & REGION_ITEM) {
                place_region(flow, item - REGION_ITEM);
                continue;
            }
            flow->blocks.items[item].position = flow->order.count;
            vec_push(&flow->order, item);
        }
    region->end = flow->order.count;
}

/* A loop is the run from a block to the last one that jumps back to it, rare ones aside. */
static void measure_loops(struct flow *flow, const struct ir_function *function)
{
    struct flow_block *blocks = flow->blocks.items;
    flow->keys.count = 0;
    vec_resize(&flow->keys, flow->order.count + 1);
    uint64_t *depth_changes = flow->keys.items;
    for (uint32_t position = flow->order.count; position--;) {
        ir_label label = flow->order.items[position];
        if (!ir_op_is(ir_last(function, label)->op, IR_JUMPS))
            continue;
        struct ir_labels next = ir_successors(function, label);
        for (uint32_t n = 0; n < next.count; n++) {
            struct flow_block *head = &blocks[next.items[n]];
            flow->has_loop |= head->position <= position;
            if (head->position > position || head->latch || ir_is_rare(function, label))
                continue;
            head->latch = label;
            depth_changes[head->position]++;
            depth_changes[position + 1]--;
        }
    }
    uint64_t depth = 0;
    VEC_EACH (label, &flow->order) {
        blocks[*label].loop_depth = depth += *depth_changes++;
        blocks[*label].weight = 1U << MIN_OF(depth, DEEPEST_LOOP) * LOOP_WEIGHT_BITS;
    }
}

bool flow_is_innermost(const struct flow *flow, ir_label label)
{
    const struct flow_block *blocks = flow->blocks.items, *top = &blocks[label];
    for (uint32_t position = top->position; top->latch && position < blocks[top->latch].position;) {
        if (blocks[flow->order.items[++position]].latch)
            return false;
    }
    return top->latch;
}

void flow_order(struct flow *flow, struct ir_function *function)
{
    flow->order.count = flow->blocks.count = flow->regions.count = 0;
    flow->has_loop = flow->has_funclets = false;
    vec_resize(&flow->blocks, function->blocks.count);
    vec_resize(&flow->regions, function->regions.count);
    find_reached(flow, function);
    sort_items_with(
        flow->order.items + 1, flow->order.count - 1, sizeof(ir_label), compare_blocks,
        &(struct ordering){function->blocks.items, flow->sets_rare_aside ? UINT32_MAX : ~IR_RARE});
    list_by_region(flow, function);
    flow->order.count = 0;
    place_region(flow, 0);
    VEC_EACH (clause, &function->clauses) {
        if (clause->filter)
            place_region(flow, clause->filter);
        place_region(flow, clause->handler);
    }
    measure_loops(flow, function);
}
