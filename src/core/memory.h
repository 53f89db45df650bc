/* Allocation against a budget, and arrays that grow.
 *
 * Nothing in core/ locks or names a thread: each object belongs to whichever one thread uses it.
 * Functions that can fail return 0 or WP_ENOMEM, and change nothing when they fail.
 */
#ifndef WP_CORE_MEMORY_H
#define WP_CORE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* The budget or the system has no more memory. */
#define WP_ENOMEM (-1)

#define WP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WP_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Bytes in use, counting the allocator's own overhead. A NULL budget is no limit. */
typedef struct {
  size_t used;
  size_t limit;
} wp_budget;

/* Returns zeroed memory, or NULL. */
void* wp_alloc(wp_budget* budget, size_t size);

/* `size` is what the block was allocated with. `block` may be NULL. */
void wp_free(wp_budget* budget, void* block, size_t size);

/* Whether an array may take `size` more bytes. Arrays never shrink, so they stop short of the last
 * quarter of a budget, which would otherwise be lost to names for good. */
bool wp_may_grow(const wp_budget* budget, size_t size);

/* Returns `items` with room for at least `count` items, moved if need be, and updates `capacity`.
 * New items are zeroed. Returns NULL, with `items` untouched, if there is no room. `count` > 0. */
void* wp_grow(wp_budget* budget, void* items, size_t* capacity, size_t count, size_t item_size);

#endif
