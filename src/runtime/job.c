#include "runtime/job.h"

#include <stdlib.h>

wp_job* wp_job_create(wp_job_kind kind, size_t extra_bytes) {
  wp_job* job = calloc(1, sizeof(*job) + extra_bytes);
  if (job == NULL) return NULL;
  job->kind = kind;
  job->size = sizeof(*job) + extra_bytes;
  return job;
}

void wp_job_destroy(wp_job* job) {
  if (job != NULL) wp_record_destroy(&job->record);
  free(job);
}

size_t wp_job_bytes(const wp_job* job) {
  const wp_record* record = &job->record;
  return job->size + record->header.capacity + record->collapsed.capacity + record->json.capacity;
}

void wp_jobs_push(wp_jobs* jobs, wp_job* job) {
  job->next = NULL;
  *(jobs->first == NULL ? &jobs->first : &jobs->last->next) = job;
  jobs->last = job;
}

wp_job* wp_jobs_shift(wp_jobs* jobs) {
  wp_job* job = jobs->first;
  if (job != NULL) jobs->first = job->next;
  return job;
}

void wp_jobs_destroy(wp_jobs* jobs) {
  while (jobs->first != NULL) wp_job_destroy(wp_jobs_shift(jobs));
}
