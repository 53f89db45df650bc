#include "core/tree.h"

static wp_budget* budget_of(const wp_tree* tree) {
  return tree->names == NULL ? NULL : tree->names->budget;
}

static uint32_t hash_node(uint32_t parent, uint32_t name) {
  uint64_t key = ((uint64_t)parent << 32 | name) * UINT64_C(0x9e3779b97f4a7c15);
  return (uint32_t)((key ^ key >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

static uint32_t find(const wp_tree* tree, uint32_t parent, uint32_t name) {
  const wp_index* index = &tree->index;
  uint32_t id = wp_tree_adjacent_child(tree, parent);
  if (id != 0 && tree->nodes[id].name == name) return id;

  for (id = wp_index_first(index, hash_node(parent, name)); id != 0;
       id = wp_index_next(index, id)) {
    if (tree->nodes[id].parent == parent && tree->nodes[id].name == name) break;
  }
  return id;
}

uint32_t wp_tree_intern(wp_tree* tree, uint32_t parent, uint32_t name) {
  wp_index* index = &tree->index;
  uint32_t id = find(tree, parent, name);
  if (id != 0) {
    wp_index_retain(index, id);
    return id;
  }

  wp_budget* budget = budget_of(tree);
  wp_node* nodes = wp_grow(budget, tree->nodes, &tree->capacity, (size_t)wp_index_peek(index) + 1,
                           sizeof(*nodes));
  if (nodes == NULL) return 0;
  tree->nodes = nodes;

  id = wp_index_peek(index) == parent + 1 ? wp_index_add_unlisted(index, budget)
                                          : wp_index_add(index, budget, hash_node(parent, name));
  if (id == 0) return 0;
  nodes[id] = (wp_node){parent, name};
  if (parent != 0) wp_index_retain(index, parent);
  if (tree->names != NULL) wp_names_retain(tree->names, name);
  return id;
}

void wp_tree_release(wp_tree* tree, uint32_t id) {
  while (id != 0 && wp_index_release(&tree->index, id)) {
    if (tree->names != NULL) wp_names_release(tree->names, tree->nodes[id].name);
    uint32_t parent = tree->nodes[id].parent;
    tree->nodes[id].parent = id; /* An unused node is nobody's adjacent child. */
    id = parent;
  }
}

void wp_tree_destroy(wp_tree* tree) {
  wp_budget* budget = budget_of(tree);
  wp_free(budget, tree->nodes, tree->capacity * sizeof(*tree->nodes));
  wp_index_destroy(&tree->index, budget);
  *tree = (wp_tree){.names = tree->names};
}
