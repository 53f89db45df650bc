#include "core/index.h"

#define MAX_IDS (UINT32_C(1) << 30)

/* The `next` of an entry that is in no bucket. */
#define UNLISTED UINT32_MAX

static void link_entry(wp_index* index, uint32_t id) {
  uint32_t* bucket = &index->buckets[index->entries[id].hash & (index->bucket_count - 1)];
  index->entries[id].next = *bucket;
  *bucket = id;
}

static int grow_buckets(wp_index* index, wp_budget* budget) {
  uint32_t count = WP_MAX(index->bucket_count * 2, 64);
  uint32_t* buckets = wp_alloc(budget, count * sizeof(*buckets));
  if (buckets == NULL) return WP_ENOMEM;

  wp_free(budget, index->buckets, index->bucket_count * sizeof(*buckets));
  index->buckets = buckets;
  index->bucket_count = count;
  for (uint32_t id = 1; id <= index->last_id; id++) {
    if (index->entries[id].refs != 0 && index->entries[id].next != UNLISTED) link_entry(index, id);
  }
  return 0;
}

uint32_t wp_index_add_unlisted(wp_index* index, wp_budget* budget) {
  uint32_t id = wp_index_peek(index);
  if (id >= MAX_IDS) return 0;

  wp_index_entry* entries =
      wp_grow(budget, index->entries, &index->capacity, (size_t)id + 1, sizeof(*entries));
  if (entries == NULL) return 0;
  index->entries = entries;

  if (id == index->unused) {
    index->unused = entries[id].next;
  } else {
    index->last_id = id;
  }
  entries[id] = (wp_index_entry){.next = UNLISTED, .refs = 1};
  index->count++;
  return id;
}

uint32_t wp_index_add(wp_index* index, wp_budget* budget, uint32_t hash) {
  if (index->listed >= index->bucket_count && grow_buckets(index, budget) != 0) return 0;
  uint32_t id = wp_index_add_unlisted(index, budget);
  if (id == 0) return 0;
  index->entries[id].hash = hash;
  link_entry(index, id);
  index->listed++;
  return id;
}

bool wp_index_release(wp_index* index, uint32_t id) {
  wp_index_entry* entry = &index->entries[id];
  if (entry->refs == UINT32_MAX || --entry->refs != 0) return false;

  if (entry->next != UNLISTED) {
    uint32_t* link = &index->buckets[entry->hash & (index->bucket_count - 1)];
    while (*link != id) link = &index->entries[*link].next;
    *link = entry->next;
    index->listed--;
  }
  entry->next = index->unused;
  index->unused = id;
  index->count--;
  return true;
}

void wp_index_destroy(wp_index* index, wp_budget* budget) {
  wp_free(budget, index->entries, index->capacity * sizeof(*index->entries));
  wp_free(budget, index->buckets, index->bucket_count * sizeof(*index->buckets));
  *index = (wp_index){0};
}
