/* Histories with made-up samples and clocks, and a strict check of the records cut from them.
 * Times are milliseconds, and the interval is 10. */
#ifndef WP_TEST_MADE_UP_H
#define WP_TEST_MADE_UP_H

#include "check.h"
#include "core/record/record.h"

#define MS(ms) ((wp_time)((ms)*1e6))

void begin_history(wp_history* history, size_t max_bytes);

/* Forgets everything, checks that no name or stack is left, and destroys it. */
void end_history(wp_history* history);

/* `stack` is frames joined by `;`, root first. */
void add_sample(wp_history* history, wp_tick tick, const char* stack);
void add_tick(wp_history* history, double ms, const char* stack);
void add_idle_tick(wp_history* history, double ms);

/* A tick every 10 ms, from `from` + 5. */
void add_ticks(wp_history* history, int from, int until, const char* stack);
void add_turn(wp_history* history, double from, double until);
void add_mixed(wp_history* history, double from, double until, double busy);

wp_source source_of(const wp_history* history);

/* Builds a record in both formats, and checks every rule of the collapsed one. */
wp_record checked_record(const wp_source* source, wp_subject subject);
wp_record record_of(const wp_history* history, double from, double until);

/* The total of the lines that contain `text`. */
int64_t weight_of(const wp_record* record, const char* text);

/* A history, a window and a size limit, all drawn from `bytes`: checks the record, and returns it.
 */
wp_record record_from_bytes(const uint8_t* bytes, size_t size);

#endif
