#include "runtime/sidelog.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "runtime/writer.h"

#define MAX_QUEUED_BYTES ((size_t)1 << 20)

struct wp_sidelog {
  wp_writer* writer;
  /* The writer's thread changes these too. */
  atomic_size_t queued;
  atomic_size_t lost;
};

static void on_written(void* context, wp_job* job) {
  wp_sidelog* log = context;
  log->queued -= job->charged;
  log->lost += job->error != 0;
  wp_job_destroy(job);
}

int wp_sidelog_open(wp_sidelog** out, const wp_logfile_options* options) {
  wp_sidelog* log = calloc(1, sizeof(*log));
  int status = log == NULL ? UV_ENOMEM : wp_writer_start(&log->writer, options, on_written, log);
  if (status == 0) {
    *out = log;
  } else {
    free(log);
  }
  return status;
}

void wp_sidelog_append(wp_sidelog* log, const char* line) {
  wp_job* job = log->queued < MAX_QUEUED_BYTES ? wp_job_create(WP_JOB_LOG) : NULL;
  if (job != NULL) {
    job->output = &job->record.collapsed;
    wp_text_put(job->output, line);
  }
  if (job == NULL || job->output->failed) {
    if (job != NULL) wp_job_destroy(job);
    log->lost++;
    return;
  }
  log->queued += job->charged = wp_job_bytes(job);
  wp_writer_append(log->writer, job);
}

size_t wp_sidelog_lost(const wp_sidelog* log) {
  return log->lost;
}

bool wp_sidelog_is_writing(const wp_sidelog* log) {
  return log->queued > 0;
}

void wp_sidelog_drain(wp_sidelog* log) {
  wp_writer_drain(log->writer, wp_now() + WP_DISK_PATIENCE);
}

void wp_sidelog_close(wp_sidelog* log) {
  (void)wp_writer_stop(log->writer);
  free(log);
}
