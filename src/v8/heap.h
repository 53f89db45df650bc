/* How full V8's heap is. This only looks on: it adds no near-heap-limit callback and no handler for
 * running out of memory, since V8 calls one of each, and that one may be Node's or another addon's.
 * Functions run on the JavaScript thread unless they say otherwise. */
#ifndef WP_V8_HEAP_H
#define WP_V8_HEAP_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wp_heap wp_heap;

typedef struct {
  size_t used;
  size_t limit;    /* Of the young and the old generation together. */
  size_t external; /* Buffers and the like. */
} wp_heap_size;

/* Called at the end of each full collection, where nothing may touch V8's heap. `forced` means that
 * the application asked for it. */
typedef void (*wp_collected_cb)(void* context, bool forced);

/* Returns NULL for lack of memory. */
wp_heap* wp_heap_create(wp_collected_cb on_collected, void* context);
void wp_heap_destroy(wp_heap* heap);

wp_heap_size wp_heap_measure(const wp_heap* heap);

/* Any thread. Whether a collection of any kind is running. */
bool wp_heap_is_collecting(const wp_heap* heap);

/* The part of the limit that is the young generation's, where no option says otherwise. */
size_t wp_heap_default_young_limit(void);

#ifdef __cplusplus
}
#endif

#endif
