#include "runtime/writer.h"

#include <stdlib.h>

/* How long a writer that was left behind keeps waiting for a full pipe. */
#define ORPHAN_PATIENCE (10000 * WP_MS)

/* What a drain still waits when another in this process has just given up. */
#define SECOND_PATIENCE (10 * WP_MS)

struct wp_writer {
  uv_thread_t thread;
  wp_logfile log; /* The writer's thread. */

  uv_mutex_t lock; /* Guards the rest. */
  uv_cond_t changed;
  wp_jobs queue;
  wp_time writing_since; /* 0 between writes. */
  wp_time stopped_at;    /* Once set, the thread frees the writer when its queue is empty. */
  wp_written_cb on_written;
  void* context;
};

/* At process.exit() Node ends the workers one after another, and their waits must not add up. */
static struct {
  uv_once_t once;
  bool ready;
  uv_mutex_t lock;
  wp_time time; /* When a drain last gave up. */
} gave_up = {.once = UV_ONCE_INIT};

static void init_gave_up(void) {
  gave_up.ready = uv_mutex_init(&gave_up.lock) == 0;
}

/* Raises that time to `time`, and returns it. */
static wp_time last_gave_up(wp_time time) {
  uv_once(&gave_up.once, init_gave_up);
  if (!gave_up.ready) return time;
  uv_mutex_lock(&gave_up.lock);
  time = gave_up.time = WP_MAX(gave_up.time, time);
  uv_mutex_unlock(&gave_up.lock);
  return time;
}

static void destroy(wp_writer* writer) {
  wp_logfile_close(&writer->log);
  uv_cond_destroy(&writer->changed);
  uv_mutex_destroy(&writer->lock);
  free(writer);
}

static bool patient(void* context) {
  wp_writer* writer = context;
  uv_mutex_lock(&writer->lock);
  bool waits = writer->stopped_at == 0 || wp_now() - writer->stopped_at < ORPHAN_PATIENCE;
  uv_mutex_unlock(&writer->lock);
  return waits;
}

static void run(void* context) {
  wp_writer* writer = context;
  wp_thread_settle("windowprof-log");
  uv_mutex_lock(&writer->lock);
  while (writer->queue.first != NULL || writer->stopped_at == 0) {
    wp_job* job = wp_jobs_shift(&writer->queue);
    if (job == NULL) {
      uv_cond_wait(&writer->changed, &writer->lock);
      continue;
    }
    writer->writing_since = wp_now();
    uv_mutex_unlock(&writer->lock);
    if (job->output != NULL) {
      job->error =
          wp_logfile_append(&writer->log, job->output->bytes, job->output->size, patient, writer);
    }
    uv_mutex_lock(&writer->lock);
    writer->writing_since = 0;
    if (writer->stopped_at == 0) {
      writer->on_written(writer->context, job);
    } else {
      wp_job_destroy(job);
    }
    uv_cond_broadcast(&writer->changed);
  }
  uv_mutex_unlock(&writer->lock);
  destroy(writer);
}

int wp_writer_start(wp_writer** out, const wp_logfile_options* options, wp_written_cb on_written,
                    void* context) {
  wp_writer* writer = calloc(1, sizeof(*writer));
  int status = writer == NULL ? UV_ENOMEM : wp_monitor_init(&writer->lock, &writer->changed);
  if (status != 0) {
    free(writer);
    return status;
  }
  writer->on_written = on_written;
  writer->context = context;
  status = wp_logfile_open(&writer->log, options);
  if (status == 0) status = wp_thread_start(&writer->thread, run, writer);
  if (status != 0) {
    destroy(writer);
    return status;
  }
  *out = writer;
  return 0;
}

void wp_writer_append(wp_writer* writer, wp_job* job) {
  uv_mutex_lock(&writer->lock);
  wp_jobs_push(&writer->queue, job);
  uv_cond_broadcast(&writer->changed);
  uv_mutex_unlock(&writer->lock);
}

void wp_writer_drain(wp_writer* writer, wp_time deadline) {
  wp_time last = last_gave_up(0);
  if (last != 0 && wp_now() - last < WP_DISK_PATIENCE) {
    deadline = WP_MIN(deadline, wp_now() + SECOND_PATIENCE);
  }
  uv_mutex_lock(&writer->lock);
  while (writer->queue.first != NULL || writer->writing_since != 0) {
    wp_time stuck =
        writer->writing_since == 0 ? WP_NEVER : writer->writing_since + WP_DISK_PATIENCE;
    if (!wp_wait_until(&writer->changed, &writer->lock, WP_MIN(deadline, stuck))) {
      last_gave_up(wp_now());
      break;
    }
  }
  uv_mutex_unlock(&writer->lock);
}

/* Not joined even when idle: closing a file can wait for the disk too. */
void wp_writer_stop(wp_writer* writer) {
  wp_thread_detach(&writer->thread);
  uv_mutex_lock(&writer->lock);
  writer->stopped_at = wp_now();
  uv_cond_broadcast(&writer->changed);
  uv_mutex_unlock(&writer->lock);
}
