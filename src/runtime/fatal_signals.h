/* Gives each profiler a moment before SIGTERM, SIGINT or SIGABRT ends the process.
 *
 * The handler goes only in front of an action that is certain to be fatal, and whoever sets another
 * simply replaces it. It keeps the thread that got the signal from running anything more, while a
 * thread of ours calls the listeners. Then, or at a deadline if they are stuck on a lock that the
 * stopped thread holds, it puts the old action back and raises the signal again.
 *
 * On Windows, which has no such signals, these functions do nothing. */
#ifndef WP_RUNTIME_FATAL_SIGNALS_H
#define WP_RUNTIME_FATAL_SIGNALS_H

#include "runtime/platform.h"

typedef struct {
  bool aborted;       /* The process called abort(). Otherwise it was told to end. */
  uv_thread_t thread; /* The one that is stopped in the handler, wherever it was. */
  wp_time deadline;
} wp_death;

typedef struct wp_death_listener {
  void (*on_death)(void* context, const wp_death* death);
  void* context;
  bool main_thread;
  struct wp_death_listener* next;
} wp_death_listener;

/* Any thread. The listener must not move until it is removed. Returns 0 or a libuv error. */
int wp_fatal_signals_add(wp_death_listener* listener);

/* On the listener's own thread. Does nothing for one that was not added. The handlers go with the
 * main thread's last listener. */
void wp_fatal_signals_remove(wp_death_listener* listener);

/* Puts the handler in front of the signals that are fatal just now. Only for the main thread, since
 * that is where the application changes them. */
void wp_fatal_signals_intercept(void);

#endif
