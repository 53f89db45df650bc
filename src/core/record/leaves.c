#include "core/record/leaves.h"

#include <stdlib.h>

/* The longest that one entry is, and all the keys and brackets. */
#define ENTRY_BYTES 32
#define FRAMING_BYTES 80

typedef struct {
  uint32_t stack;
  uint32_t value; /* A line or a tier. */
  int64_t ms;
} entry;

static int by_key(const void* left, const void* right) {
  const entry* a = left;
  const entry* b = right;
  if (a->stack != b->stack) return a->stack < b->stack ? -1 : 1;
  return (a->value > b->value) - (a->value < b->value);
}

static int by_weight(const void* left, const void* right) {
  const entry* a = left;
  const entry* b = right;
  return a->ms == b->ms ? by_key(a, b) : a->ms > b->ms ? -1 : 1;
}

/* Adds up the cells by stack and by line or tier, heaviest first, and returns how many that makes.
 */
static size_t gather(entry* entries, const wp_tally* tally, const wp_lines* lines, bool by_tier) {
  size_t count = 0;
  for (size_t i = 0; i < tally->cell_count; i++) {
    const wp_cell* cell = &tally->cells[i];
    uint32_t value = by_tier ? cell->tier : cell->line;
    if (value != 0 && cell->ms > 0) entries[count++] = (entry){lines->of_cell[i], value, cell->ms};
  }
  qsort(entries, count, sizeof(*entries), by_key);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (kept > 0 && by_key(&entries[kept - 1], &entries[i]) == 0) {
      entries[kept - 1].ms += entries[i].ms;
    } else {
      entries[kept++] = entries[i];
    }
  }
  qsort(entries, kept, sizeof(*entries), by_weight);
  return kept;
}

static void write_entries(wp_text* out, const entry* entries, size_t count, bool by_tier) {
  static const char* const tiers[WP_TIERS] = {"", "\"interpreted\"", "\"baseline\"",
                                              "\"optimized\""};
  if (count == 0) return;
  wp_text_put(out, by_tier ? ",\"tiers\":[" : ",\"lines\":[");
  for (size_t i = 0; i < count; i++) {
    wp_text_put(out, i == 0 ? "[" : ",[");
    wp_text_number(out, entries[i].stack);
    wp_text_put(out, ",");
    if (by_tier) {
      wp_text_put(out, tiers[entries[i].value]);
    } else {
      wp_text_number(out, entries[i].value);
    }
    wp_text_put(out, ",");
    wp_text_number(out, entries[i].ms);
    wp_text_put(out, "]");
  }
  wp_text_put(out, "]");
}

void wp_leaves_write(wp_text* out, const wp_tally* tally, const wp_lines* lines, size_t max_bytes) {
  /* A stack that was shortened may have lost the function that they are about. */
  if (lines->shortened || max_bytes < FRAMING_BYTES) return;
  entry* entries = calloc(tally->cell_count + 1, sizeof(*entries));
  if (entries == NULL) {
    out->failed = true;
    return;
  }
  size_t most = (max_bytes - FRAMING_BYTES) / 2 / ENTRY_BYTES;
  for (int by_tier = 0; by_tier < 2; by_tier++) {
    size_t count = gather(entries, tally, lines, by_tier);
    write_entries(out, entries, WP_MIN(count, most), by_tier);
  }
  free(entries);
}
