/* What a profiler writes when its thread or its process ends with no chance to run JavaScript, and
 * the watch on the heap that tells whether memory was the reason.
 * Functions run on the JavaScript thread. */
#ifndef WP_RUNTIME_ENDINGS_H
#define WP_RUNTIME_ENDINGS_H

#include "core/pressure.h"
#include "runtime/fatal_signals.h"
#include "runtime/leaks.h"
#include "runtime/swap.h"
#include "v8/heap.h"

typedef struct {
  bool main_thread;
  wp_time slow;       /* A request that has been open for this long is slow. Or WP_NEVER. */
  size_t old_limit;   /* Of V8's old generation, if an option gives it. Otherwise 0. */
  size_t young_limit; /* Likewise. */
} wp_endings_options;

/* The thread of fatal_signals.h reads what the JavaScript thread owns only while that is stopped.
 */
typedef struct {
  /* Set by the user, before the start. */
  wp_endings_options options;
  wp_swap* swap;
  wp_writer* writer; /* May be NULL. */
  const wp_activities* requests;
  wp_leaks leaks;

  /* These never change once it has started. */
  wp_death_listener listener;
  uv_thread_t thread;
  wp_heap* heap;
  size_t first_limit;
  size_t old_limit;

  /* The JavaScript thread. */
  wp_pressure pressure;
  bool just_collected; /* No JavaScript has run since V8 had to collect the whole heap. */
  bool has_collected;  /* The same, even if the application asked for it. */
} wp_endings;

/* Returns 0 or a libuv error. Stop it either way, before the swap's parts go. */
int wp_endings_start(wp_endings* endings);
void wp_endings_stop(wp_endings* endings);

/* Brings the sizes that records carry up to date. */
void wp_endings_measure(wp_endings* endings);

/* For each interrupt and wake-up. Logs a heap that stays nearly full. */
void wp_endings_check(wp_endings* endings);

/* For a worker that is being ended: asks for its last records. The caller drains them. */
void wp_endings_abandon(wp_endings* endings);

/* The application no longer listens for a signal, which is therefore fatal again. */
void wp_endings_expect_signal(wp_endings* endings);

#endif
