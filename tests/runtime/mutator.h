/* What a program needs to use the heap from C, as compiled code would: types, and trees of nodes
 * that can tell when they have been freed. All of it is for managed threads. */
#pragma once

#include "runtime/collector.h"
#include "runtime/finalizers.h"
#include "runtime/handles.h"
#include "runtime/threads.h"

struct node {
    struct native_object object;
    struct node *left, *right;
    uint64_t id, seal;
};

extern const struct native_type NODE, FINALIZABLE_NODE, BYTE_ARRAY, NODE_ARRAY;
/* What FINALIZABLE_NODE's finalizer calls, if anything. */
extern void (*on_finalize)(struct node *node);

struct node *node_new(const struct native_type *type, uint64_t id);
/* A full tree of nodes that all have this id; only its root is of `type`. */
struct node *tree_new(const struct native_type *type, uint64_t id, unsigned depth);
/* False if one of its nodes has been overwritten or reused. */
bool tree_is_whole(const struct node *root, uint64_t id);

static inline struct node *node_of(npgo_handle *handle)
{
    return (struct node *)handle_get(handle);
}

/* A quick generator, one state for each thread. */
static inline uint32_t pick(uint64_t *state, uint32_t bound)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(*state >> 33) % bound;
}
