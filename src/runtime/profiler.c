#include "runtime/profiler.h"

#define LONGEST_PERIOD (1000 * WP_MS)

/* Shares of the memory limit, as divisors. The history gets what is left. */
#define QUEUE_SHARE 4
#define LABELBOOK_SHARE 32
#define OWNERS_SHARE 16 /* For marks or for contexts, whichever is in use. */
#define PERF_MAP_SHARE 8
#define TIERS_SHARE 8 /* At most. With less memory there are no tiers. */

static void on_interrupt(void* context) {
  wp_profiler* profiler = context;
  wp_swap_answer(&profiler->swap);
  wp_endings_check(&profiler->endings);
  wp_time dump_time = wp_recorder_dump_time(profiler->swap.recorder);
  if (dump_time > profiler->swap.wanted) wp_swap_want(&profiler->swap, dump_time);
  if (profiler->perf_map != NULL) wp_perfmap_flush(profiler->perf_map);
}

static void on_wake(uv_async_t* handle) {
  wp_profiler* profiler = handle->data;
  on_interrupt(profiler);
  profiler->options.on_wake(profiler->options.context);
}

static void on_long_turn(void* context) {
  wp_swap_want(&((wp_profiler*)context)->swap, wp_now());
}

static void on_written(void* ledger, wp_job* job) {
  wp_ledger_settle(ledger, job);
}

static void on_dump_request(void* recorder) {
  wp_recorder_dump(recorder);
}

static void on_owner(void* swap, wp_time time, uint32_t owner) {
  wp_swap_mark(swap, time, owner);
}

/* Neither handle keeps the process alive. */
static int open_handles(wp_profiler* profiler) {
  int status = uv_async_init(profiler->options.loop, &profiler->wake, on_wake);
  if (status != 0) return status;
  profiler->wake.data = profiler;
  uv_unref((uv_handle_t*)&profiler->wake);
  profiler->open_handles++;

  status = uv_prepare_init(profiler->options.loop, &profiler->watch.prepare);
  if (status != 0) return status;
  uv_unref((uv_handle_t*)&profiler->watch.prepare);
  profiler->open_handles++;
  return 0;
}

static int start_recorder(wp_profiler* profiler) {
  const wp_profiler_options* options = &profiler->options;
  size_t memory = options->max_memory;
  size_t labelbook = options->source.attribute ? memory / LABELBOOK_SHARE : 0;
  size_t owners = options->source.attribute ? WP_MAX(memory / OWNERS_SHARE, WP_CONTEXTS_BYTES) : 0;
  size_t slots = options->source.requests.count + options->source.calls.count;
  profiler->fixed_bytes = slots * sizeof(wp_activity) + labelbook + owners + options->js_bytes +
                          (profiler->swap.tiers != NULL ? WP_TIERS_BYTES : 0) +
                          (options->perf_map != NULL ? memory / PERF_MAP_SHARE : 0);
  if (profiler->fixed_bytes > memory / 8 * 5) return UV_EINVAL;

  wp_recorder_options recorder = {
      .source = options->source,
      .cwd = options->cwd,
      .interval = options->interval,
      .history_length = options->history_length,
      .history_bytes = memory - memory / QUEUE_SHARE - profiler->fixed_bytes,
      .labelbook_bytes = labelbook,
      .stall = options->stall,
      .hang = options->hang,
      .cgroup_limits = options->cgroup_limits,
      .main_thread = options->endings.main_thread,
      .ledger = &profiler->ledger,
      .writer = profiler->writer,
      .watch = &profiler->watch,
      .sampler = profiler->swap.sampler,
  };

  wp_swap* swap = &profiler->swap;
  swap->watch = &profiler->watch;
  swap->ledger = &profiler->ledger;
  swap->interval = options->interval;
  /* A hang is only seen in a batch, so batches must come more often than hangs. */
  swap->longest_period = WP_MIN(LONGEST_PERIOD, WP_MAX(options->hang / 2, options->interval));
  swap->max_marks = owners / 3 / sizeof(wp_mark); /* Two batches, each grown by half. */
  return wp_recorder_start(&swap->recorder, &recorder);
}

static int start_endings(wp_profiler* profiler) {
  profiler->endings = (wp_endings){.options = profiler->options.endings,
                                   .swap = &profiler->swap,
                                   .writer = profiler->writer,
                                   .requests = &profiler->options.source.requests,
                                   .leaks = {.mode = profiler->options.allocations,
                                             .recorder = profiler->swap.recorder,
                                             .cwd = profiler->options.cwd,
                                             .origin = profiler->options.source.origin}};
  return wp_endings_start(&profiler->endings);
}

