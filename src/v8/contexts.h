/* Tells which request was running at each tick, with no async hooks, on Node 24 and later.
 *
 * There the current AsyncLocalStorage frame is one word in the isolate. A SIGPROF handler in front
 * of V8's copies that word. It is never followed as a pointer: before the next garbage collection
 * can move anything, it is compared with the addresses of the frames that were bound to an owner.
 * So the worst that can come of it is a frame with no match.
 *
 * All functions run on the JavaScript thread.
 */
#ifndef WP_V8_CONTEXTS_H
#define WP_V8_CONTEXTS_H

#include <stdbool.h>
#include <stddef.h>

#include "core/clock.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An owner that has no label: samples whose request could not be told are put down to it. */
#define WP_UNKNOWN_OWNER UINT32_MAX

typedef struct wp_contexts wp_contexts;

/* `owner` was running from `time` on. It may be called at the start of a garbage collection. */
typedef void (*wp_owner_cb)(void* context, wp_time time, uint32_t owner);

/* Call it inside an AsyncLocalStorage context. Returns NULL where this cannot work. */
wp_contexts* wp_contexts_create(size_t max_bytes, wp_owner_cb on_owner, void* context);
void wp_contexts_destroy(wp_contexts* contexts);

/* Says that the current frame is `owner`'s. Returns false if there is no room. */
bool wp_contexts_bind(wp_contexts* contexts, uint32_t owner);

/* Makes room by forgetting the frames of all but `owners`, which is sorted. */
void wp_contexts_keep(wp_contexts* contexts, const uint32_t* owners, size_t count);

/* Reports the ticks so far. */
void wp_contexts_flush(wp_contexts* contexts);

/* Puts the handler in front of V8's, if it is not. Call it only while the sampler runs. */
void wp_contexts_listen(void);

#ifdef __cplusplus
}
#endif

#endif
