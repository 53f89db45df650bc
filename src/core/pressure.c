#include "core/pressure.h"

/* V8 may give up from 80%, and may not collect again until it is halfway from here to its limit. */
#define NEARLY_FULL_PERCENT 75
#define ROOMY_PERCENT 60

/* A heap that fills faster than this gets only the record of its end. */
#define STAYS (2000 * WP_MS)

/* Between two reports, for a heap that keeps filling and emptying. */
#define QUIET (600000 * WP_MS)

#define WELL_ON_PERCENT 25

/* Less than this is an application that is loading, or warming its caches. */
#define LEAK_RISES 4
#define LEAK_BYTES ((size_t)32 << 20)
#define LEAK_TIME (60000 * WP_MS)

/* After this many collections and this long with no new peak, the heap is level. */
#define LEVEL_AFTER 6
#define LEVEL_TIME (600000 * WP_MS)

#define LOOK_EVERY (400 * WP_MS)
#define FAST_PERCENT 10

static void follow_growth(wp_pressure* pressure, size_t kept, wp_time now) {
  if (pressure->base_at != 0 && kept > pressure->peak + pressure->peak / 100) {
    pressure->rises++;
  } else if (pressure->base_at != 0 && kept > pressure->peak / 2 &&
             (++pressure->plateaus < LEVEL_AFTER || now - pressure->peak_at < LEVEL_TIME)) {
    return;
  } else {
    pressure->rises = 0;
    pressure->base = kept;
    pressure->base_at = now;
  }
  pressure->plateaus = 0;
  pressure->peak = kept;
  pressure->peak_at = now;
}

bool wp_pressure_is_suspect(const wp_pressure* pressure) {
  size_t well_on = pressure->old_limit / 100 * WELL_ON_PERCENT;
  if (wp_pressure_is_high(pressure)) return true;
  if (pressure->rises > 0 && pressure->kept > well_on) return true;
  return pressure->rises >= LEAK_RISES && pressure->peak - pressure->base >= LEAK_BYTES &&
         pressure->peak_at - pressure->base_at >= LEAK_TIME;
}

void wp_pressure_seen(wp_pressure* pressure, size_t used, wp_time now) {
  if (now - pressure->seen_at < LOOK_EVERY) return;
  size_t percent = pressure->old_limit / 100;
  if (used < pressure->seen + percent * FAST_PERCENT && used < percent * NEARLY_FULL_PERCENT)
    pressure->calm_at = used < percent * ROOMY_PERCENT ? now : 0;
  pressure->seen = used;
  pressure->seen_at = now;
}

void wp_pressure_collected(wp_pressure* pressure, size_t kept, wp_time now) {
  size_t percent = pressure->old_limit / 100;
  follow_growth(pressure, kept, now);
  pressure->kept = kept;
  if (kept < percent * ROOMY_PERCENT) pressure->reported = false;
  if (kept < percent * NEARLY_FULL_PERCENT) {
    pressure->full_since = 0;
  } else if (pressure->full_since == 0) {
    pressure->full_since = now;
  }
}

bool wp_pressure_take_report(wp_pressure* pressure, wp_time now) {
  if (!wp_pressure_is_high(pressure) || pressure->reported || now < pressure->full_since + STAYS ||
      now < pressure->quiet_until) {
    return false;
  }
  pressure->reported = true;
  pressure->quiet_until = now + QUIET;
  return true;
}
