/* All that happened between two rotations. The JavaScript thread fills it, the recorder copies it
 * into the history, and the JavaScript thread deletes it. */
#ifndef WP_RUNTIME_BATCH_H
#define WP_RUNTIME_BATCH_H

#include "core/history/spans.h"
#include "v8/sampler.h"

/* `owner` runs from `time` until the next mark. */
typedef struct {
  wp_time time;
  uint32_t owner;
} wp_mark;

/* How long a call to start a profile took. V8 adds a sample meanwhile that is not a tick. */
typedef struct {
  wp_time before;
  wp_time after;
} wp_bracket;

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

/* What to add to the profile's times to get uv_hrtime()'s. They are one clock on Linux, but drift
 * apart when a Mac sleeps. */
wp_time wp_batch_clock_offset(const wp_batch* batch);

#endif
