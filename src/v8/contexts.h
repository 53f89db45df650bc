/* Tells which request was running at each tick, with no async hooks, on Node 24 and later.
 *
 * There the current AsyncLocalStorage frame is one word in the isolate. A SIGPROF handler in front
 * of V8's copies that word: a *sighting*. Before the next garbage collection can move or free
 * anything, each word becomes a handle. Later the frame is asked for its store, which is a Work
 * (lib/recorder/requests/work.js). So a request that no tick lands in costs nothing here.
 *
 * All functions run on the JavaScript thread. They may allocate on V8's heap, and run no
 * JavaScript.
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

/* The most that one takes, with its handles. */
#define WP_CONTEXTS_BYTES ((size_t)144 * 1024)

typedef struct wp_contexts wp_contexts;

typedef struct {
  void* storage; /* The AsyncLocalStorage, as a napi_value. */
  uint32_t*
      pending;    /* Counts unreported ticks, so that JavaScript need not ask. Must stay valid. */
  wp_time origin; /* When performance.now() was 0. */
  void (*on_owner)(void* context, wp_time time, uint32_t owner); /* It ran from `time` on. */
  void* context;
} wp_contexts_options;

/* Call these two inside an AsyncLocalStorage context. The second returns NULL where the first is
 * false, as it may be under pointer compression. */
bool wp_contexts_can_be_read(void);
wp_contexts* wp_contexts_create(const wp_contexts_options* options);
void wp_contexts_destroy(wp_contexts* contexts);

/* Reports the ticks so far, at the end of a batch. */
void wp_contexts_flush(wp_contexts* contexts);

/* Counts `ticks` that were held back for whoever had the last tick before `time`. */
void wp_contexts_add_ticks(wp_contexts* contexts, wp_time time, uint32_t ticks);

/* Reports the ticks so far. Then hands over each Work that was seen running since the last call, as
 * a napi_value in the caller's scope, with its number of ticks. */
void wp_contexts_take(wp_contexts* contexts,
                      void (*on_work)(void* context, void* work, uint32_t ticks), void* context);

/* For a heap that is exhausted, or a JavaScript thread that is stopped for good, in whose place any
 * thread may then call this and wp_contexts_flush(). From now on nothing touches V8's heap: a tick
 * has an owner only if its frame is the one that was read last. Returns false if the thread was
 * stopped in the middle of a report, which may be part of a switch of profiles. */
bool wp_contexts_leave_heap(wp_contexts* contexts);

#ifdef __cplusplus
}
#endif

#endif
