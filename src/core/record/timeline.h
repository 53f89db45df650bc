/* A record's timeline: which line was running when. */
#ifndef WP_CORE_TIMELINE_H
#define WP_CORE_TIMELINE_H

#include "core/record/lines.h"

/* Adds a JSON array of at most `max_pairs` pairs of line and milliseconds, which add up to the
 * tally's. If they all fit, each line's pairs add up to its weight too. */
void wp_timeline_write(wp_text* out, const wp_tally* tally, const wp_lines* lines,
                       size_t max_pairs);

#endif
