#include "runtime/ledger.h"

#include "core/assert.h"

/* Bounds the work that a loop of dump() calls can leave for the recorder. */
#define MAX_JOBS 1024

#define MAX_HELD 8

int wp_ledger_init(wp_ledger* ledger, uv_async_t* wake, size_t max_bytes) {
  *ledger = (wp_ledger){.wake = wake, .max_bytes = max_bytes};
  return uv_mutex_init(&ledger->lock);
}

void wp_ledger_destroy(wp_ledger* ledger) {
  wp_jobs_destroy(&ledger->outbox);
  wp_jobs_destroy(&ledger->held);
  uv_mutex_destroy(&ledger->lock);
}

void wp_ledger_wake(wp_ledger* ledger) {
  (void)uv_async_send(ledger->wake); /* It has no way to fail. */
}

/* Records for the log leave the last quarter, so that a dead disk stops nothing else. */
static bool charge(wp_ledger* ledger, wp_job* job) {
  size_t bytes = wp_job_bytes(job);
  size_t others = ledger->counts.queued_bytes - job->charged;
  size_t limit = job->kind == WP_JOB_LOG ? ledger->max_bytes / 4 * 3 : ledger->max_bytes;
  if (bytes > job->charged && others + bytes > limit) return false;
  ledger->counts.queued_bytes = others + bytes;
  job->charged = bytes;
  return true;
}

static void discharge(wp_ledger* ledger, const wp_job* job) {
  WP_ASSERT(ledger->job_count > 0 && ledger->counts.queued_bytes >= job->charged);
  ledger->counts.queued_bytes -= job->charged;
  ledger->job_count--;
}

static bool has_room(wp_ledger* ledger, wp_job* job) {
  /* stop() asks for one of each, and must get its answer however full the queue is. */
  if (job->kind == WP_JOB_BARRIER || job->kind == WP_JOB_FLUSH) return true;
  size_t max_jobs = job->kind == WP_JOB_LOG ? MAX_JOBS : MAX_JOBS + MAX_JOBS / 4;
  return ledger->job_count < max_jobs && charge(ledger, job);
}

/* What a record was to say of earlier losses is still to be said. */
static void count_loss(wp_ledger* ledger, const wp_job* job) {
  bool counts = job == NULL || !job->reminder;
  ledger->counts.dropped += counts;
  if (job == NULL || job->kind == WP_JOB_CAPTURE) return;
  ledger->lost.records += job->subject.lost.records + counts;
  ledger->lost.requests += job->subject.lost.requests + job->requests;
}

wp_lost wp_ledger_take_lost(wp_ledger* ledger) {
  uv_mutex_lock(&ledger->lock);
  wp_lost lost = ledger->lost;
  ledger->lost = (wp_lost){0};
  uv_mutex_unlock(&ledger->lock);
  return lost;
}

bool wp_ledger_admit(wp_ledger* ledger, wp_job* job) {
  uv_mutex_lock(&ledger->lock);
  bool admitted = job != NULL && has_room(ledger, job);
  ledger->job_count += admitted;
  if (!admitted) count_loss(ledger, job);
  uv_mutex_unlock(&ledger->lock);
  if (!admitted) wp_job_destroy(job);
  return admitted;
}

void wp_ledger_recharge(wp_ledger* ledger, wp_job* job) {
  uv_mutex_lock(&ledger->lock);
  bool fits = charge(ledger, job);
  uv_mutex_unlock(&ledger->lock);
  if (fits) return;
  wp_record_destroy(&job->record);
  job->error = UV_ENOBUFS;
}

void wp_ledger_settle(wp_ledger* ledger, wp_job* job) {
  bool reached_disk = job->output != NULL;
  wp_text_destroy(&job->record.collapsed);
  if (!job->wants_json) wp_text_destroy(&job->record.json);
  bool wanted = job->ticket != 0 || job->wants_json || job->error != 0 || job->kind == WP_JOB_STALL;

  uv_mutex_lock(&ledger->lock);
  ledger->counts.records += job->kind == WP_JOB_LOG && job->error == 0;
  if (job->error != 0) count_loss(ledger, job);
  ledger->counts.write_errors += job->error != 0 && reached_disk && !job->reminder;
  if (wanted) {
    if (job->charged > 0) charge(ledger, job); /* It only shrinks. */
    wp_jobs_push(&ledger->outbox, job);
  } else {
    discharge(ledger, job);
  }
  uv_mutex_unlock(&ledger->lock);
  if (wanted) {
    wp_ledger_wake(ledger);
  } else {
    wp_job_destroy(job);
  }
}

