/* How a function was running, and where the machine code of each tier lies. */
#ifndef WP_CORE_TIER_H
#define WP_CORE_TIER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { WP_NO_TIER, WP_INTERPRETED, WP_BASELINE, WP_OPTIMIZED, WP_TIERS } wp_tier;

/* From the name that V8 logs for a piece of code, such as `JS:*render app.js:3`. */
wp_tier wp_tier_of_name(const char* name, size_t size);

typedef struct {
  uintptr_t start;
  uint32_t size;
  wp_tier tier;
} wp_code_range;

/* All zeroes is an empty map. V8 does not say when code dies, so new code replaces what it
 * overlaps. A map that is full, or short of memory, starts again. */
typedef struct {
  wp_code_range* ranges; /* By address. */
  size_t count;
  size_t capacity;
} wp_code_map;

#define WP_CODE_MAP_MAX 32768

void wp_code_map_add(wp_code_map* map, wp_code_range range);
void wp_code_map_move(wp_code_map* map, uintptr_t from, uintptr_t to, uint32_t size);

/* Returns NULL if no code is known there. */
const wp_code_range* wp_code_map_find(const wp_code_map* map, uintptr_t address);

void wp_code_map_destroy(wp_code_map* map);

#ifdef __cplusplus
}
#endif

#endif
