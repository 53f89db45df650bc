/* Black and white: two V8 profiles take turns, so that the sampler's thread never stops.
 *
 *   black  ===========|==>
 *   white             |==========|==>
 *   black                        |=====
 *
 * V8 files a tick one interval after taking it, so the old profile runs on for two intervals, and
 * is cut at the new one's start. Everything here runs on the JavaScript thread.
 */
#ifndef WP_RUNTIME_SWAP_H
#define WP_RUNTIME_SWAP_H

#include "runtime/recorder.h"
#include "runtime/sleeps.h"
#include "v8/contexts.h"
#include "v8/tiers.h"

typedef struct {
  /* Set by the user, before the first call. */
  wp_sampler* sampler;
  wp_tiers* tiers; /* May be NULL. */
  wp_recorder* recorder;
  wp_watch* watch;
  wp_ledger* ledger;
  wp_time interval;
  wp_time longest_period;
  size_t max_marks; /* 0 without attribution. */

  wp_contexts* contexts; /* May be set later. */

  wp_batch* current; /* NULL while paused. */
  wp_sleeps* sleeps; /* Runs while there is a current batch. */
  wp_batch* older;   /* Not NULL while two profiles overlap. */
  wp_batch* spent;   /* Copied, and waiting until it is safe to delete them. */
  size_t spent_count;
  size_t lent;           /* How many batches the recorder has. */
  wp_time wanted;        /* Somebody waits for the history to reach this. */
  wp_time period;        /* Shorter while profiles are large. */
  wp_time newest_sample; /* The latest that the sampler's thread is known to have filed. */
  wp_time unsound_for;   /* The length of the latest unbroken run of unsound profiles. */
  uint32_t owner;
} wp_swap;

/* Starts sampling, unless it runs. Returns 0 or a libuv error. */
int wp_swap_resume(wp_swap* swap);

/* Stops sampling, which ends the turn. */
void wp_swap_pause(wp_swap* swap);

/* Gets all that happened up to `time`, which has come, to the recorder as soon as can be. */
void wp_swap_want(wp_swap* swap, wp_time time);

/* For every interrupt and wake-up. Takes the next step, if the recorder has asked for it. */
void wp_swap_answer(wp_swap* swap);

/* Replaces V8's profiler, to free what it has gathered. Blocks for a walk of the heap. */
void wp_swap_renew(wp_swap* swap);

/* Notes who runs from `time` on. */
void wp_swap_mark(wp_swap* swap, wp_time time, uint32_t owner);

/* After pausing and stopping the recorder: deletes `left` and every other batch. */
void wp_swap_destroy(wp_swap* swap, wp_batch* left);

#endif
