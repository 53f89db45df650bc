/* Moments and durations: nanoseconds on a monotonic clock. core/ never reads a clock itself. */
#ifndef WP_CORE_CLOCK_H
#define WP_CORE_CLOCK_H

#include <stdint.h>

typedef int64_t wp_time;

#define WP_US INT64_C(1000)
#define WP_MS INT64_C(1000000)
#define WP_NEVER (INT64_MAX / 2)

/* To the nearest millisecond. */
static inline int64_t wp_to_ms(wp_time time) {
  return (time + (time < 0 ? -WP_MS : WP_MS) / 2) / WP_MS;
}

/* From milliseconds that JavaScript supplied: any double is safe, and NaN is long ago. */
static inline wp_time wp_from_ms(double ms) {
  if (!(ms > -1e12)) return -WP_NEVER / 4;
  return ms < 1e12 ? (wp_time)(ms * 1e6) : WP_NEVER / 4;
}

#endif
