#include "runtime/endings.h"

static void publish(wp_endings* endings, wp_heap_size size) {
  wp_pressure* pressure = &endings->pressure;
  wp_pressure_seen(pressure, size.used, wp_now());
  wp_ledger_set_memory(endings->swap->ledger, (wp_memory){
                                                  .heap_used = size.used,
                                                  .heap_limit = size.limit,
                                                  .old_used = pressure->kept,
                                                  .old_limit = pressure->old_limit,
                                                  .nearly_full = wp_pressure_is_high(pressure),
                                                  .external = size.external,
                                                  .calm_at = pressure->calm_at,
                                              });
}

void wp_endings_measure(wp_endings* endings) {
  publish(endings, wp_heap_measure(endings->heap));
}

/* The interrupt tells when JavaScript runs again, and so that V8 has not given up. */
static void on_collected(void* context, bool forced) {
  wp_endings* endings = context;
  wp_heap_size size = wp_heap_measure(endings->heap);
  wp_pressure_collected(&endings->pressure, size.used, wp_now());
  publish(endings, size);
  endings->just_collected = !forced;
  endings->has_collected = true;
  wp_sampler_interrupt(endings->swap->sampler);
}

/* Any thread. The recorder still has to be told how far its history reaches. */
static void ask(wp_endings* endings, wp_job* job) {
  if (wp_ledger_admit(endings->swap->ledger, job)) {
    wp_recorder_ask(endings->swap->recorder, job);
  }
}

static void ask_for_last_seconds(wp_endings* endings, wp_trigger trigger, bool fatal,
                                 wp_time until) {
  wp_job* job = wp_job_create(WP_JOB_LOG);
  if (job != NULL) {
    job->subject = (wp_subject){
        .trigger = trigger, .from = until - WP_LAST_SECONDS, .until = until, .fatal = fatal};
    job->fits_history = true;
  }
  ask(endings, job);
}

static void ask_for_counts(wp_endings* endings) {
  wp_text counts = {0};
  wp_ledger_take_unwritten(endings->swap->ledger, &counts);
  if (counts.size > 0) {
    wp_job* job = wp_job_create(WP_JOB_LOG);
    wp_time now = wp_now();
    if (job != NULL) {
      job->subject = (wp_subject){
          .trigger = WP_COUNTS, .from = now, .until = now, .more = wp_job_keep(job, &counts)};
    }
    ask(endings, job);
  }
  wp_text_destroy(&counts);
}

/* From here on the recorder logs a stall itself. */
static void ask_for_held(wp_endings* endings) {
  wp_ledger_set_js_state(endings->swap->ledger, WP_JS_GONE);
  wp_jobs held = wp_ledger_take_held(endings->swap->ledger);
  while (held.first != NULL) ask(endings, wp_jobs_shift(&held));
  ask_for_counts(endings);
}

void wp_endings_check(wp_endings* endings) {
  wp_swap* swap = endings->swap;
  bool collected = endings->just_collected;
  endings->just_collected = false;
  wp_endings_measure(endings);
  if (swap->current == NULL) return;
  /* Learns who is running while there is still room on the heap to ask. */
  if (collected && swap->contexts != NULL) wp_contexts_flush(swap->contexts);
  bool has_collected = endings->has_collected;
  endings->has_collected = false;
  wp_leaks_check(&endings->leaks, &endings->pressure, has_collected);
  wp_time now = wp_now();
  if (wp_pressure_take_report(&endings->pressure, now)) {
    ask_for_last_seconds(endings, WP_MEMORY, false, now);
    wp_swap_want(swap, now);
  }
}

/* Node ends a worker that has run out of memory, and raises its limit to let it get that far. */
void wp_endings_abandon(wp_endings* endings) {
  wp_swap* swap = endings->swap;
  wp_heap_size size = wp_heap_measure(endings->heap);
  publish(endings, size);
  ask_for_held(endings);
  if (size.limit > endings->first_limit && swap->current != NULL) {
    if (swap->contexts != NULL) wp_contexts_leave_heap(swap->contexts);
    ask_for_last_seconds(endings, WP_MEMORY, true, wp_now());
  }
  wp_swap_pause(swap);
  wp_recorder_skip_to(swap->recorder, wp_now());
}

/* V8 gives up straight after a full collection that did not make room, or in the middle of one that
 * has nowhere to move an object to. That can be on one of the collector's own threads. */
