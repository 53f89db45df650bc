/* One piece of work, on its way from the JavaScript thread through the recorder and the writer, and
 * back. It belongs to the thread that took it off a queue last. */
#ifndef WP_RUNTIME_JOB_H
#define WP_RUNTIME_JOB_H

#include "core/record/record.h"

/* The addon exports these names to JavaScript.
 *   log      Cut a record and append it.
 *   capture  Cut a record for JavaScript alone.
 *   barrier  Come back once the history has passed the window's end.
 *   flush    Likewise, and once the writer has dealt with all that came before.
 *   stall    Tell JavaScript of a stall that the samples confirm. */
#define WP_JOB_KIND_MAP(X)     \
  X(WP_JOB_LOG, "log")         \
  X(WP_JOB_CAPTURE, "capture") \
  X(WP_JOB_BARRIER, "barrier") \
  X(WP_JOB_FLUSH, "flush")     \
  X(WP_JOB_STALL, "stall")

typedef enum { WP_JOB_KIND_MAP(WP_ENUMERATOR) WP_JOB_KINDS } wp_job_kind;

typedef struct wp_job {
  struct wp_job* next;
  wp_job_kind kind;
  uint32_t ticket;   /* Not 0 if JavaScript waits for it. */
  bool wants_json;   /* JavaScript wants the record object. */
  bool fits_history; /* The window is as much of the subject's as there is, and is not clipped. */
  bool reminder;     /* It only tells of records that were lost, and is no loss itself. */
  uint32_t requests; /* How many slow requests its record counts. */
  wp_subject subject;
  wp_record record;
  wp_text* output;             /* The part of the record that goes to the log. */
  int error;                   /* From libuv. UV_ENOBUFS stands for a full queue. */
  size_t size;                 /* Of the job and its blocks. */
  size_t charged;              /* Against the queue's budget. */
  struct wp_job_block* blocks; /* They hold what the subject points to. */
} wp_job;

typedef struct {
  wp_job* first;
  wp_job* last;
} wp_jobs;

/* Returns NULL for lack of memory. */
wp_job* wp_job_create(wp_job_kind kind);
void wp_job_destroy(wp_job* job);

/* Returns zeroed memory that lasts as long as the job, or NULL. */
void* wp_job_alloc(wp_job* job, size_t size);

/* Returns a copy that lasts as long as the job, or NULL if the text is empty or memory is short. */
const char* wp_job_keep(wp_job* job, const wp_text* text);

/* The memory that it holds now. */
size_t wp_job_bytes(const wp_job* job);

void wp_jobs_push(wp_jobs* jobs, wp_job* job);

/* Returns NULL if there is none. */
wp_job* wp_jobs_shift(wp_jobs* jobs);

void wp_jobs_destroy(wp_jobs* jobs);

#endif
