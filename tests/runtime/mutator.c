#include "mutator.h"

void (*on_finalize)(struct node *node);

static void finalize_node(struct native_object *object)
{
    if (on_finalize)
        on_finalize((struct node *)object);
}

static const uint32_t CHILDREN[] = {offsetof(struct node, left), offsetof(struct node, right)};
static const uint32_t WHOLE_ELEMENT[] = {0};
enum { NODE_SIZE = NATIVE_HEADER_SIZE + sizeof(struct node) };

const struct native_type NODE = {NATIVE_HAS_REFERENCES, NODE_SIZE, 2, .references = CHILDREN};
const struct native_type FINALIZABLE_NODE = {NATIVE_HAS_REFERENCES | NATIVE_HAS_FINALIZER,
                                             NODE_SIZE, 2, .references = CHILDREN,
                                             .finalize = finalize_node};
const struct native_type BYTE_ARRAY = {NATIVE_HAS_COMPONENTS | NATIVE_VECTOR | 1,
                                       NATIVE_VECTOR_BASE_SIZE};
const struct native_type NODE_ARRAY = {NATIVE_HAS_COMPONENTS | NATIVE_VECTOR | sizeof(void *),
                                       NATIVE_VECTOR_BASE_SIZE, 1, .references = WHOLE_ELEMENT};

struct node *node_new(const struct native_type *type, uint64_t id)
{
    struct node *node = (struct node *)collector_allocate(type, 0);
    node->id = id;
    node->seal = ~id;
    return node;
}

struct node *tree_new(const struct native_type *type, uint64_t id, unsigned depth)
{
    struct node *root = node_new(type, id);
    if (!depth)
        return root;
    struct anchor anchor = anchor_holding(&root->object);
    anchor_push(&anchor);
    root->left = tree_new(&NODE, id, depth - 1);
    root->right = tree_new(&NODE, id, depth - 1);
    anchor_pop(&anchor);
    return root;
}

bool tree_is_whole(const struct node *root, uint64_t id)
{
    return !root || (root->id == id && root->seal == ~id && tree_is_whole(root->left, id) &&
                     tree_is_whole(root->right, id));
}
