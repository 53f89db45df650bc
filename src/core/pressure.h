/* Decides from the heap's sizes whether it is nearly full, and when that is worth a record.
 *
 * V8 runs out when its old generation does, and the young one can be half of a small heap's limit.
 * So what counts is how much of the old generation's limit the last full collection had to keep.
 */
#ifndef WP_CORE_PRESSURE_H
#define WP_CORE_PRESSURE_H

#include <stdbool.h>
#include <stddef.h>

#include "core/clock.h"

/* All zeroes to begin with, but for the limit. */
typedef struct {
  size_t old_limit;
  size_t kept;        /* By the last full collection. */
  wp_time full_since; /* 0 unless it is nearly full. */
  bool reported;      /* And it has not had room since. */
  wp_time quiet_until;

  unsigned
      rises; /* Full collections that kept more than any before, since the heap was last level. */
  unsigned plateaus; /* Those since then that did not. */
  size_t peak;
  wp_time peak_at;
  size_t base; /* What was kept before the first rise, and when. */
  wp_time base_at;

  size_t seen; /* The heap's size, garbage and all, at `seen_at`. */
  wp_time seen_at;
  wp_time calm_at; /* When it was last seen not to be growing fast, or 0 if it had little room by
                      then. */
} wp_pressure;

void wp_pressure_collected(wp_pressure* pressure, size_t kept, wp_time now);

static inline bool wp_pressure_is_high(const wp_pressure* pressure) {
  return pressure->full_since != 0;
}

/* Whether the heap has kept growing, or grows and is well on its way to the limit. */
bool wp_pressure_is_suspect(const wp_pressure* pressure);

/* For any measurement of the heap. Keeps `calm_at`. */
void wp_pressure_seen(wp_pressure* pressure, size_t used, wp_time now);

/* True once for each time that the heap stays nearly full. */
bool wp_pressure_take_report(wp_pressure* pressure, wp_time now);

#endif
