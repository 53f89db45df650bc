#include "core/names.h"

#include <string.h>

static uint64_t word_at(const char* bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof(word));
  return word;
}

static uint64_t mix(uint64_t state, uint64_t word) {
  state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return state ^ (state >> 29);
}

static uint32_t hash_bytes(const char* bytes, size_t size) {
  uint64_t state = size;
  if (size < 8) {
    for (size_t at = 0; at < size; at++) state = state << 8 | (unsigned char)bytes[at];
  } else {
    for (size_t at = 0; at < size - 8; at += 8) state = mix(state, word_at(bytes + at));
    state = mix(state, word_at(bytes + size - 8));
  }
  return (uint32_t)(mix(state, 0) * UINT64_C(0xd6e8feb86659fd93) >> 32);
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

#define PACKAGES "node_modules/"

/* `package` is the path from the package's name on. */
static bool is_listed(const char* package, const char* own) {
  for (const char* line = own; line != NULL && *line != '\0'; line += *line == '\n') {
    size_t size = strcspn(line, "\n");
    if (strncmp(package, line, size) == 0) return true;
    line += size;
  }
  return false;
}

bool wp_name_is_applications(const wp_name* name, const char* own) {
  /* lib/format/frames.js has the same rule. */
  static const char* const foreign[] = {"(node:",
                                        "(wasm:",
                                        "lib/recorder/engine/",
                                        "lib/recorder/host/",
                                        "lib/recorder/requests/",
                                        "lib/recorder/triggers/",
                                        "lib/recorder/guard.js",
                                        "lib/recorder/run.js",
                                        "lib/recorder/clock.js"};
  const char* place = strstr(name->bytes, " (");
  if (place == NULL || name->bytes[name->size - 1] != ')') return false;
  for (size_t i = 0; i < sizeof(foreign) / sizeof(*foreign); i++) {
    if (strstr(place, foreign[i]) != NULL) return false;
  }
  const char* package = NULL;
  for (const char* at = place; (at = strstr(at, PACKAGES)) != NULL; package = at)
    at += strlen(PACKAGES);
  return package == NULL || is_listed(package, own);
}
