#include "runtime/swap.h"

#include "core/assert.h"

#define OVERLAP_INTERVALS 2

/* Deleting a profile blocks the loop for a time that grows with its nodes. Short periods shorten
 * each pause but cost more in all, since every profile repeats the nodes near the root. */
#define LARGE_PROFILE_CALLS 8000
#define SHORTEST_PERIOD (200 * WP_MS)

/* A sampler that is only starved of CPU recovers sooner than this. */
#define WEDGED_AFTER (1500 * WP_MS)

/* With this many profiles never safe to delete, the sampler is stopped for a moment to do it. */
#define MAX_SPENT 16

static wp_time next_nudge(const wp_swap* swap) {
  if (swap->current == NULL) return WP_NEVER;
  wp_time start = swap->current->start.after;
  return start + (swap->older != NULL ? OVERLAP_INTERVALS * swap->interval : swap->period);
}

static void submit(wp_swap* swap, wp_batch* batch) {
  swap->lent += batch != NULL;
  wp_recorder_submit(swap->recorder, batch, next_nudge(swap));
}

void wp_swap_mark(wp_swap* swap, wp_time time, uint32_t owner) {
  swap->owner = owner;
  if (swap->current == NULL) return;
  swap->current->marks_at_ticks = swap->contexts != NULL;
  wp_batch_mark(swap->current, (wp_mark){time, owner}, swap->max_marks);
  /* With contexts this may be the start of a garbage collection, and marks are few anyway. */
  if (swap->contexts == NULL && swap->current->mark_count == swap->max_marks / 2) {
    wp_swap_want(swap, time);
  }
}

/* Returns NULL if it cannot. */
static wp_batch* start_batch(wp_swap* swap) {
  wp_batch* batch = wp_batch_create(swap->interval, swap->longest_period);
  if (batch == NULL) return NULL;
  wp_slice_loan loan = swap->current == NULL ? wp_shorten_slice() : (wp_slice_loan){0};
  batch->start.before = wp_now();
  batch->profile_id = wp_sampler_start(swap->sampler);
  batch->start.after = wp_now();
  wp_restore_slice(loan);
  if (batch->profile_id == 0) {
    wp_batch_destroy(batch);
    return NULL;
  }
  return batch;
}

/* Makes `next` the current batch, or none. */
static void switch_to(wp_swap* swap, wp_batch* next) {
  if (swap->contexts != NULL) wp_contexts_flush(swap->contexts);
  if (swap->tiers != NULL && swap->current != NULL)
    wp_tiers_take(swap->tiers, wp_batch_add_tier, swap->current);
  swap->current = next;
  if (next != NULL && swap->max_marks > 0) {
    wp_swap_mark(swap, next->start.before, swap->owner);
  }
}

static void stop_profile(wp_swap* swap, wp_batch* batch) {
  batch->profile = wp_sampler_stop(swap->sampler, batch->profile_id);
  size_t count = batch->profile == NULL ? 0 : wp_profile_sample_count(batch->profile);
  if (count == 0) return;
  swap->newest_sample =
      wp_profile_sample(batch->profile, count - 1).time + wp_batch_clock_offset(batch);
}

static void learn_from(wp_swap* swap, const wp_batch* batch) {
  wp_time length = WP_MAX(batch->successor.before - batch->start.before, 1);
  wp_time fitting = length / (wp_time)(batch->call_count + 1) * LARGE_PROFILE_CALLS;
  swap->period = WP_MIN(WP_MAX(fitting, SHORTEST_PERIOD), swap->longest_period);
  /* No one profile is proof, however long: the process may have been frozen. */
  swap->unsound_for =
      batch->sound || batch->last ? 0 : swap->unsound_for + WP_MIN(length, WEDGED_AFTER * 2 / 3);
}

static void destroy_batches(wp_batch* batch) {
  while (batch != NULL) {
    wp_batch* next = batch->next;
    wp_batch_destroy(batch);
    batch = next;
  }
}

/* Deleting a profile releases code entries, and so does the sampler's thread after a major garbage
 * collection. They could free one twice, unless that thread has filed a later sample, or is gone.
 */
static void reclaim(wp_swap* swap) {
  wp_batch* batch = wp_recorder_take_copied(swap->recorder);
  while (batch != NULL) {
    wp_batch* next = batch->next;
    learn_from(swap, batch);
    batch->next = swap->spent;
    swap->spent = batch;
    swap->spent_count++;
    WP_ASSERT(swap->lent > 0);
    swap->lent--;
    batch = next;
  }
  if (swap->current == NULL || swap->newest_sample > wp_sampler_last_collection(swap->sampler)) {
    destroy_batches(swap->spent);
    swap->spent = NULL;
    swap->spent_count = 0;
  }
}

static void on_sleep(void* context, wp_sleep sleep) {
  wp_swap* swap = context;
  if (swap->current == NULL) return;
  wp_batch_add_sleep(swap->current, sleep);
  if (swap->contexts == NULL) return;
  /* The tick that was pending has been counted. */
  wp_time missed = (sleep.end.before - sleep.since) / swap->interval - 1;
  wp_contexts_add_ticks(swap->contexts, sleep.end.before, (uint32_t)missed);
}

