#include "core/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* What a typical malloc adds to a block. It matters for the many small names. */
#define BLOCK_OVERHEAD 16

static bool affordable(const wp_budget* budget, size_t size) {
  return budget == NULL || (size <= budget->limit && budget->used <= budget->limit - size);
}

void* wp_alloc(wp_budget* budget, size_t size) {
  if (size > SIZE_MAX / 2 || !affordable(budget, size + BLOCK_OVERHEAD)) return NULL;
  void* block = calloc(1, WP_MAX(size, 1));
  if (block != NULL && budget != NULL) budget->used += size + BLOCK_OVERHEAD;
  return block;
}

void wp_free(wp_budget* budget, void* block, size_t size) {
  if (block != NULL && budget != NULL) budget->used -= size + BLOCK_OVERHEAD;
  free(block);
}

bool wp_may_grow(const wp_budget* budget, size_t size) {
  return budget == NULL || affordable(budget, size + budget->limit / 4);
}

void* wp_grow(wp_budget* budget, void* items, size_t* capacity, size_t count, size_t item_size) {
  if (count <= *capacity) return items;
  if (count > SIZE_MAX / 4 / item_size) return NULL;

  size_t wanted = WP_MAX(count, WP_MAX(*capacity + *capacity / 2, 16));
  size_t added = (wanted - *capacity) * item_size;
  size_t cost = added + (items == NULL ? BLOCK_OVERHEAD : 0);
  if (!wp_may_grow(budget, cost)) return NULL;

  char* grown = realloc(items, wanted * item_size);
  if (grown == NULL) return NULL;
  memset(grown + *capacity * item_size, 0, added);
  if (budget != NULL) budget->used += cost;
  *capacity = wanted;
  return grown;
}
