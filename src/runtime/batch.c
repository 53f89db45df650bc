#include "runtime/batch.h"

#include <stdlib.h>

#include "core/memory.h"
#include "v8/contexts.h"

wp_batch* wp_batch_create(wp_time interval, wp_time length) {
  size_t capacity = (size_t)(length / interval) * 3 + 64;
  wp_batch* batch = calloc(1, sizeof(*batch));
  wp_span* spans = malloc(capacity * sizeof(*spans));
  if (batch == NULL || spans == NULL) {
    free(batch);
    free(spans);
    return NULL;
  }
  batch->spans = (wp_spans){.items = spans, .capacity = capacity, .interval = interval};
  return batch;
}

void wp_batch_strip(wp_batch* batch) {
  free(batch->spans.items);
  free(batch->marks);
  free(batch->sleeps);
  free(batch->tiers);
  batch->spans = (wp_spans){0};
  batch->marks = NULL;
  batch->mark_count = 0;
  batch->sleeps = NULL;
  batch->sleep_count = 0;
  batch->tiers = NULL;
  batch->tier_count = 0;
}

void wp_batch_destroy(wp_batch* batch) {
  if (batch->profile != NULL) wp_profile_delete(batch->profile);
  wp_batch_strip(batch);
  free(batch);
}

void wp_batch_mark(wp_batch* batch, wp_mark mark, size_t max_marks) {
  wp_mark* marks = batch->mark_count == max_marks
                       ? NULL
                       : wp_grow(NULL, batch->marks, &batch->mark_capacity, batch->mark_count + 1,
                                 sizeof(*marks));
  if (marks != NULL) {
    batch->marks = marks;
    marks[batch->mark_count++] = mark;
  } else if (batch->mark_count > 0) {
    batch->marks[batch->mark_count - 1].owner = WP_UNKNOWN_OWNER;
  }
}

void wp_batch_add_sleep(wp_batch* batch, wp_sleep sleep) {
  wp_sleep* sleeps =
      wp_grow(NULL, batch->sleeps, &batch->sleep_capacity, batch->sleep_count + 1, sizeof(*sleeps));
  if (sleeps == NULL) return;
  batch->sleeps = sleeps;
  sleeps[batch->sleep_count++] = sleep;
}

void wp_batch_add_tier(void* context, wp_time time, wp_tier tier) {
  wp_batch* batch = context;
  wp_tier_tick* tiers =
      wp_grow(NULL, batch->tiers, &batch->tier_capacity, batch->tier_count + 1, sizeof(*tiers));
  if (tiers == NULL) return;
  batch->tiers = tiers;
  tiers[batch->tier_count++] = (wp_tier_tick){time, tier};
}

wp_time wp_batch_clock_offset(const wp_batch* batch) {
  wp_time start = wp_profile_start_time(batch->profile);
  bool same = start >= batch->start.before - WP_US && start <= batch->start.after + WP_US;
  return same ? 0 : batch->start.before - start;
}
