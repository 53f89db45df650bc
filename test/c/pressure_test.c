/* When a heap counts as nearly full, with made-up sizes and times. */

#include "core/pressure.h"
#include "check.h"

#define SECOND (1000 * WP_MS)

static void a_leak_is_suspect_and_a_cache_that_levels_off_is_not(void) {
  const size_t mb = (size_t)1 << 20;
  wp_pressure pressure = {.old_limit = 4000 * mb};
  wp_time now = SECOND;
  for (size_t kept = 20; kept <= 100; kept += 10, now += SECOND)
    wp_pressure_collected(&pressure, kept * mb, now);
  CHECK(!wp_pressure_is_suspect(&pressure)); /* It is loading. */
  for (size_t kept = 110; kept <= 150; kept += 10, now += 30 * SECOND)
    wp_pressure_collected(&pressure, kept * mb, now);
  CHECK(wp_pressure_is_suspect(&pressure));
  for (int i = 0; i < 12; i++, now += 60 * SECOND) wp_pressure_collected(&pressure, 150 * mb, now);
  CHECK(!wp_pressure_is_suspect(&pressure));
}

int main(void) {
  a_leak_is_suspect_and_a_cache_that_levels_off_is_not();

  wp_pressure pressure = {.old_limit = 1000};
  wp_pressure_collected(&pressure, 740, 1 * SECOND);
  CHECK(!wp_pressure_is_high(&pressure) && !wp_pressure_take_report(&pressure, 9 * SECOND));

  /* A peak that passes. */
  wp_pressure_collected(&pressure, 900, 10 * SECOND);
  CHECK(wp_pressure_is_high(&pressure) && !wp_pressure_take_report(&pressure, 11 * SECOND));
  wp_pressure_collected(&pressure, 700, 11 * SECOND);
  CHECK(!wp_pressure_take_report(&pressure, 19 * SECOND));

  /* One that stays is reported once, however long it hovers. */
  wp_pressure_collected(&pressure, 750, 20 * SECOND);
  wp_pressure_collected(&pressure, 800, 21 * SECOND);
  CHECK(wp_pressure_take_report(&pressure, 22 * SECOND));
  wp_pressure_collected(&pressure, 700, 30 * SECOND);
  wp_pressure_collected(&pressure, 800, 40 * SECOND);
  CHECK(!wp_pressure_take_report(&pressure, 5000 * SECOND));

  /* After it has had room it is reported again, but not twice in ten minutes. */
  wp_pressure_collected(&pressure, 500, 6000 * SECOND);
  wp_pressure_collected(&pressure, 800, 6001 * SECOND);
  CHECK(wp_pressure_take_report(&pressure, 6003 * SECOND));
  wp_pressure_collected(&pressure, 500, 6010 * SECOND);
  wp_pressure_collected(&pressure, 800, 6011 * SECOND);
  CHECK(!wp_pressure_take_report(&pressure, 6602 * SECOND));
  CHECK(wp_pressure_take_report(&pressure, 6603 * SECOND));
  return 0;
}
