#include "aot/mark/graph.h"

#include "types/spell.h"

void graph_free(struct graph *graph)
{
    vec_free(&graph->nodes);
    vec_free(&graph->positions);
}

uint32_t graph_find(const struct graph *graph, const struct method *method)
{
    return method->id < graph->positions.count ? graph->positions.items[method->id] : 0;
}

bool graph_add(struct graph *graph, const struct method *method, uint32_t parent, const char *cause)
{
    if (graph_find(graph, method))
        return false;
    uint32_t distance = parent ? graph->nodes.items[parent - 1].distance + 1 : 0;
    vec_push(&graph->nodes, (struct node){method, cause, parent, distance});
    if (method->id >= graph->positions.count)
        vec_resize(&graph->positions, 2 * (size_t)method->id + 1);
    graph->positions.items[method->id] = graph->nodes.count;
    return true;
}

void graph_explain(const struct graph *graph, uint32_t index, struct buffer *out)
{
    const struct node *node = &graph->nodes.items[index];
    method_spell(out, node->method, SPELL_SHORT);
    for (; node->parent; node = &graph->nodes.items[node->parent - 1]) {
        buffer_format(out, "\n  %s ", node->cause);
        method_spell(out, graph->nodes.items[node->parent - 1].method, SPELL_SHORT);
    }
    buffer_format(out, "\n  %s\n", node->cause);
}
