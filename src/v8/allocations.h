/* V8's sampling heap profiler for C. Functions run on the JavaScript thread, outside any
 * collection. */
#ifndef WP_V8_ALLOCATIONS_H
#define WP_V8_ALLOCATIONS_H

#include <stdbool.h>

#include "core/frame.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WP_ALLOCATION_DEPTH 32

/* Returns false if somebody else's is running. */
bool wp_allocations_start(void);
void wp_allocations_stop(void);

/* Reports each stack, root first, that allocated something that has not been collected. It forces
 * no collection. Returns false if somebody has stopped the profiler. */
bool wp_allocations_read(void (*on_stack)(void* context, const wp_site* sites, size_t depth,
                                          size_t bytes),
                         void* context);

#ifdef __cplusplus
}
#endif

#endif
