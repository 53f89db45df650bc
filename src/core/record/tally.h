/* A window in whole milliseconds. Rounding happens here and nowhere else, so the stacks, `spent`,
 * `blame` and the timeline are all sums of the same numbers. */
#ifndef WP_CORE_TALLY_H
#define WP_CORE_TALLY_H

#include "core/record/story.h"

/* Whose time it was. Any smaller value is a label in the tally's `labels`: another request's. */
#define WP_NOBODY 0
#define WP_OWN UINT32_MAX
#define WP_NO_REQUEST (UINT32_MAX - 1)
#define WP_WAITING (UINT32_MAX - 2)

/* Time that was spent alike. */
typedef struct {
  /* In the history, or 0 for idle and unsampled time. With WP_WAITING, a place in the story. */
  uint32_t stack;
  uint32_t whose;
  wp_kind kind;
  wp_tier tier;
  uint32_t line;
  int64_t ms;
  wp_time length;
  wp_time placed; /* How much of `length` the timeline has so far. */
} wp_cell;

typedef struct {
  uint32_t cell;
  int64_t ms; /* May be 0. */
} wp_step;

typedef struct {
  int64_t ms;
  wp_cell* cells; /* In order of first appearance. */
  size_t cell_count;
  size_t cell_capacity;
  wp_step* steps; /* In time order. */
  size_t step_count;
  size_t step_capacity;
  wp_names labels;
  wp_time* hidden; /* By label: its use of the thread that is in no cell. May be shorter. */
  size_t hidden_capacity;
} wp_tally;

/* Destroy the tally even if this fails. */
int wp_tally_build(wp_tally* tally, const wp_source* source, const wp_subject* subject);
void wp_tally_destroy(wp_tally* tally);

#endif
