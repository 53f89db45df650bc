#include "core/names.h"

#include <string.h>

static uint64_t mix(uint64_t state, const char* bytes, size_t size) {
  uint64_t word = 0;
  memcpy(&word, bytes, size);
  state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return state ^ (state >> 29);
}

/* Four independent lanes, since the reader hashes whole stack lines of a kilobyte and more. */
static uint32_t hash_bytes(const char* bytes, size_t size) {
  uint64_t lanes[4] = {size, 1, 2, 3};
  for (; size >= sizeof(lanes); bytes += sizeof(lanes), size -= sizeof(lanes)) {
    lanes[0] = mix(lanes[0], bytes, 8);
    lanes[1] = mix(lanes[1], bytes + 8, 8);
    lanes[2] = mix(lanes[2], bytes + 16, 8);
    lanes[3] = mix(lanes[3], bytes + 24, 8);
  }
  uint64_t state = lanes[0] + 3 * lanes[1] + 5 * lanes[2] + 7 * lanes[3];
  for (; size >= 8; bytes += 8, size -= 8) state = mix(state, bytes, 8);
  return (uint32_t)(mix(state, bytes, size) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

uint32_t wp_names_intern(wp_names* names, const char* bytes, size_t size) {
  wp_index* index = &names->index;
  uint32_t hash = hash_bytes(bytes, size);
  for (uint32_t id = wp_index_first(index, hash); id != 0; id = wp_index_next(index, id)) {
    const wp_name* name = &names->items[id];
    if (index->entries[id].hash == hash && name->size == size &&
        memcmp(name->bytes, bytes, size) == 0) {
      wp_index_retain(index, id);
      return id;
    }
  }

  wp_name* items = wp_grow(names->budget, names->items, &names->capacity,
                           (size_t)wp_index_peek(index) + 1, sizeof(*items));
  if (items == NULL) return 0;
  names->items = items;

  char* copy = wp_alloc(names->budget, size + 1);
  uint32_t id = copy == NULL ? 0 : wp_index_add(index, names->budget, hash);
  if (id == 0) {
    wp_free(names->budget, copy, size + 1);
    return 0;
  }
  memcpy(copy, bytes, size);
  items[id] = (wp_name){copy, size};
  return id;
}

static void free_name(wp_names* names, uint32_t id) {
  wp_free(names->budget, names->items[id].bytes, names->items[id].size + 1);
  names->items[id] = (wp_name){0};
}

void wp_names_release(wp_names* names, uint32_t id) {
  if (id != 0 && wp_index_release(&names->index, id)) free_name(names, id);
}

void wp_names_destroy(wp_names* names) {
  for (uint32_t id = 1; id <= names->index.last_id; id++) free_name(names, id);
  wp_free(names->budget, names->items, names->capacity * sizeof(*names->items));
  wp_index_destroy(&names->index, names->budget);
  *names = (wp_names){.budget = names->budget};
}
