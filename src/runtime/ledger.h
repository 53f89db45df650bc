/* The way back to JavaScript, and the accounts: every job is charged here when it is made and
 * settled here when it ends, so the queues are bounded and nothing is lost without a count.
 * Any thread may call these. No other lock is taken while the ledger's is held. */
#ifndef WP_RUNTIME_LEDGER_H
#define WP_RUNTIME_LEDGER_H

#include "core/record/unwritten.h"
#include "runtime/job.h"
#include "runtime/platform.h"

/* News that belongs to no job. The addon exports these names to JavaScript. */
#define WP_TROUBLE_MAP(X)                   \
  X(WP_TROUBLE_WEDGED, "wedged")            \
  X(WP_TROUBLE_SAMPLES_LOST, "samplesLost") \
  X(WP_TROUBLE_PERF_MAP, "perfMap")         \
  X(WP_TROUBLE_STOPPED, "stopped")          \
  X(WP_TROUBLE_QUEUE_FULL, "queueFull")     \
  X(WP_NOTICE_DUMP, "dump")

typedef enum { WP_TROUBLE_MAP(WP_ENUMERATOR) WP_TROUBLES } wp_trouble;

/* Whether JavaScript has a listener for records, or will never run again. */
typedef enum { WP_JS_RUNNING, WP_JS_LISTENING, WP_JS_GONE } wp_js_state;

typedef struct {
  uint64_t samples;
  uint64_t records;
  uint64_t dropped;
  uint64_t write_errors;
  uint64_t restarts;
  size_t queued_bytes;
  size_t history_bytes;
  wp_time history_start;
} wp_counts;

typedef struct {
  uv_async_t* wake; /* These two never change. */
  size_t max_bytes;

  uv_mutex_t lock; /* Guards the rest. */
  wp_counts counts;
  wp_lost lost; /* What no record on its way to the log tells of. */
  size_t job_count;
  wp_jobs outbox;
  unsigned troubles; /* A bit for each. */
  wp_js_state js_state;
  wp_memory memory; /* As the JavaScript thread last measured it, without `rss`. */
  wp_jobs held;     /* Not admitted yet. */
  size_t held_count;
  wp_unwritten unwritten; /* Without those in `held`. */
} wp_ledger;

int wp_ledger_init(wp_ledger* ledger, uv_async_t* wake, size_t max_bytes);
void wp_ledger_destroy(wp_ledger* ledger);

/* Charges a new job, which may be NULL. If there is no room it is destroyed, counted as dropped,
 * and the result is false. */
bool wp_ledger_admit(wp_ledger* ledger, wp_job* job);

/* Charges for the record that a job has gained. If there is no room, the job loses the record and
 * gains an error. */
void wp_ledger_recharge(wp_ledger* ledger, wp_job* job);

/* Counts a job that has ended, and passes it to JavaScript if that has a use for it. */
void wp_ledger_settle(wp_ledger* ledger, wp_job* job);

/* For the next record to say. If that is lost too, it comes back here. */
wp_lost wp_ledger_take_lost(wp_ledger* ledger);

/* JavaScript thread. Takes what is waiting. The caller destroys the jobs. */
wp_jobs wp_ledger_collect(wp_ledger* ledger, unsigned* troubles);

void wp_ledger_report(wp_ledger* ledger, wp_trouble trouble);
void wp_ledger_count_restart(wp_ledger* ledger);
void wp_ledger_count_history(wp_ledger* ledger, const wp_history* history, size_t new_samples);
wp_counts wp_ledger_counts(wp_ledger* ledger);

void wp_ledger_set_js_state(wp_ledger* ledger, wp_js_state js_state);
wp_js_state wp_ledger_js_state(wp_ledger* ledger);

void wp_ledger_set_memory(wp_ledger* ledger, wp_memory memory);
wp_memory wp_ledger_memory(wp_ledger* ledger);

/* Keeps a job for the case that the thread ends without notice. Only the latest few are kept,
 * and the others counted. */
void wp_ledger_hold(wp_ledger* ledger, wp_job* job);

/* Counts slow requests for the same case. */
void wp_ledger_count_unwritten(wp_ledger* ledger, const char* label, size_t size, int64_t requests,
                               int64_t ms);

/* Forgets those counts, after adding them to `out` if there are any and that is not NULL. */
void wp_ledger_take_unwritten(wp_ledger* ledger, wp_text* out);

/* The caller admits or destroys them. */
wp_jobs wp_ledger_take_held(wp_ledger* ledger);

/* Has the JavaScript thread's loop call back, even if it is waiting. */
void wp_ledger_wake(wp_ledger* ledger);

#endif
