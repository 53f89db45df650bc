#include "reader/stacks.h"

#include <string.h>

#define SEEN_BYTES (32 * 1024 * 1024)

void wp_stacks_init(wp_stacks* stacks, wp_budget* budget) {
  *stacks = (wp_stacks){.frames.budget = budget, .seen_budget.limit = SEEN_BYTES};
  stacks->tree.names = &stacks->frames;
  stacks->seen.budget = &stacks->seen_budget;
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

/* Where the node of `text` is remembered (0 until it is known), or NULL if there is no room. */
static uint32_t* seen_slot(wp_stacks* stacks, const char* text, size_t size) {
  uint32_t id = wp_names_intern(&stacks->seen, text, size);
  if (id == 0) return NULL;
  if (id >= stacks->seen_capacity) {
    uint32_t* nodes =
        wp_grow(NULL, stacks->seen_nodes, &stacks->seen_capacity, (size_t)id + 1, sizeof(*nodes));
    if (nodes == NULL) return NULL;
    stacks->seen_nodes = nodes;
  }
  return &stacks->seen_nodes[id];
}

int wp_stacks_intern(wp_stacks* stacks, const char* text, size_t size, uint32_t* node) {
  uint32_t* slot = seen_slot(stacks, text, size);
  if (slot != NULL && *slot != 0) {
    *node = *slot;
    return 0;
  }
  int status = intern_frames(stacks, text, size, node);
  if (status == 0 && slot != NULL) *slot = *node;
  return status;
}

void wp_stacks_destroy(wp_stacks* stacks) {
  wp_tree_destroy(&stacks->tree);
  wp_names_destroy(&stacks->frames);
  wp_names_destroy(&stacks->seen);
  wp_free(NULL, stacks->seen_nodes, 0);
  wp_free(NULL, stacks->last_text, 0);
  wp_free(NULL, stacks->last_steps, 0);
  wp_stacks_init(stacks, stacks->frames.budget);
}
