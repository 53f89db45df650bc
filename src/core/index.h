/* A hash index that hands out small ids: the bookkeeping under both the names and the stack tree.
 *
 * It stores hashes and reference counts only. Its user keeps the keys in an array by id, and
 * compares them while walking wp_index_first() and wp_index_next(). Id 0 is never handed out.
 */
#ifndef WP_CORE_INDEX_H
#define WP_CORE_INDEX_H

#include <stdbool.h>
#include <stdint.h>

#include "core/memory.h"

typedef struct {
  uint32_t hash;
  uint32_t next; /* In its bucket, or in the list of unused ids. */
  uint32_t refs; /* 0 while unused. Sticks at UINT32_MAX. */
} wp_index_entry;

/* All zeroes is an empty index. */
typedef struct {
  wp_index_entry* entries;
  size_t capacity;
  uint32_t* buckets;
  uint32_t bucket_count; /* 0 or a power of two. */
  uint32_t last_id;      /* The highest id ever handed out. */
  uint32_t unused;       /* Head of the list of unused ids. */
  uint32_t count;        /* Ids in use. */
  uint32_t listed;       /* Those of them that are in a bucket. */
} wp_index;

/* The id that the next wp_index_add() will return. Without removals, ids count up from 1. */
static inline uint32_t wp_index_peek(const wp_index* index) {
  return index->unused != 0 ? index->unused : index->last_id + 1;
}

/* Candidates for `hash`, until 0. */
static inline uint32_t wp_index_first(const wp_index* index, uint32_t hash) {
  return index->bucket_count == 0 ? 0 : index->buckets[hash & (index->bucket_count - 1)];
}

static inline uint32_t wp_index_next(const wp_index* index, uint32_t id) {
  return index->entries[id].next;
}

static inline void wp_index_retain(wp_index* index, uint32_t id) {
  if (index->entries[id].refs != UINT32_MAX) index->entries[id].refs++;
}

/* Returns a new id with one reference, or 0 for lack of memory. */
uint32_t wp_index_add(wp_index* index, wp_budget* budget, uint32_t hash);

/* Likewise, for a key that its user can find without a hash. It is never among the candidates. */
uint32_t wp_index_add_unlisted(wp_index* index, wp_budget* budget);

/* Drops a reference. Returns true if it was the last, and the id is unused again. */
bool wp_index_release(wp_index* index, uint32_t id);

void wp_index_destroy(wp_index* index, wp_budget* budget);

#endif
