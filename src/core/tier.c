#include "core/tier.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

/* The marks are those of V8's CodeKindToMarker(). An `o` before one stands for code that took over
 * in a loop. */
wp_tier wp_tier_of_name(const char* name, size_t size) {
  static const char* const tags[] = {"JS:", "Function:", "LazyCompile:", "Script:", "Eval:"};
  for (size_t i = 0; i < sizeof(tags) / sizeof(*tags); i++) {
    size_t at = strlen(tags[i]);
    if (size < at + 2 || memcmp(name, tags[i], at) != 0) continue;
    char mark = name[name[at] == 'o' ? at + 1 : at];
    if (mark == '*' || mark == '+') return WP_OPTIMIZED;
    if (mark == '^') return WP_BASELINE;
    if (mark == '~') return WP_INTERPRETED;
  }
  return WP_NO_TIER;
}

/* The position of the first range that ends after `address`. */
static size_t position_of(const wp_code_map* map, uintptr_t address) {
  size_t low = 0;
  for (size_t high = map->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (map->ranges[middle].start + map->ranges[middle].size > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

void wp_code_map_add(wp_code_map* map, wp_code_range range) {
  wp_code_range* ranges = map->count == WP_CODE_MAP_MAX ? NULL
                                                        : wp_grow(NULL, map->ranges, &map->capacity,
                                                                  map->count + 1, sizeof(*ranges));
  if (ranges == NULL) {
    map->count = 0;
    return;
  }
  map->ranges = ranges;
  size_t first = position_of(map, range.start);
  size_t after = first;
  while (after < map->count && ranges[after].start < range.start + range.size) after++;
  memmove(ranges + first + 1, ranges + after, (map->count - after) * sizeof(*ranges));
  ranges[first] = range;
  map->count += 1 - (after - first);
}

void wp_code_map_move(wp_code_map* map, uintptr_t from, uintptr_t to, uint32_t size) {
  const wp_code_range* known = wp_code_map_find(map, from);
  wp_tier tier = known != NULL && known->start == from ? known->tier : WP_NO_TIER;
  wp_code_map_add(map, (wp_code_range){to, size, tier});
}

const wp_code_range* wp_code_map_find(const wp_code_map* map, uintptr_t address) {
  size_t at = position_of(map, address);
  return at < map->count && map->ranges[at].start <= address ? &map->ranges[at] : NULL;
}

void wp_code_map_destroy(wp_code_map* map) {
  free(map->ranges);
}
