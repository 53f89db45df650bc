/* The recorder's thread. It keeps the history, cuts records from it for the writer, and nudges the
 * JavaScript thread when a swap is due. Any thread may call these functions, but for
 * those that start and stop it or hand over batches. */
#ifndef WP_RUNTIME_RECORDER_H
#define WP_RUNTIME_RECORDER_H

#include "core/record/label.h"
#include "runtime/batch.h"
#include "runtime/ledger.h"
#include "runtime/watch.h"
#include "runtime/writer.h"

/* The window of a record that shows what a thread has just been doing. */
#define WP_LAST_SECONDS (5000 * WP_MS)

typedef struct wp_recorder wp_recorder;

/* What it points to must outlast the recorder. */
typedef struct {
  wp_source source; /* Without a history. */
  const char* cwd;
  wp_time interval;
  wp_time history_length;
  size_t history_bytes;
  size_t labelbook_bytes; /* 0 without attribution. */
  wp_time stall;
  wp_time hang;
  const char* cgroup_limits; /* As for wp_cgroup_read(), or NULL. */
  bool main_thread;
  wp_ledger* ledger;
  wp_writer* writer; /* May be NULL. */
  wp_watch* watch;
  wp_sampler* sampler;
} wp_recorder_options;

int wp_recorder_start(wp_recorder** out, const wp_recorder_options* options);

/* Drops the jobs that are still queued. Returns the batches that the recorder still had. */
wp_batch* wp_recorder_stop(wp_recorder* recorder);

/* Queues an admitted job. It is done once a batch has passed the end of its window. */
void wp_recorder_ask(wp_recorder* recorder, wp_job* job);

/* Logs the record that `windowprof dump` asks for: once the history has reached the present, or
 * without stacks if the JavaScript thread does not bring it there. */
void wp_recorder_dump(wp_recorder* recorder);

/* The time that such a record is waiting for the history to reach, or 0. */
wp_time wp_recorder_dump_time(wp_recorder* recorder);

/* False while sampling is paused. */
bool wp_recorder_is_sampling(wp_recorder* recorder);

/* Hands over `batch`, unless it is NULL, and says when to nudge next. */
void wp_recorder_submit(wp_recorder* recorder, wp_batch* batch, wp_time nudge_at);

/* Says that nothing was sampled between the last batch and `time`. */
void wp_recorder_skip_to(wp_recorder* recorder, wp_time time);

/* Whether a nudge is waiting for its answer, which is the next wp_recorder_submit(). */
bool wp_recorder_nudged(wp_recorder* recorder);

/* Takes the batches that have been copied, oldest first. */
wp_batch* wp_recorder_take_copied(wp_recorder* recorder);

/* Gives the final label of a request that has ended. */
void wp_recorder_label(wp_recorder* recorder, uint32_t owner, const wp_label* label);

/* The `routes`, the `situation` and the `allocations` of a wp_source. */
typedef enum { WP_ROUTES, WP_SITUATION, WP_ALLOCATIONS, WP_DECLARATIONS } wp_declaration;

/* Replaces one of them, and takes the string over. */
void wp_recorder_declare(wp_recorder* recorder, wp_declaration which, char* text);

/* Waits until all that can be done has been, but not past `deadline`. */
void wp_recorder_drain(wp_recorder* recorder, wp_time deadline);

#endif
