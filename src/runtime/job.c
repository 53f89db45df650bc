#include "runtime/job.h"

#include <stdlib.h>
#include <string.h>

struct wp_job_block {
  struct wp_job_block* next;
  int64_t space[];
};

wp_job* wp_job_create(wp_job_kind kind) {
  wp_job* job = calloc(1, sizeof(*job));
  if (job == NULL) return NULL;
  job->kind = kind;
  job->size = sizeof(*job);
  return job;
}

void wp_job_destroy(wp_job* job) {
  if (job == NULL) return;
  while (job->blocks != NULL) {
    struct wp_job_block* block = job->blocks;
    job->blocks = block->next;
    free(block);
  }
  wp_record_destroy(&job->record);
  free(job);
}

void* wp_job_alloc(wp_job* job, size_t size) {
  struct wp_job_block* block = calloc(1, sizeof(*block) + size);
  if (block == NULL) return NULL;
  block->next = job->blocks;
  job->blocks = block;
  job->size += sizeof(*block) + size;
  return block->space;
}

const char* wp_job_keep(wp_job* job, const wp_text* text) {
  char* copy = text->failed || text->size == 0 ? NULL : wp_job_alloc(job, text->size + 1);
  return copy == NULL ? NULL : memcpy(copy, text->bytes, text->size);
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
