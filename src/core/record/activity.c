#include "core/record/activity.h"

#include "core/memory.h"

/* Fails if JavaScript took the slot for something else meanwhile. */
static bool copy_slot(const volatile wp_activity* slot, double start, wp_activity* copy) {
  *copy = *slot;
  return copy->start == start && slot->start == start;
}

bool wp_activity_read(const wp_activities* table, size_t slot, wp_time from, wp_time until,
                      wp_activity* copy, wp_time* start, wp_time* end) {
  double started = table->slots[slot].start;
  double ended = table->slots[slot].end;
  if (started == 0) return false;
  *start = table->origin + wp_from_ms(started);
  *end = ended == 0 ? until : WP_MIN(table->origin + wp_from_ms(ended), until);
  return *start <= until && *end >= from && copy_slot(&table->slots[slot], started, copy);
}

bool wp_activity_label(const wp_activities* table, uint32_t owner, wp_label* label) {
  for (size_t slot = 0; slot < table->count; slot++) {
    wp_activity copy;
    double start = table->slots[slot].start;
    if (start == 0 || table->slots[slot].owner != owner) continue;
    if (!copy_slot(&table->slots[slot], start, &copy)) return false;
    *label = copy.label;
    return true;
  }
  return false;
}
