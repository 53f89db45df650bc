/* Samples allocations while the heap looks to be in trouble, and keeps the recorder told which
 * stacks allocated what is still alive, since at the end there is no room to ask. JavaScript
 * thread. */
#ifndef WP_RUNTIME_LEAKS_H
#define WP_RUNTIME_LEAKS_H

#include "core/pressure.h"
#include "runtime/recorder.h"

typedef enum { WP_NEVER_SAMPLE, WP_SAMPLE_IN_TROUBLE, WP_ALWAYS_SAMPLE } wp_leaks_mode;

typedef struct {
  /* Set by the user. */
  wp_leaks_mode mode;
  wp_recorder* recorder;
  const char* cwd;
  wp_time origin;

  wp_time since; /* When sampling began, or 0. */
  wp_time next_reading;
} wp_leaks;

/* For each interrupt and wake-up. Only just after a full collection is all that is left alive. */
void wp_leaks_check(wp_leaks* leaks, const wp_pressure* pressure, bool collected);

void wp_leaks_stop(wp_leaks* leaks);

#endif
