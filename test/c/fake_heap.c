/* Stands in for src/v8/heap.cc with a heap that stays nearly empty, and for what else of V8 only a
 * dying process calls. */

#include "v8/contexts.h"
#include "v8/heap.h"

struct wp_heap {
  wp_heap_size size;
};

wp_heap* wp_heap_create(wp_collected_cb on_collected, void* context) {
  static wp_heap heap = {{1 << 20, 1 << 30, 0}};
  (void)on_collected;
  (void)context;
  return &heap;
}

void wp_heap_destroy(wp_heap* heap) {
  (void)heap;
}

wp_heap_size wp_heap_measure(const wp_heap* heap) {
  return heap->size;
}

bool wp_heap_is_collecting(const wp_heap* heap) {
  (void)heap;
  return false;
}

size_t wp_heap_default_young_limit(void) {
  return 0;
}

bool wp_contexts_leave_heap(wp_contexts* contexts) {
  (void)contexts;
  return true;
}