static bool ran_out_of_memory(const wp_endings* endings, bool stopped) {
  if (stopped && endings->just_collected) return true;
  return wp_heap_is_collecting(endings->heap) &&
         wp_ledger_memory(endings->swap->ledger).heap_used > endings->old_limit / 2;
}

/* libuv's count of idle time grows only while the loop is in its poll. */
static bool is_in_poll(uv_loop_t* loop) {
  uint64_t before = uv_metrics_idle_time(loop);
  uv_sleep(1);
  return uv_metrics_idle_time(loop) > before;
}

static bool has_slow_request(const wp_endings* endings, wp_time now) {
  for (size_t slot = 0; slot < endings->requests->count; slot++) {
    wp_activity request;
    wp_time start;
    wp_time end;
    if (wp_activity_read(endings->requests, slot, now, now, &request, &start, &end) &&
        now - start >= endings->options.slow) {
      return true;
    }
  }
  return false;
}

/* On the thread of fatal_signals.h. The latest samples are still V8's. They can be fetched in the
 * JavaScript thread's place only if that is stopped, and at a point where it is not using V8's
 * profiler or the swap. Otherwise their time is `(unsampled)`. */
static void on_death(void* context, const wp_death* death) {
  wp_endings* endings = context;
  wp_swap* swap = endings->swap;
  wp_time now = wp_now();
  bool stopped = uv_thread_equal(&death->thread, &endings->thread);
  /* Any other abort may come of damaged memory, in which nothing more should be done. */
  if (death->aborted && !ran_out_of_memory(endings, stopped)) return;

  ask_for_held(endings);
  if (wp_recorder_is_sampling(swap->recorder) &&
      (death->aborted || has_slow_request(endings, now))) {
    ask_for_last_seconds(endings, death->aborted ? WP_MEMORY : WP_SIGNAL, true, now);
  }
  if (stopped && (death->aborted || is_in_poll(swap->watch->prepare.loop)) &&
      (swap->contexts == NULL || wp_contexts_leave_heap(swap->contexts))) {
    wp_swap_pause(swap);
  }
  wp_recorder_skip_to(swap->recorder, wp_now());
  wp_recorder_drain(swap->recorder, death->deadline);
  if (endings->writer != NULL) wp_writer_drain(endings->writer, death->deadline);
}

/* A listener that has done its work often removes itself and sends the signal again at once, when
 * the thread is not in its poll. So what is held gets its samples now. */
void wp_endings_expect_signal(wp_endings* endings) {
  wp_swap* swap = endings->swap;
  if (!endings->options.main_thread) return;
  wp_fatal_signals_intercept();
  wp_batch* oldest = swap->older != NULL ? swap->older : swap->current;
  if (oldest == NULL || swap->wanted <= oldest->start.before) return;
  wp_swap_pause(swap);
  if (wp_swap_resume(swap) != 0) wp_ledger_report(swap->ledger, WP_TROUBLE_STOPPED);
}

static size_t old_limit(const wp_endings_options* options, size_t limit) {
  if (options->old_limit != 0 && options->old_limit < limit) return options->old_limit;
  size_t young = options->young_limit != 0 ? options->young_limit : wp_heap_default_young_limit();
  return young < limit ? limit - young : limit;
}

int wp_endings_start(wp_endings* endings) {
  endings->heap = wp_heap_create(on_collected, endings);
  if (endings->heap == NULL) return UV_ENOMEM;
  wp_heap_size size = wp_heap_measure(endings->heap);
  endings->first_limit = size.limit;
  endings->pressure.old_limit = endings->old_limit = old_limit(&endings->options, size.limit);
  publish(endings, size);
  wp_leaks_check(&endings->leaks, &endings->pressure, false);

  endings->thread = uv_thread_self();
  endings->listener = (wp_death_listener){
      .on_death = on_death, .context = endings, .main_thread = endings->options.main_thread};
  int status = wp_fatal_signals_add(&endings->listener);
  if (status == 0 && endings->options.main_thread) wp_fatal_signals_intercept();
  return status;
}

void wp_endings_stop(wp_endings* endings) {
  if (endings->heap == NULL) return;
  wp_fatal_signals_remove(&endings->listener);
  wp_leaks_stop(&endings->leaks);
  wp_heap_destroy(endings->heap);
  endings->heap = NULL;
}