static int start_sampling(wp_swap* swap) {
  int status = wp_thread_probe(); /* V8 aborts the process if it cannot start its own. */
  if (status != 0) return status;
  wp_batch* batch = start_batch(swap);
  if (batch == NULL) return UV_ENOMEM;
  status = wp_watch_start(swap->watch, &batch->spans, batch->start.before);
  if (status != 0) {
    stop_profile(swap, batch);
    wp_batch_destroy(batch);
    return status;
  }
  if (swap->period == 0) swap->period = swap->longest_period;
  switch_to(swap, batch);
  wp_recorder_skip_to(swap->recorder, batch->start.before);
  submit(swap, NULL);
  return 0;
}

int wp_swap_resume(wp_swap* swap) {
  if (swap->current != NULL) return 0;
  reclaim(swap);
  wp_sleeps_options options = {swap->sampler, swap->ledger, swap->interval, on_sleep, swap};
  int status = wp_sleeps_start(&swap->sleeps, &options);
  if (status != 0) return status;
  status = start_sampling(swap);
  if (status != 0) wp_sleeps_stop(swap->sleeps);
  return status;
}

/* V8 files every tick when the last profile stops. An overlap that is cut short can cost the older
 * profile its last tick, whose time then goes to the neighbours. */
void wp_swap_pause(wp_swap* swap) {
  wp_batch* last = swap->current;
  wp_batch* older = swap->older;
  if (last == NULL) return;
  wp_sleeps_end(swap->sleeps);
  wp_sleeps_stop(swap->sleeps);
  wp_time now = wp_now();
  wp_watch_cut(swap->watch, NULL, now);
  last->successor = (wp_bracket){now, now};
  last->last = true;
  switch_to(swap, NULL);
  swap->older = NULL;
  if (older != NULL) {
    stop_profile(swap, older);
    submit(swap, older);
  }
  stop_profile(swap, last);
  submit(swap, last);
  reclaim(swap);
}

static void begin_overlap(wp_swap* swap) {
  WP_ASSERT(swap->current != NULL && swap->older == NULL);
  wp_sleeps_end(swap->sleeps);
  wp_batch* next = start_batch(swap);
  if (next == NULL) { /* Try again soon. The profile that runs loses nothing meanwhile. */
    wp_recorder_submit(swap->recorder, NULL, wp_now() + OVERLAP_INTERVALS * swap->interval);
    return;
  }
  swap->older = swap->current;
  swap->older->successor = next->start;
  wp_watch_cut(swap->watch, &next->spans, next->start.before);
  switch_to(swap, next);
  submit(swap, NULL);
}

/* Only stopping every profile ends the sampler's thread, and only that cures a wedged one. */
static void restart(wp_swap* swap, bool renew) {
  wp_swap_pause(swap);
  if (renew) {
    wp_recorder_drain(swap->recorder, wp_now() + 100 * WP_MS);
    reclaim(swap);
    if (swap->lent == 0) wp_sampler_renew(swap->sampler);
    wp_trim_heap();
  }
  wp_ledger_count_restart(swap->ledger);
  if (wp_swap_resume(swap) != 0) wp_ledger_report(swap->ledger, WP_TROUBLE_STOPPED);
  swap->unsound_for = 0;
}

static void end_overlap(wp_swap* swap) {
  WP_ASSERT(swap->current != NULL && swap->older != NULL);
  wp_batch* older = swap->older;
  swap->older = NULL;
  stop_profile(swap, older);
  submit(swap, older);
  reclaim(swap);

  bool wedged = swap->unsound_for >= WEDGED_AFTER;
  if (wedged) wp_ledger_report(swap->ledger, WP_TROUBLE_WEDGED);
  if (wedged || swap->spent_count >= MAX_SPENT) {
    restart(swap, false);
  } else if (swap->wanted > swap->current->start.before) {
    begin_overlap(swap);
  }
}

void wp_swap_answer(wp_swap* swap) {
  if (swap->current != NULL) wp_sleeps_end(swap->sleeps);
  if (!wp_recorder_nudged(swap->recorder)) return;
  if (swap->current != NULL && swap->older == NULL) {
    begin_overlap(swap);
  } else if (swap->current != NULL && wp_now() >= next_nudge(swap)) {
    end_overlap(swap);
  } else {
    submit(swap, NULL);
  }
}

void wp_swap_want(wp_swap* swap, wp_time time) {
  swap->wanted = WP_MAX(swap->wanted, time);
  if (swap->older != NULL) return; /* The end of the overlap will see to it. */
  if (swap->current == NULL) {
    reclaim(swap);
    wp_recorder_skip_to(swap->recorder, time);
  } else if (time > swap->current->start.before) {
    begin_overlap(swap);
  } else {
    submit(swap, NULL); /* It has that already, and only needs waking. */
  }
}

void wp_swap_renew(wp_swap* swap) {
  if (swap->current != NULL) restart(swap, true);
}

void wp_swap_destroy(wp_swap* swap, wp_batch* left) {
  destroy_batches(left);
  destroy_batches(swap->spent);
  swap->spent = NULL;
}
