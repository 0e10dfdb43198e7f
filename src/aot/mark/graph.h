/* The methods to compile, each with what pulled it in. Roots are added first; what a method depends
 * on is known once it is lowered, so marking and compiling take turns until nothing is new. Nodes
 * are added in an order that no thread's timing affects. A zeroed graph is empty. */
#pragma once

#include "base/hash.h"
#include "types/members.h"

struct node {
    const struct method *method;
    const char *cause; /* of a root, why it is one; else what `parent` does with it */
    uint32_t parent;   /* its index plus one; 0 for a root */
    uint32_t distance; /* from its root */
};

struct graph {
    VEC(struct node) nodes;
    u32_vec positions; /* by method id: the node's index plus one */
};

void graph_free(struct graph *graph);
/* The node's index plus one, or 0. */
uint32_t graph_find(const struct graph *graph, const struct method *method);
/* False if the method is there already. */
bool graph_add(struct graph *graph, const struct method *method, uint32_t parent,
               const char *cause);
/* Appends a line for the node and for each of its ancestors. */
void graph_explain(const struct graph *graph, uint32_t index, struct buffer *out);
