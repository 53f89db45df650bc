/* Interned, reference-counted stacks. A stack is a node: a frame's name on top of a shorter stack.
 * Node 0 is the empty stack. While nothing is released, ids count up, so parents come first. */
#ifndef WP_CORE_TREE_H
#define WP_CORE_TREE_H

#include "core/names.h"

typedef struct {
  uint32_t parent;
  uint32_t name;
} wp_node;

/* All zeroes, plus the names, is an empty tree. It spends from the budget of its names. With no
 * names, a node's name is any number, and there is no budget. */
typedef struct {
  wp_names* names;
  wp_index index;
  wp_node* nodes; /* By id, from 1 to index.last_id. */
  size_t capacity;
} wp_tree;

/* The child of `parent` that has the very next id, or 0. A new stack's frames are added one after
 * another, so most nodes are such a child. They are found this way and take no room in a bucket. */
static inline uint32_t wp_tree_adjacent_child(const wp_tree* tree, uint32_t parent) {
  uint32_t id = parent + 1;
  return id <= tree->index.last_id && tree->nodes[id].parent == parent ? id : 0;
}

/* Returns the stack of `name` called from `parent` with one more reference, or 0 for lack of
 * memory. A node holds its own references to its parent and its name. */
uint32_t wp_tree_intern(wp_tree* tree, uint32_t parent, uint32_t name);

/* Frees the node with its last reference, and likewise its callers and names. `id` may be 0. */
void wp_tree_release(wp_tree* tree, uint32_t id);

/* Frees every node and leaves an empty tree. It does not touch the names: destroy them with it. */
void wp_tree_destroy(wp_tree* tree);

#endif
