/* A queue of equal-sized items in time order. Every item starts with its wp_time. */
#ifndef WP_CORE_RING_H
#define WP_CORE_RING_H

#include "core/clock.h"
#include "core/memory.h"

typedef struct {
  wp_budget* budget;
  char* items;
  size_t item_size;
  size_t capacity;
  size_t first;
  size_t count;
} wp_ring;

int wp_ring_init(wp_ring* ring, wp_budget* budget, size_t item_size, size_t capacity);
void wp_ring_destroy(wp_ring* ring);

/* Position 0 is the oldest item. */
static inline void* wp_ring_at(const wp_ring* ring, size_t position) {
  size_t slot = ring->first + position;
  return ring->items + (slot < ring->capacity ? slot : slot - ring->capacity) * ring->item_size;
}

/* Copies `item` to the end, growing the ring if it is full. */
int wp_ring_push(wp_ring* ring, const void* item);

/* Forgets the oldest item. */
void wp_ring_shift(wp_ring* ring);

/* The position of the first item at or after `time`: the count if there is none. */
size_t wp_ring_find(const wp_ring* ring, wp_time time);

#endif
