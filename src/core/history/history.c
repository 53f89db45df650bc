#include "core/history/history.h"

#include <string.h>

#define MAX_DEOPTS 4096

/* V8 keeps this many machine frames, nearest the leaf, and does not say when there were more. */
#define V8_MAX_FRAMES 255

/* Builtins count among those frames but are not reported, so recursion through Array.map and the
 * like is cut at as little as a quarter of the depth. */
#define SUSPICIOUS_DEPTH 60

/* Leaves room in a 64 KiB line for the bracketed frames and the weight. */
#define MAX_STACK_BYTES 60000

int wp_history_init(wp_history* history, size_t max_bytes, wp_time interval, wp_time length,
                    wp_time now) {
  *history = (wp_history){.budget = {0, max_bytes}, .interval = interval, .start = now};
  history->names.budget = &history->budget;
  history->tree.names = &history->names;

  /* Claimed now, so that an early burst of stacks cannot keep the history short for good. */
  size_t expected = (size_t)WP_MIN(length / interval * 5 / 4, (wp_time)max_bytes / 256) + 16;
  wp_budget* budget = &history->budget;
  if (wp_ring_init(&history->ticks, budget, sizeof(wp_tick), expected) != 0 ||
      wp_ring_init(&history->spans, budget, sizeof(wp_span), expected) != 0 ||
      wp_ring_init(&history->deopts, budget, sizeof(wp_deopt), 64) != 0) {
    return WP_ENOMEM;
  }
  return 0;
}

void wp_history_destroy(wp_history* history) {
  wp_ring_destroy(&history->ticks);
  wp_ring_destroy(&history->spans);
  wp_ring_destroy(&history->deopts);
  wp_tree_destroy(&history->tree);
  wp_names_destroy(&history->names);
}

static void shift_deopt(wp_history* history) {
  const wp_deopt* oldest = wp_ring_at(&history->deopts, 0);
  wp_names_release(&history->names, oldest->frame);
  wp_names_release(&history->names, oldest->reason);
  wp_ring_shift(&history->deopts);
}

void wp_history_expire(wp_history* history, wp_time time) {
  history->start = WP_MAX(history->start, time);
  while (history->ticks.count > 0 && wp_history_tick(history, 0)->time < time) {
    wp_tree_release(&history->tree, wp_history_tick(history, 0)->stack);
    wp_names_release(&history->names, wp_history_tick(history, 0)->label);
    wp_ring_shift(&history->ticks);
  }
  while (history->spans.count > 0 && wp_history_span(history, 0)->end < time) {
    wp_ring_shift(&history->spans);
  }
  while (history->deopts.count > 0 && ((wp_deopt*)wp_ring_at(&history->deopts, 0))->time < time) {
    shift_deopt(history);
  }
}

/* Forgets the oldest few samples. Returns false if there was nothing left to forget. */
static bool make_room(wp_history* history) {
  if (history->ticks.count > 0) {
    wp_history_expire(history, wp_history_tick(history, history->ticks.count / 32)->time + 1);
    return true;
  }
  if (history->deopts.count == 0) return false;
  shift_deopt(history);
  return true;
}

uint32_t wp_history_intern(wp_history* history, const char* bytes, size_t size) {
  uint32_t id;
  do {
    id = wp_names_intern(&history->names, bytes, size);
  } while (id == 0 && make_room(history));
  return id;
}

/* Trades a reference to `stack` for one to `name` on top of it. Returns 0 on failure. */
static uint32_t push_frame(wp_history* history, uint32_t stack, uint32_t name) {
  uint32_t id;
  do {
    id = wp_tree_intern(&history->tree, stack, name);
  } while (id == 0 && make_room(history));
  wp_tree_release(&history->tree, stack);
  return id;
}

/* A deep stack that starts in the middle of a recursion was cut there. */
static bool lost_root(const uint32_t* frames, size_t depth) {
  if (depth < SUSPICIOUS_DEPTH) return false;
  for (size_t i = 0; i + 1 < depth; i++) {
    if (frames[i] == frames[depth - 1]) return true;
  }
  return depth >= V8_MAX_FRAMES;
}

static uint32_t intern_stack(wp_history* history, const uint32_t* frames, size_t depth) {
  size_t kept = 0;
  for (size_t bytes = 0; kept < depth; kept++) {
    bytes += wp_names_get(&history->names, frames[kept])->size + 1;
    if (bytes > MAX_STACK_BYTES) break;
  }

  uint32_t stack = 0;
  if (kept < depth || lost_root(frames, depth)) {
    uint32_t mark = wp_history_intern(history, "(truncated)", strlen("(truncated)"));
    stack = mark == 0 ? 0 : push_frame(history, 0, mark);
    wp_names_release(&history->names, mark);
    if (stack == 0) return 0;
  }
  while (kept > 0) {
    stack = push_frame(history, stack, frames[--kept]);
    if (stack == 0) return 0;
  }
  return stack;
}

int wp_history_add_tick(wp_history* history, wp_tick tick, const uint32_t* frames, size_t depth) {
  tick.stack = intern_stack(history, frames, depth);
  if (tick.stack == 0) return WP_ENOMEM;
  /* A ring that is full has samples to forget, so this ends. */
  while (wp_ring_push(&history->ticks, &tick) != 0) make_room(history);
  return 0;
}

void wp_history_add_span(wp_history* history, const wp_span* span) {
  if (history->spans.count > 0) {
    wp_span* last = wp_history_span(history, history->spans.count - 1);
    if (last->open && last->turn == span->turn && last->end == span->start) {
      *last = (wp_span){last->start, span->end, last->busy + span->busy, span->turn, span->open};
      return;
    }
  }
  while (wp_ring_push(&history->spans, span) != 0) {
    wp_history_expire(history, wp_history_span(history, history->spans.count / 32)->end + 1);
  }
}

int wp_history_add_deopt(wp_history* history, wp_time time, uint32_t frame, const char* reason) {
  wp_deopt deopt = {time, frame, wp_history_intern(history, reason, strlen(reason))};
  if (deopt.reason == 0) return WP_ENOMEM;
  wp_names_retain(&history->names, frame);
  if (history->deopts.count == MAX_DEOPTS) shift_deopt(history);
  while (wp_ring_push(&history->deopts, &deopt) != 0) shift_deopt(history);
  return 0;
}
