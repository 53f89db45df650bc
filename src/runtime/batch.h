/* All that happened between two swaps. The JavaScript thread fills it, the recorder copies it
 * into the history, and the JavaScript thread deletes it. */
#ifndef WP_RUNTIME_BATCH_H
#define WP_RUNTIME_BATCH_H

#include "core/history/spans.h"
#include "core/tier.h"
#include "v8/sampler.h"

/* `owner` runs from `time` until the next mark. */
typedef struct {
  wp_time time;
  uint32_t owner;
} wp_mark;

typedef struct {
  wp_time time;
  wp_tier tier;
} wp_tier_tick;

/* How long a call of ours took, in which V8 may take a sample that says nothing about the host. */
typedef struct {
  wp_time before;
  wp_time after;
} wp_bracket;

/* A native call that slept, and whose ticks were held back. */
typedef struct {
  wp_time since;  /* When a tick first woke it. */
  wp_bracket end; /* When ticks were let through again. The one that was pending arrives here. */
} wp_sleep;

typedef struct wp_batch {
  struct wp_batch* next;
  uint32_t profile_id;
  wp_profile* profile;  /* Once stopped. NULL if nothing was sampled. */
  wp_bracket start;     /* The batch lasts from `start.before` to `successor.before`. */
  wp_bracket successor; /* The profile itself runs on for a little longer. */
  bool last;            /* The sampler stopped with it, and there is no successor. */
  wp_spans spans;
  wp_mark* marks;
  size_t mark_count;
  size_t mark_capacity;
  bool marks_at_ticks; /* Rather than at each change of owner. */
  wp_sleep* sleeps;    /* In time order, and at most one for each interval. */
  size_t sleep_count;
  size_t sleep_capacity;
  wp_tier_tick* tiers; /* In time order. */
  size_t tier_count;
  size_t tier_capacity;

  /* Found by the recorder. */
  size_t call_count;
  bool sound; /* It has its start sample and a tick, which a wedged sampler leaves out. */
} wp_batch;

/* Has room for the spans of `length`. Returns NULL for lack of memory. */
wp_batch* wp_batch_create(wp_time interval, wp_time length);

/* Frees all but the profile, which must wait for the JavaScript thread. */
void wp_batch_strip(wp_batch* batch);

/* JavaScript thread. */
void wp_batch_destroy(wp_batch* batch);

/* Adds a mark. The last of `max_marks` says that the owner is unknown from then on. */
void wp_batch_mark(wp_batch* batch, wp_mark mark, size_t max_marks);

/* For lack of memory it does nothing, and the call's time is then unsampled. */
void wp_batch_add_sleep(wp_batch* batch, wp_sleep sleep);

/* For wp_tiers_take(). For lack of memory it does nothing. */
void wp_batch_add_tier(void* batch, wp_time time, wp_tier tier);

/* What to add to the profile's times to get uv_hrtime()'s. They are one clock on Linux, but drift
 * apart when a Mac sleeps. */
wp_time wp_batch_clock_offset(const wp_batch* batch);

#endif
