#include "core/history/spans.h"

static bool may_absorb(const wp_spans* spans, const wp_span* last, const wp_span* next) {
  if (last->turn != 0 || next->turn != 0 || last->end != next->start) return false;
  if (last->end - last->start >= spans->interval) return false;
  if (next->end - next->start >= spans->interval) return false;
  /* What runs straight after a long turn was queued behind it. Keep that knowledge. */
  bool backlog = last->busy == last->end - last->start && last > spans->items && last[-1].turn != 0;
  return !(backlog && next->busy == 0);
}

static void add(wp_spans* spans, wp_span next) {
  if (spans->count > 0) {
    wp_span* last = &spans->items[spans->count - 1];
    if (spans->count == spans->capacity || may_absorb(spans, last, &next)) {
      *last = (wp_span){last->start, next.end, last->busy + next.busy, 0, false};
      return;
    }
  }
  spans->items[spans->count++] = next;
}

void wp_spans_add_wait(wp_spans* spans, wp_time start, wp_time end) {
  if (end > start) add(spans, (wp_span){start, end, 0, 0, false});
}

void wp_spans_add_turn(wp_spans* spans, wp_time start, wp_time end, uint32_t turn) {
  add(spans, (wp_span){start, end, end - start, end - start >= spans->interval ? turn : 0, false});
}

void wp_spans_add_part(wp_spans* spans, wp_time start, wp_time end, uint32_t turn, bool open) {
  add(spans, (wp_span){start, end, end - start, turn, open});
}
