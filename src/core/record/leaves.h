/* The `lines` and `tiers` of a record: what is known of its stacks' ends. */
#ifndef WP_CORE_LEAVES_H
#define WP_CORE_LEAVES_H

#include "core/record/lines.h"

/* Adds those keys, each after a comma, in at most `max_bytes`. The lightest entries go first. */
void wp_leaves_write(wp_text* out, const wp_tally* tally, const wp_lines* lines, size_t max_bytes);

#endif
