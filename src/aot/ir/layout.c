#include "aot/ir/layout.h"

#include "aot/ir/walk.h"

/* A side that is set aside takes two jumps, and spares the other way one. */
enum { SELDOM_SHARE = 3, LEAST_EVIDENCE = 16, USUAL_WEIGHT = 4 };

/* By which forward edges a block is reached. */
enum { SELDOM_WAY = 1, USUAL_WAY = 2 };

static bool is_seldom_taken(const struct ir_function *function, const struct flow *flow,
                            ir_label label, unsigned way)
{
    const struct ir_instruction *branch = ir_last(function, label);
    const struct ir_block *blocks = function->blocks.items;
    uint64_t runs = blocks[label].runs;
    if (branch->op != IR_BRANCH || runs < LEAST_EVIDENCE)
        return false;
    ir_label taken = branch->targets[way], other = branch->targets[!way];
    if (flow->blocks.items[other].loop_depth < flow->blocks.items[label].loop_depth)
        return false;
    if (blocks[taken].runs && (uint64_t)SELDOM_SHARE * blocks[taken].runs < runs)
        return true;
    return flow->blocks.items[other].predecessors == 1 && blocks[other].runs < runs &&
           SELDOM_SHARE * (runs - blocks[other].runs) < runs;
}

void lay_out_blocks(struct ir_function *function, struct flow *flow)
{
    uint8_t *ways = ARENA_ARRAY(&function->arena, uint8_t, function->blocks.count);
    uint32_t *weights = ARENA_ARRAY(&function->arena, uint32_t, function->blocks.count);
    VEC_EACH (label, &flow->order) {
        const struct flow_block *block = &flow->blocks.items[*label];
        bool is_seldom = block->loop_depth && ways[*label] == SELDOM_WAY;
        weights[*label] = ir_is_rare(function, *label) ? 1
                          : is_seldom                  ? block->weight
                                                       : block->weight * USUAL_WEIGHT;
        function->blocks.items[*label].order |= is_seldom ? IR_RARE : 0;
        struct ir_labels next = ir_successors(function, *label);
        for (uint32_t way = 0; way < next.count; way++)
            ways[next.items[way]] |=
                ir_is_rare(function, *label) ? (is_seldom ? SELDOM_WAY : 0)
                : block->loop_depth && is_seldom_taken(function, flow, *label, way) ? SELDOM_WAY
                                                                                    : USUAL_WAY;
    }
    flow->sets_rare_aside = true;
    flow_order(flow, function);
    VEC_EACH (label, &flow->order)
        flow->blocks.items[*label].weight = weights[*label];
}
