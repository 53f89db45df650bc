#include "reader/stacks.h"

#include <string.h>

void wp_stacks_init(wp_stacks* stacks, wp_budget* budget) {
  *stacks = (wp_stacks){.frames.budget = budget};
  stacks->tree.names = &stacks->frames;
}

uint32_t wp_stacks_child(wp_stacks* stacks, uint32_t parent, const char* name, size_t size) {
  uint32_t frame = wp_names_intern(&stacks->frames, name, size);
  return frame == 0 ? 0 : wp_tree_intern(&stacks->tree, parent, frame);
}

/* How many leading frames `text` has in common with the stack before it. */
static size_t shared_depth(const wp_stacks* stacks, const char* text, size_t size) {
  size_t depth = 0;
  for (size_t start = 0; depth < stacks->last_depth; depth++) {
    size_t end = stacks->last_steps[depth].end;
    if (end >= size || text[end] != ';') break;
    if (memcmp(text + start, stacks->last_text + start, end - start) != 0) break;
    start = end;
  }
  return depth;
}

static int push_step(wp_stacks* stacks, wp_step step) {
  if (stacks->last_depth == WP_MAX_DEPTH) return WP_ETOODEEP;
  if (stacks->last_depth == stacks->last_steps_capacity) {
    wp_step* steps = wp_grow(NULL, stacks->last_steps, &stacks->last_steps_capacity,
                             stacks->last_depth + 1, sizeof(*steps));
    if (steps == NULL) return WP_ENOMEM;
    stacks->last_steps = steps;
  }
  stacks->last_steps[stacks->last_depth++] = step;
  return 0;
}

static int intern_frames(wp_stacks* stacks, const char* text, size_t size, uint32_t* node) {
  char* last_text = wp_grow(NULL, stacks->last_text, &stacks->last_text_capacity, size + 1, 1);
  if (last_text == NULL) return WP_ENOMEM;
  stacks->last_text = last_text;

  stacks->last_depth = shared_depth(stacks, text, size);
  wp_step step = {0, 0};
  if (stacks->last_depth > 0) step = stacks->last_steps[stacks->last_depth - 1];
  memcpy(last_text + step.end, text + step.end, size - step.end);

  for (size_t start = step.end; start < size; start = step.end + 1) {
    const char* separator = memchr(text + start, ';', size - start);
    step.end = separator == NULL ? size : (size_t)(separator - text);
    if (step.end == start) continue;
    step.node = wp_stacks_child(stacks, step.node, text + start, step.end - start);
    int status = step.node == 0 ? WP_ENOMEM : push_step(stacks, step);
    if (status != 0) return status;
  }
  *node = step.node;
  return 0;
}

static uint32_t hash_text(const char* text, size_t size) {
  const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
  uint64_t state = size;
  uint64_t word = 0;
  for (; size >= sizeof(word); text += sizeof(word), size -= sizeof(word)) {
    memcpy(&word, text, sizeof(word));
    state = ((state << 23 | state >> 41) ^ word) * odd;
  }
  memcpy(&word, text, size);
  state = ((state ^ state >> 32) + word) * odd;
  return (uint32_t)((state ^ state >> 32) * odd >> 32);
}

/* Whether the frames of `node`, joined, are exactly `text`. */
static bool spells(const wp_stacks* stacks, uint32_t node, const char* text, size_t size) {
  while (node != 0) {
    const wp_name* name = wp_names_get(&stacks->frames, stacks->tree.nodes[node].name);
    if (name->size > size) return false;
    size -= name->size;
    if (memcmp(text + size, name->bytes, name->size) != 0) return false;
    node = stacks->tree.nodes[node].parent;
    if (node != 0 && (size == 0 || text[--size] != ';')) return false;
  }
  return size == 0;
}

static int remember(wp_stacks* stacks, uint32_t hash, uint32_t node) {
  wp_budget* budget = stacks->frames.budget;
  uint32_t* nodes = wp_grow(budget, stacks->seen_nodes, &stacks->seen_capacity,
                            (size_t)wp_index_peek(&stacks->seen) + 1, sizeof(*nodes));
  if (nodes == NULL) return WP_ENOMEM;
  stacks->seen_nodes = nodes;
  uint32_t id = wp_index_add(&stacks->seen, budget, hash);
  if (id == 0) return WP_ENOMEM;
  nodes[id] = node;
  return 0;
}

int wp_stacks_intern(wp_stacks* stacks, const char* text, size_t size, uint32_t* node) {
  const wp_index* seen = &stacks->seen;
  uint32_t hash = hash_text(text, size);
  for (uint32_t id = wp_index_first(seen, hash); id != 0; id = wp_index_next(seen, id)) {
    if (seen->entries[id].hash == hash && spells(stacks, stacks->seen_nodes[id], text, size)) {
      *node = stacks->seen_nodes[id];
      return 0;
    }
  }
  int status = intern_frames(stacks, text, size, node);
  /* A text with empty frames would never be found again. */
  return status == 0 && spells(stacks, *node, text, size) ? remember(stacks, hash, *node) : status;
}

void wp_stacks_destroy(wp_stacks* stacks) {
  wp_budget* budget = stacks->frames.budget;
  wp_tree_destroy(&stacks->tree);
  wp_names_destroy(&stacks->frames);
  wp_index_destroy(&stacks->seen, budget);
  wp_free(budget, stacks->seen_nodes, stacks->seen_capacity * sizeof(*stacks->seen_nodes));
  wp_free(NULL, stacks->last_text, 0);
  wp_free(NULL, stacks->last_steps, 0);
  wp_stacks_init(stacks, budget);
}
