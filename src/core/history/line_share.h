/* Gives lines to the samples of one function, of which only totals by line are known.
 *
 * The totals are a whole profile's. So the samples of one request or turn get only the lines that
 * must be theirs, whatever the other samples were: each line's hits, less all those others. */
#ifndef WP_CORE_LINE_SHARE_H
#define WP_CORE_LINE_SHARE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  int line;
  uint32_t hits;
} wp_line_hits;

/* Sorts `lines`, joins repeats, and takes `others` from each. Returns how many are left. */
size_t wp_line_share_keep(wp_line_hits* lines, size_t count, uint32_t others);

/* The line of the `n`-th of `samples`, or 0. Any stretch of them has each line in about its share.
 */
int wp_line_share_pick(const wp_line_hits* lines, size_t count, uint32_t n, uint32_t samples);

#endif
