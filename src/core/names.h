/* Interned, reference-counted byte strings. Equal strings share one id, and id 0 is "none". */
#ifndef WP_CORE_NAMES_H
#define WP_CORE_NAMES_H

#include "core/index.h"

typedef struct {
  char* bytes; /* Followed by a NUL. Does not move while the name has a reference. */
  size_t size;
} wp_name;

/* All zeroes, plus a budget if one is wanted, is an empty table. */
typedef struct {
  wp_budget* budget;
  wp_index index;
  wp_name* items; /* By id. */
  size_t capacity;
} wp_names;

/* Returns the string's id with one more reference, or 0 for lack of memory. */
uint32_t wp_names_intern(wp_names* names, const char* bytes, size_t size);

static inline const wp_name* wp_names_get(const wp_names* names, uint32_t id) {
  return &names->items[id];
}

static inline void wp_names_retain(wp_names* names, uint32_t id) {
  wp_index_retain(&names->index, id);
}

/* Frees the name with its last reference. `id` may be 0. */
void wp_names_release(wp_names* names, uint32_t id);

/* Frees every name, whatever its references, and leaves an empty table. */
void wp_names_destroy(wp_names* names);

/* Whether a frame has a file that is neither Node's nor a package's. */
/* `own` may be NULL. Each of its lines is how the paths of an application's package begin. */
bool wp_name_is_applications(const wp_name* name, const char* own);

#endif
