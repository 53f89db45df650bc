/* The recent past: samples over interned stacks, the loop's spans, and deoptimizations.
 *
 * It never exceeds its budget. To make room it forgets its oldest samples, and with them the stacks
 * and names that only they used. Time that no span covers was not sampled.
 */
#ifndef WP_CORE_HISTORY_H
#define WP_CORE_HISTORY_H

#include "core/history/ring.h"
#include "core/history/spans.h"
#include "core/tier.h"
#include "core/tree.h"

/* In the order of a header's `spent`. */
typedef enum { WP_JS, WP_GC, WP_NATIVE, WP_COMPILE, WP_IDLE, WP_UNSAMPLED, WP_KINDS } wp_kind;

/* The weight of a sample that is known to be a tick of the sampler. */
#define WP_WHOLE_TICK 4096

typedef struct {
  wp_time time;
  uint32_t stack;
  uint32_t owner;  /* The request that was running, or 0. */
  uint32_t label;  /* The name of its label, once that is final, or 0. */
  uint16_t weight; /* Less than WP_WHOLE_TICK if it may be one of V8's extra samples. */
  uint8_t kind;    /* WP_IDLE: taken outside any callback, which need not mean waiting. */
  uint8_t tier;    /* The leaf's. */
  uint32_t line;   /* Where the application's innermost function was, or 0. */
} wp_tick;

typedef struct {
  wp_time time;
  uint32_t frame;
  uint32_t reason;
} wp_deopt;

/* Must not move once initialized. */
typedef struct {
  wp_budget budget;
  wp_names names;
  wp_tree tree;
  wp_ring ticks;
  wp_ring spans;
  wp_ring deopts;
  wp_time interval;
  wp_time start;   /* What came before is forgotten. */
  const char* own; /* As for wp_name_is_applications(). Its user sets it. */
} wp_history;

/* `length` is how much it is expected to hold. Destroy it even if this fails. */
int wp_history_init(wp_history* history, size_t max_bytes, wp_time interval, wp_time length,
                    wp_time now);
void wp_history_destroy(wp_history* history);

/* Like wp_names_intern(), but makes room. The caller releases the name. */
uint32_t wp_history_intern(wp_history* history, const char* bytes, size_t size);

/* Adds the latest sample, with the names of its frames, leaf first. `tick.stack` is ignored.
 * Where V8 or the limit on a line's length cuts off the root, `(truncated)` takes its place. */
int wp_history_add_tick(wp_history* history, wp_tick tick, const uint32_t* frames, size_t depth);

/* Adds the latest span, joining the parts of a turn. */
void wp_history_add_span(wp_history* history, const wp_span* span);

/* `reason` is a clean name. Only the latest few thousand are kept. */
int wp_history_add_deopt(wp_history* history, wp_time time, uint32_t frame, const char* reason);

/* Forgets what came before `time`. */
void wp_history_expire(wp_history* history, wp_time time);

static inline wp_tick* wp_history_tick(const wp_history* history, size_t position) {
  return wp_ring_at(&history->ticks, position);
}

static inline wp_span* wp_history_span(const wp_history* history, size_t position) {
  return wp_ring_at(&history->spans, position);
}

#endif
