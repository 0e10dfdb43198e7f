#include "aot/ir/dominators.h"

#include "aot/ir/walk.h"

static const uint32_t UNSEEN = UINT32_MAX;

struct search {
    const struct ir_function *function;
    const struct flow *flow;
    struct dominators tree;
    uint32_t *postorder, finished;
};

static bool is_entry(const struct ir_function *function, ir_label label)
{
    return label == 1 || ir_starts_funclet(function, label);
}

static void list_predecessors(struct search *search, struct arena *arena)
{
    const struct flow *flow = search->flow;
    struct dominator_node *nodes = search->tree.nodes;
    uint32_t edge_count = 0;
    for (uint32_t position = 0; position < flow->order.count; position++) {
        nodes[position].first_predecessor = edge_count;
        edge_count += flow->blocks.items[flow->order.items[position]].predecessors;
    }
    search->tree.edges = ARENA_ARRAY(arena, uint32_t, edge_count);
    for (uint32_t position = 0; position < flow->order.count; position++) {
        struct ir_labels next = ir_successors(search->function, flow->order.items[position]);
        for (uint32_t n = 0; n < next.count; n++) {
            struct dominator_node *node = &nodes[flow->blocks.items[next.items[n]].position];
            search->tree.edges[node->first_predecessor + node->predecessors++] = position;
        }
    }
}

static void finish_from(struct search *search, uint32_t position)
{
    struct dominator_node *node = &search->tree.nodes[position];
    if (node->parent == UNSEEN)
        return;
    node->parent = UNSEEN;
    struct ir_labels next = ir_successors(search->function, search->flow->order.items[position]);
    for (uint32_t n = 0; n < next.count; n++)
        finish_from(search, search->flow->blocks.items[next.items[n]].position);
    search->postorder[search->finished++] = position;
    node->finish = search->finished;
}

static uint32_t common_dominator(const struct dominator_node *nodes, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (nodes[a].finish < nodes[b].finish)
            a = nodes[a].parent;
        else
            b = nodes[b].parent;
    }
    return a;
}

/* Gives whether its dominator changed. */
static bool refine(struct search *search, uint32_t position)
{
    struct dominator_node *nodes = search->tree.nodes, *node = &nodes[position];
    uint32_t parent = is_entry(search->function, search->flow->order.items[position])
                          ? search->tree.root
                          : UNSEEN;
    for (uint32_t i = 0; i < node->predecessors; i++) {
        uint32_t from = search->tree.edges[node->first_predecessor + i];
        if (nodes[from].parent != UNSEEN)
            parent = parent == UNSEEN ? from : common_dominator(nodes, from, parent);
    }
    bool has_changed = parent != node->parent;
    node->parent = parent;
    return has_changed;
}

struct dominators dominators_find(struct ir_function *function, const struct flow *flow)
{
    uint32_t count = flow->order.count;
    struct dominator_node *nodes = ARENA_ARRAY(&function->arena, struct dominator_node, count + 1);
    struct search search = {
        function, flow, {count, nodes}, ARENA_ARRAY(&function->arena, uint32_t, count)};
    list_predecessors(&search, &function->arena);
    for (uint32_t position = 0; position < count; position++) {
        if (is_entry(function, flow->order.items[position]))
            finish_from(&search, position);
    }
    nodes[count].finish = count + 1;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = search.finished; i--;)
            has_changed |= refine(&search, search.postorder[i]);
    }
    for (uint32_t i = 0; i < search.finished; i++) {
        struct dominator_node *node = &nodes[search.postorder[i]];
        node->next_sibling = nodes[node->parent].first_child;
        nodes[node->parent].first_child = search.postorder[i] + 1;
    }
    return search.tree;
}
