/* v8::CpuProfiler for C. Node-API has no profiler, which is why this folder is C++.
 * Functions run on the JavaScript thread unless they say otherwise. */
#ifndef WP_V8_SAMPLER_H
#define WP_V8_SAMPLER_H

#include <stdbool.h>
#include <stddef.h>

#include "core/clock.h"
#include "core/frame.h"
#include "core/history/line_share.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wp_sampler wp_sampler;
typedef struct wp_profile wp_profile;
typedef struct wp_call wp_call; /* A node of a profile's call tree. */

/* The time from one tick to the next. Ticks at a round interval would keep step with the
 * application's timers, and catch the same point of its work each time. A 25th more takes them
 * through a whole cycle in 25 ticks. */
static inline wp_time wp_tick_period(wp_time interval) {
  return interval + interval / 25;
}

/* Walks the heap to learn the code that exists, which is slow in a large process. */
wp_sampler* wp_sampler_create(wp_time interval, void (*on_interrupt)(void* context), void* context);

/* Every profile must have been stopped and deleted, for both of these. Renewing frees what V8 only
 * frees with a profiler, and walks the heap again. */
void wp_sampler_destroy(wp_sampler* sampler);
void wp_sampler_renew(wp_sampler* sampler);

/* Starts a profile and returns its id, or 0. The sampler's thread runs while any profile does. */
uint32_t wp_sampler_start(wp_sampler* sampler);

/* Returns the finished profile, or NULL. */
wp_profile* wp_sampler_stop(wp_sampler* sampler, uint32_t id);

/* Any thread. Has `on_interrupt` called when JavaScript next runs, even in an endless loop. That
 * call must not run JavaScript. */
void wp_sampler_interrupt(wp_sampler* sampler);

typedef struct {
  /* Runs in the signal handler, before V8 takes its sample. `woke_sleeper` says that the signal
   * made a system call of native code fail with EINTR. Returns true to hold later ticks back. */
  bool (*on_tick)(void* context, bool woke_sleeper);
  void (*on_collection)(void* context); /* A garbage collection begins. */
  void* context;
} wp_tick_listener;

/* One listener at a time, who hears every profiler's ticks on this thread. Returns false if too
 * many threads have one. These three do not exist on Windows. */
bool wp_sampler_listen(wp_sampler* sampler, const wp_tick_listener* listener);
void wp_sampler_stop_listening(wp_sampler* sampler);
void wp_sampler_let_ticks_through(void);

/* When the last major garbage collection ended, on uv_hrtime()'s clock. */
wp_time wp_sampler_last_collection(const wp_sampler* sampler);

void wp_profile_delete(wp_profile* profile);

/* The rest reads a finished profile, from any one thread. Times are on V8's clock. */

typedef enum { WP_IN_JS, WP_IN_GC, WP_IN_COMPILER, WP_IN_NATIVE } wp_state;

typedef struct {
  wp_time time;
  const wp_call* call;
  wp_state state;
  /* The same stack, in which each frame's site has the line that called it. May be NULL. */
  const wp_call* called;
} wp_sample;

wp_time wp_profile_start_time(const wp_profile* profile);
size_t wp_profile_sample_count(const wp_profile* profile);
wp_sample wp_profile_sample(const wp_profile* profile, size_t position);

/* Small, and unique in its profile. */
uint32_t wp_call_id(const wp_call* call);

/* NULL for an outermost frame. */
const wp_call* wp_call_caller(const wp_call* call);

/* How many of the samples that end here were ticks. */
uint32_t wp_call_hits(const wp_call* call);
wp_site wp_call_site(const wp_call* call);

#define WP_MAX_LINES 256

/* Those ticks by line, in no order. A line may come twice. Returns 0 if there are too many. */
size_t wp_call_lines(const wp_call* call, wp_line_hits lines[WP_MAX_LINES]);

/* Why the function was deoptimized for the n-th time here, or NULL if it was not. */
const char* wp_call_deopt(const wp_call* call, size_t n);

#ifdef __cplusplus
}
#endif

#endif