int wp_profiler_start(wp_profiler* profiler, const wp_profiler_options* options,
                      wp_failure* failed) {
  profiler->options = *options;
  *failed = WP_FAILED_ELSE;
  int status = open_handles(profiler);
  if (status != 0) return status;
  status = wp_ledger_init(&profiler->ledger, &profiler->wake, options->max_memory / QUEUE_SHARE);
  if (status != 0) return status;
  profiler->has_ledger = true;
  status = wp_watch_init(&profiler->watch, WP_MIN(options->stall, options->hang), on_long_turn,
                         profiler);
  if (status != 0) return status;
  profiler->has_watch = true;
  profiler->watch.traffic = options->traffic;

  *failed = WP_FAILED_LOG;
  if (options->log != NULL) {
    status = wp_writer_start(&profiler->writer, options->log, on_written, &profiler->ledger);
    if (status != 0) return status;
  }
  *failed = WP_FAILED_PERF_MAP;
  if (options->perf_map != NULL) {
    status = wp_perfmap_start(&profiler->perf_map, options->perf_map, options->cwd,
                              options->max_memory / PERF_MAP_SHARE, &profiler->ledger);
    if (status != 0) return status;
  }

  *failed = WP_FAILED_ELSE;
  wp_disarm_sigprof();
  if (options->max_memory / TIERS_SHARE >= WP_TIERS_BYTES) profiler->swap.tiers = wp_tiers_create();
  profiler->swap.sampler = wp_sampler_create(options->interval, on_interrupt, profiler);
  if (profiler->swap.sampler == NULL) {
    wp_rearm_sigprof();
    return UV_ENOMEM;
  }
  status = start_recorder(profiler);
  if (status == 0) status = start_endings(profiler);
  if (status == 0 && options->log != NULL && options->log->path != NULL) {
    status = wp_dump_watch_start(&profiler->dump_watch, options->log->path, on_dump_request,
                                 profiler->swap.recorder);
  }
  return status != 0 ? status : wp_swap_resume(&profiler->swap);
}

bool wp_profiler_ask(wp_profiler* profiler, wp_job* job) {
  if (!wp_ledger_admit(&profiler->ledger, job)) return false;
  /* What was held is being released, and must not be written twice. */
  if (job->subject.trigger == WP_SLOW || job->subject.trigger == WP_STALL) {
    wp_profiler_drop_held(profiler);
  }
  wp_endings_measure(&profiler->endings);
  job->subject.until = WP_MIN(job->subject.until, wp_now());
  job->subject.from = WP_MIN(job->subject.from, job->subject.until);
  wp_time until = job->subject.until;
  wp_recorder_ask(profiler->swap.recorder, job);
  wp_swap_want(&profiler->swap, until);
  return true;
}

/* Its samples are fetched now, since a fatal signal may leave no way to. */
void wp_profiler_hold(wp_profiler* profiler, wp_job* job) {
  if (job == NULL) return;
  wp_time until = job->subject.until = WP_MIN(job->subject.until, wp_now());
  wp_ledger_hold(&profiler->ledger, job);
  wp_swap_want(&profiler->swap, until);
}

void wp_profiler_drop_held(wp_profiler* profiler) {
  wp_jobs held = wp_ledger_take_held(&profiler->ledger);
  wp_jobs_destroy(&held);
}

bool wp_profiler_use_contexts(wp_profiler* profiler, wp_contexts_options options) {
  wp_swap* swap = &profiler->swap;
  if (swap->contexts == NULL) {
    options.on_owner = on_owner;
    options.context = swap;
    swap->contexts = wp_contexts_create(&options);
  }
  return swap->contexts != NULL;
}

void wp_profiler_drain(wp_profiler* profiler, bool disk) {
  wp_time start = wp_now();
  wp_time deadline = start + WP_DISK_PATIENCE - profiler->drained_for;
  wp_swap_pause(&profiler->swap);
  wp_recorder_drain(profiler->swap.recorder, deadline);
  if (disk && profiler->writer != NULL) wp_writer_drain(profiler->writer, deadline);
  if (disk && profiler->perf_map != NULL) wp_perfmap_drain(profiler->perf_map, deadline);
  profiler->drained_for += wp_now() - start;
}

void wp_profiler_lose_patience(wp_profiler* profiler) {
  profiler->drained_for = WP_MAX(profiler->drained_for, WP_DISK_PATIENCE - 50 * WP_MS);
}

void wp_profiler_abandon(wp_profiler* profiler) {
  wp_endings_abandon(&profiler->endings);
  wp_profiler_drain(profiler, true);
}

static void on_handle_closed(uv_handle_t* handle) {
  wp_profiler* profiler = handle->data;
  if (--profiler->open_handles == 0) profiler->options.on_closed(profiler->options.context);
}

/* Each part goes before the parts that its thread calls. */
void wp_profiler_close(wp_profiler* profiler) {
  wp_swap* swap = &profiler->swap;
  if (profiler->dump_watch != NULL) wp_dump_watch_stop(profiler->dump_watch);
  wp_endings_stop(&profiler->endings);
  if (swap->recorder != NULL) {
    wp_swap_pause(swap);
    wp_swap_destroy(swap, wp_recorder_stop(swap->recorder));
  }
  if (swap->contexts != NULL) wp_contexts_destroy(swap->contexts);
  if (swap->tiers != NULL) wp_tiers_destroy(swap->tiers);
  if (swap->sampler != NULL) {
    wp_sampler_destroy(swap->sampler);
    wp_rearm_sigprof();
  }
  if (profiler->perf_map != NULL) wp_perfmap_stop(profiler->perf_map);
  size_t unwritten = profiler->writer != NULL ? wp_writer_stop(profiler->writer) : 0;
  if (profiler->has_watch) wp_watch_destroy(&profiler->watch);
  if (profiler->has_ledger) {
    profiler->final_counts = wp_ledger_counts(&profiler->ledger);
    profiler->final_counts.dropped += unwritten;
    wp_ledger_destroy(&profiler->ledger);
  }

  profiler->watch.prepare.data = profiler;
  if (profiler->open_handles == 2)
    uv_close((uv_handle_t*)&profiler->watch.prepare, on_handle_closed);
  if (profiler->open_handles >= 1) {
    uv_close((uv_handle_t*)&profiler->wake, on_handle_closed);
  } else {
    profiler->options.on_closed(profiler->options.context);
  }
}
