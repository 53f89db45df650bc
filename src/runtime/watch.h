/* Watches the event loop turn. A turn is the work between one poll's wait and the next.
 * Functions run on the JavaScript thread unless they say otherwise. */
#ifndef WP_RUNTIME_WATCH_H
#define WP_RUNTIME_WATCH_H

#include "core/history/spans.h"
#include "runtime/platform.h"

typedef struct {
  uv_prepare_t prepare; /* Its user initializes and closes it. */
  wp_time long_turn;
  void (*on_long_turn)(void* context);
  void* context;
  wp_spans* spans;         /* NULL while not watching. */
  bool cut;                /* Part of this turn is in earlier spans. */
  unsigned long own_flags; /* The loop's flags that were off until this turned them on. */

  uv_mutex_t
      lock; /* The recorder reads the rest with it. The JavaScript thread needs it to write. */
  uint32_t turn;
  wp_time turn_start;
  wp_time seen;      /* Everything before it is in spans. */
  wp_time idle_seen; /* libuv's count of idle time then. */
} wp_watch;

int wp_watch_init(wp_watch* watch, wp_time long_turn, void (*on_long_turn)(void* context),
                  void* context);
void wp_watch_destroy(wp_watch* watch);

/* Begins a turn at `now`, and adds to `spans` from then on. */
int wp_watch_start(wp_watch* watch, wp_spans* spans, wp_time now);

/* Completes the spans up to `now`, in the middle of a turn, and goes on in `next`. If that is NULL,
 * the turn ends and so does the watching. */
void wp_watch_cut(wp_watch* watch, wp_spans* next, wp_time now);

/* Any thread. The number of the turn that is running, and when it seems to have begun. */
uint32_t wp_watch_peek(wp_watch* watch, wp_time* start);

#endif