wp_jobs wp_ledger_collect(wp_ledger* ledger, unsigned* troubles) {
  uv_mutex_lock(&ledger->lock);
  wp_jobs jobs = ledger->outbox;
  ledger->outbox = (wp_jobs){0};
  for (const wp_job* job = jobs.first; job != NULL; job = job->next) discharge(ledger, job);
  *troubles = ledger->troubles;
  ledger->troubles = 0;
  uv_mutex_unlock(&ledger->lock);
  return jobs;
}

void wp_ledger_report(wp_ledger* ledger, wp_trouble trouble) {
  uv_mutex_lock(&ledger->lock);
  ledger->troubles |= 1U << trouble;
  uv_mutex_unlock(&ledger->lock);
  wp_ledger_wake(ledger);
}

void wp_ledger_count_restart(wp_ledger* ledger) {
  uv_mutex_lock(&ledger->lock);
  ledger->counts.restarts++;
  uv_mutex_unlock(&ledger->lock);
}

void wp_ledger_count_history(wp_ledger* ledger, const wp_history* history, size_t new_samples) {
  uv_mutex_lock(&ledger->lock);
  ledger->counts.samples += new_samples;
  ledger->counts.history_bytes = history->budget.used;
  ledger->counts.history_start = history->start;
  uv_mutex_unlock(&ledger->lock);
}

wp_counts wp_ledger_counts(wp_ledger* ledger) {
  uv_mutex_lock(&ledger->lock);
  wp_counts counts = ledger->counts;
  uv_mutex_unlock(&ledger->lock);
  return counts;
}

void wp_ledger_set_js_state(wp_ledger* ledger, wp_js_state js_state) {
  uv_mutex_lock(&ledger->lock);
  ledger->js_state = js_state;
  uv_mutex_unlock(&ledger->lock);
}

wp_js_state wp_ledger_js_state(wp_ledger* ledger) {
  uv_mutex_lock(&ledger->lock);
  wp_js_state js_state = ledger->js_state;
  uv_mutex_unlock(&ledger->lock);
  return js_state;
}

void wp_ledger_set_memory(wp_ledger* ledger, wp_memory memory) {
  uv_mutex_lock(&ledger->lock);
  ledger->memory = memory;
  uv_mutex_unlock(&ledger->lock);
}

wp_memory wp_ledger_memory(wp_ledger* ledger) {
  uv_mutex_lock(&ledger->lock);
  wp_memory memory = ledger->memory;
  uv_mutex_unlock(&ledger->lock);
  return memory;
}

void wp_ledger_hold(wp_ledger* ledger, wp_job* job) {
  uv_mutex_lock(&ledger->lock);
  wp_job* oldest = ledger->held_count == MAX_HELD ? wp_jobs_shift(&ledger->held) : NULL;
  ledger->held_count += oldest == NULL;
  wp_jobs_push(&ledger->held, job);
  uv_mutex_unlock(&ledger->lock);
  if (oldest != NULL && oldest->subject.label != NULL) {
    const wp_subject* slow = &oldest->subject;
    wp_ledger_count_unwritten(ledger, slow->label, slow->label_size, 1,
                              wp_to_ms(slow->until - slow->from));
  }
  wp_job_destroy(oldest);
}

void wp_ledger_count_unwritten(wp_ledger* ledger, const char* label, size_t size, int64_t requests,
                               int64_t ms) {
  uv_mutex_lock(&ledger->lock);
  wp_unwritten_add(&ledger->unwritten, label, size, requests, ms);
  uv_mutex_unlock(&ledger->lock);
}

void wp_ledger_take_unwritten(wp_ledger* ledger, wp_text* out) {
  uv_mutex_lock(&ledger->lock);
  if (out != NULL && ledger->unwritten.count > 0) wp_unwritten_write(&ledger->unwritten, out);
  ledger->unwritten.count = 0;
  uv_mutex_unlock(&ledger->lock);
}

wp_jobs wp_ledger_take_held(wp_ledger* ledger) {
  uv_mutex_lock(&ledger->lock);
  wp_jobs held = ledger->held;
  ledger->held = (wp_jobs){0};
  ledger->held_count = 0;
  uv_mutex_unlock(&ledger->lock);
  return held;
}
