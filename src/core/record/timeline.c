#include "core/record/timeline.h"

#include <stdlib.h>

/* Joins neighbouring pairs of one line. */
typedef struct {
  wp_text* out;
  size_t written;
  uint32_t line;
  int64_t ms;
} joiner;

static void flush(joiner* pairs) {
  if (pairs->ms == 0) return;
  if (pairs->written++ > 0) wp_text_put(pairs->out, ",");
  wp_text_number(pairs->out, pairs->line);
  wp_text_put(pairs->out, ",");
  wp_text_number(pairs->out, pairs->ms);
  pairs->ms = 0;
}

static void add(joiner* pairs, uint32_t line, int64_t ms) {
  if (line != pairs->line) flush(pairs);
  pairs->line = line;
  pairs->ms += ms;
}

/* Gives each stretch of `grain` ms or more to the one of its lines that is owed the most, so that
 * a line that never wins a stretch outright still gets about its share. */
static void write_pairs(joiner* pairs, const wp_tally* tally, const wp_lines* lines, int64_t grain,
                        int64_t* owed) {
  int64_t stretch = 0;
  uint32_t best = 0;
  for (size_t i = 0; i < tally->step_count; i++) {
    const wp_step* step = &tally->steps[i];
    uint32_t line = lines->of_cell[step->cell];
    if (step->ms == 0) continue;
    owed[line] += step->ms;
    if (stretch == 0 || owed[line] > owed[best]) best = line;
    stretch += step->ms;
    if (stretch < grain) continue;
    add(pairs, best, stretch);
    owed[best] -= stretch;
    stretch = 0;
  }
  if (stretch > 0) add(pairs, best, stretch);
  flush(pairs);
}

void wp_timeline_write(wp_text* out, const wp_tally* tally, const wp_lines* lines,
                       size_t max_pairs) {
  int64_t* owed = calloc(lines->count + 1, sizeof(*owed));
  if (owed == NULL) {
    out->failed = true;
    return;
  }
  wp_text_put(out, "[");
  size_t start = out->size;
  joiner pairs = {.out = out};
  write_pairs(&pairs, tally, lines, 1, owed); /* Exact, so nothing is owed afterwards. */
  if (pairs.written > max_pairs) {
    wp_text_rewind(out, start);
    pairs = (joiner){.out = out};
    write_pairs(&pairs, tally, lines, tally->ms / (int64_t)WP_MAX(max_pairs, 1) + 1, owed);
  }
  wp_text_put(out, "]");
  free(owed);
}
