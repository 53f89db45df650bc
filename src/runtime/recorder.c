#include "runtime/recorder.h"

#include <stdlib.h>

#include "core/container.h"
#include "core/history/window.h"
#include "core/record/labelbook.h"
#include "core/record/turns.h"
#include "runtime/cgroup.h"
#include "runtime/ingest.h"

/* Kept beyond the promised history, for triggers that are held before they become records. */
#define HISTORY_SLACK (2000 * WP_MS)

/* A thread that ignores a nudge for this long is inside a native call. */
#define ANSWER_TIME (100 * WP_MS)

/* How long a dump waits for its samples. With the time to notice the request, this must stay well
 * below what lib/tools/cli/dump.js waits. */
#define DUMP_PATIENCE (600 * WP_MS)

/* A dump calls the loop blocked when the running turn has lasted this long. */
#define BLOCKING_TURN (200 * WP_MS)

/* A little less than the time from one batch to the next. */
#define CONTAINER_PERIOD (800 * WP_MS)

/* Waking this much too late means that the whole process was frozen. */
#define OVERSLEEP (500 * WP_MS)

typedef struct {
  wp_batch* first;
  wp_batch* last;
} batches;

struct wp_recorder {
  wp_recorder_options options; /* Never changes, but for what is declared of its source. */
  uv_thread_t thread;

  /* The recorder's thread. */
  wp_history history;
  wp_turns turns;
  wp_container container;
  wp_time container_due;
  char* declared[WP_DECLARATIONS];
  uint64_t record_count;
  wp_time hang_due;
  wp_time blocked_due; /* While nudged: when to look at the blocked thread again. */
  wp_time thawed_at;

  uv_mutex_t lock; /* Guards the rest. */
  uv_cond_t changed;
  batches fresh;
  batches copied;
  wp_jobs asks;
  wp_labelbook labels;
  char* newly_declared[WP_DECLARATIONS];
  wp_time known_until; /* Nothing earlier is still to come, once `fresh` is copied. */
  wp_time dump_at;     /* When the dump that is still to be answered was requested, or 0. */
  wp_time nudge_at;
  bool nudged;
  bool resting; /* It found nothing to do, and nothing has been queued since. */
  bool draining;
  bool stopping;
};

static void push_batch(batches* list, wp_batch* batch) {
  batch->next = NULL;
  *(list->first == NULL ? &list->first : &list->last->next) = batch;
  list->last = batch;
}

static wp_time wall_offset(void) {
  uv_timeval64_t wall = {0};
  if (uv_gettimeofday(&wall) != 0) return 0;
  return (wall.tv_sec * 1000000 + wall.tv_usec) * WP_US - wp_now();
}

/* Returns the label's name with a reference, or 0 if the request has not ended. */
static uint32_t final_label(wp_recorder* recorder, uint32_t owner) {
  wp_label label;
  wp_frame spelled;
  uv_mutex_lock(&recorder->lock);
  bool ended = wp_labelbook_get(&recorder->labels, owner, &label);
  uv_mutex_unlock(&recorder->lock);
  if (!ended) return 0;
  wp_label_spell(&label, recorder->options.source.routes, &spelled);
  /* Not wp_history_intern(), which could evict the samples that the caller is walking. */
  return wp_names_intern(&recorder->history.names, spelled.bytes, spelled.size);
}

static void label_samples(wp_recorder* recorder) {
  uint32_t unlabelled = 0;
  for (size_t i = 0; i < recorder->history.ticks.count; i++) {
    wp_tick* tick = wp_history_tick(&recorder->history, i);
    if (tick->owner == 0 || tick->label != 0 || tick->owner == unlabelled) continue;
    tick->label = final_label(recorder, tick->owner);
    if (tick->label == 0) unlabelled = tick->owner;
  }
}

static void cut_record(wp_recorder* recorder, wp_job* job) {
  const wp_recorder_options* options = &recorder->options;
  bool logged = job->kind == WP_JOB_LOG && options->writer != NULL;
  job->wants_json =
      job->kind == WP_JOB_CAPTURE || wp_ledger_js_state(options->ledger) == WP_JS_LISTENING;
  if (options->source.attribute) label_samples(recorder); /* More may have ended by now. */
  wp_subject* subject = &job->subject;
  if (logged) subject->lost = wp_ledger_take_lost(options->ledger);
  if (job->reminder && subject->lost.records == 0) {
    job->kind = WP_JOB_BARRIER; /* Another record has said it. */
    wp_ledger_settle(options->ledger, job);
    return;
  }
  if (subject->memory.grew == NULL) subject->memory = wp_ledger_memory(options->ledger);
  subject->memory.container_limit = recorder->container.limit;
  if (uv_resident_set_memory(&subject->memory.rss) != 0) subject->memory.rss = 0;
  if (job->fits_history) {
    wp_time oldest = WP_MAX(recorder->history.start, subject->until - options->history_length);
    subject->from = WP_MAX(subject->from, oldest);
  }
  int wanted = job->wants_json ? WP_WANT_JSON : 0;
  if (logged) wanted |= options->source.json ? WP_WANT_JSON : WP_WANT_COLLAPSED;

  if (wp_record_build(&job->record, &options->source, job->subject, ++recorder->record_count,
                      wall_offset(), wanted) == 0) {
    wp_ledger_recharge(options->ledger, job);
  } else {
    wp_record_destroy(&job->record);
    job->error = UV_ENOMEM;
  }
  if (logged && job->error == 0) {
    job->output = options->source.json ? &job->record.json : &job->record.collapsed;
    wp_writer_append(options->writer, job);
  } else {
    wp_ledger_settle(options->ledger, job);
  }
}

static void serve(wp_recorder* recorder, wp_job* job) {
  if (job->kind == WP_JOB_LOG || job->kind == WP_JOB_CAPTURE) {
    cut_record(recorder, job);
  } else if (job->kind == WP_JOB_FLUSH && recorder->options.writer != NULL) {
    wp_writer_append(recorder->options.writer, job);
  } else {
    wp_ledger_settle(recorder->options.ledger, job);
  }
}

/* A stall goes by way of JavaScript, to be folded and rate-limited, while JavaScript is there. */
static void report(wp_recorder* recorder, const wp_subject* subject) {
  wp_ledger* ledger = recorder->options.ledger;
  bool held = subject->trigger == WP_STALL && wp_ledger_js_state(ledger) != WP_JS_GONE;
  wp_job* job = wp_job_create(held ? WP_JOB_STALL : WP_JOB_LOG);
  if (!wp_ledger_admit(ledger, job)) {
    wp_ledger_report(ledger, WP_TROUBLE_QUEUE_FULL);
    return;
  }
  job->subject = *subject;
  job->fits_history = subject->requested || subject->trigger == WP_MEMORY;
  serve(recorder, job);
}

/* The kernel's kill gives no notice, so the record is written on the way there. */
static void check_container(wp_recorder* recorder, wp_time time) {
  if (recorder->options.cgroup_limits == NULL || time < recorder->container_due) return;
  recorder->container_due = time + CONTAINER_PERIOD;
  wp_cgroup_memory cgroup = wp_cgroup_read(recorder->options.cgroup_limits);
  recorder->container.limit = cgroup.limit;
  /* One record is enough for a process. */
  if (cgroup.limit == 0 || !recorder->options.main_thread) return;
  wp_subject subject = {.trigger = WP_MEMORY,
                        .from = time - WP_LAST_SECONDS,
                        .until = time,
                        .memory = wp_ledger_memory(recorder->options.ledger)};
  if (wp_container_check(&recorder->container, cgroup.used, &subject.memory))
    report(recorder, &subject);
}

static void copy_batch(wp_recorder* recorder, wp_batch* batch, wp_time oldest_ask) {
  const wp_recorder_options* options = &recorder->options;
  wp_history* history = &recorder->history;
  wp_time oldest = batch->successor.before - options->history_length - HISTORY_SLACK;
  size_t samples = 0;
  wp_history_expire(history, WP_MIN(oldest, oldest_ask));
  if (wp_ingest(history, batch, options->cwd, &samples) != 0) {
    wp_ledger_report(options->ledger, WP_TROUBLE_SAMPLES_LOST);
  }
  if (options->source.attribute) label_samples(recorder);
  for (size_t i = 0; i < batch->spans.count; i++) {
    wp_subject subject;
    wp_history_add_span(history, &batch->spans.items[i]);
    if (wp_turns_check(&recorder->turns, history, &subject)) report(recorder, &subject);
  }
  check_container(recorder, batch->successor.before);
  recorder->hang_due = wp_turns_hang_due(&recorder->turns, history);
  wp_ledger_count_history(options->ledger, history, samples);
  wp_batch_strip(batch);
}

static void check_blocked(wp_recorder* recorder, wp_time now) {
  wp_subject subject;
  wp_time start;
  uint32_t turn = wp_watch_peek(recorder->options.watch, &start);
  if (wp_turns_check_blocked(&recorder->turns, turn, WP_MAX(start, recorder->thawed_at), now,
                             &subject, &recorder->blocked_due)) {
    report(recorder, &subject);
  }
}

/* The long turn that the history shows at `time`, or 0. */
static uint32_t sampled_turn(const wp_history* history, wp_time time, wp_time* start) {
  size_t after = wp_ring_find(&history->spans, time + 1);
  const wp_span* span = after > 0 ? wp_history_span(history, after - 1) : NULL;
  if (span == NULL || span->turn == 0 || span->end < time) return 0;
  *start = wp_window_turn_start(history, span);
  return span->turn;
}

/* Of a loop that is blocked, the record shows that turn alone. */
static void answer_dump(wp_recorder* recorder, wp_time time, bool unanswered) {
  wp_time start = time;
  uint32_t turn = unanswered ? wp_watch_peek(recorder->options.watch, &start)
                             : sampled_turn(&recorder->history, time, &start);
  wp_subject subject = {
      .trigger = WP_MANUAL, .requested = true, .from = time - WP_LAST_SECONDS, .until = time};
  if (turn != 0 && time - start >= BLOCKING_TURN) {
    subject.turn = turn;
    subject.turn_length = time - start;
    subject.blocked = unanswered;
    subject.from = unanswered ? time : WP_MAX(subject.from, start);
  }
  report(recorder, &subject);
}

/* The interrupt reaches a thread that runs JavaScript, and the wake-up one that waits. */
static void nudge(wp_recorder* recorder, wp_time now) {
  recorder->hang_due = WP_NEVER;
  recorder->blocked_due = now + ANSWER_TIME;
  wp_sampler_interrupt(recorder->options.sampler);
  wp_ledger_wake(recorder->options.ledger);
}

static wp_time oldest_ask(const wp_recorder* recorder) {
  wp_time oldest = WP_NEVER;
  for (const wp_job* job = recorder->asks.first; job != NULL; job = job->next) {
    oldest = WP_MIN(oldest, job->subject.from);
  }
  return oldest;
}

static void rest(wp_recorder* recorder, wp_time until) {
  recorder->resting = true;
  if (recorder->draining) uv_cond_broadcast(&recorder->changed);
  wp_wait_until(&recorder->changed, &recorder->lock, until);
  wp_time now = wp_now();
  if (now - until > OVERSLEEP) {
    recorder->thawed_at = now;
    recorder->blocked_due = now + ANSWER_TIME;
  }
}

static void take_declarations(wp_recorder* recorder) {
  for (int i = 0; i < WP_DECLARATIONS; i++) {
    if (recorder->newly_declared[i] == NULL) continue;
    free(recorder->declared[i]);
    recorder->declared[i] = recorder->newly_declared[i];
    recorder->newly_declared[i] = NULL;
  }
  recorder->options.source.routes = recorder->declared[WP_ROUTES];
  recorder->options.source.situation = recorder->declared[WP_SITUATION];
  recorder->options.source.allocations = recorder->declared[WP_ALLOCATIONS];
}

/* Takes one piece of work under the lock, and does it outside. */
static void run(void* context) {
  wp_recorder* recorder = context;
  wp_thread_settle("windowprof");
  uv_mutex_lock(&recorder->lock);
  for (;;) {
    wp_time now = wp_now();
    wp_time nudge_at =
        recorder->nudge_at == WP_NEVER ? WP_NEVER : WP_MIN(recorder->nudge_at, recorder->hang_due);
    wp_time dump_at = recorder->dump_at;
    wp_time dump_due = dump_at == 0 ? WP_NEVER : dump_at + DUMP_PATIENCE;
    bool dump_waits = dump_at > recorder->known_until && recorder->nudge_at != WP_NEVER;
    wp_batch* batch = recorder->fresh.first;
    wp_job* job = recorder->asks.first;
    take_declarations(recorder);
    if (batch != NULL) {
      wp_time oldest = oldest_ask(recorder);
      recorder->fresh.first = batch->next;
      uv_mutex_unlock(&recorder->lock);
      copy_batch(recorder, batch, oldest);
      uv_mutex_lock(&recorder->lock);
      push_batch(&recorder->copied, batch);
    } else if (!recorder->nudged && now >= nudge_at) {
      recorder->nudged = true;
      uv_mutex_unlock(&recorder->lock);
      nudge(recorder, now);
      uv_mutex_lock(&recorder->lock);
    } else if (recorder->stopping) {
      break;
    } else if (job != NULL && job->subject.until <= recorder->known_until) {
      wp_jobs_shift(&recorder->asks);
      uv_mutex_unlock(&recorder->lock);
      serve(recorder, job);
      uv_mutex_lock(&recorder->lock);
    } else if (dump_at != 0 && (!dump_waits || now >= dump_due)) {
      recorder->dump_at = 0;
      uv_mutex_unlock(&recorder->lock);
      answer_dump(recorder, dump_waits ? now : dump_at, dump_waits);
      uv_mutex_lock(&recorder->lock);
    } else if (recorder->nudged && now >= recorder->blocked_due) {
      uv_mutex_unlock(&recorder->lock);
      check_blocked(recorder, now);
      uv_mutex_lock(&recorder->lock);
    } else {
      rest(recorder, WP_MIN(recorder->nudged ? recorder->blocked_due : nudge_at, dump_due));
    }
  }
  uv_mutex_unlock(&recorder->lock);
}

static void destroy(wp_recorder* recorder) {
  wp_history_destroy(&recorder->history);
  wp_labelbook_destroy(&recorder->labels);
  for (int i = 0; i < WP_DECLARATIONS; i++) {
    free(recorder->declared[i]);
    free(recorder->newly_declared[i]);
  }
  uv_cond_destroy(&recorder->changed);
  uv_mutex_destroy(&recorder->lock);
  free(recorder);
}

static int init(wp_recorder* recorder, const wp_recorder_options* options) {
  recorder->options = *options;
  recorder->options.source.history = &recorder->history;
  recorder->turns = (wp_turns){.stall = options->stall, .hang = options->hang};
  recorder->hang_due = recorder->nudge_at = WP_NEVER;
  if (wp_history_init(&recorder->history, options->history_bytes, options->interval,
                      options->history_length + HISTORY_SLACK, wp_now()) != 0) {
    return UV_ENOMEM;
  }
  recorder->history.own = options->source.own;
  if (options->labelbook_bytes > 0 &&
      wp_labelbook_init(&recorder->labels, options->labelbook_bytes) != 0) {
    return UV_ENOMEM;
  }
  wp_ledger_count_history(options->ledger, &recorder->history, 0);
  return wp_thread_start(&recorder->thread, run, recorder);
}

int wp_recorder_start(wp_recorder** out, const wp_recorder_options* options) {
  wp_recorder* recorder = calloc(1, sizeof(*recorder));
  int status = recorder == NULL ? UV_ENOMEM : wp_monitor_init(&recorder->lock, &recorder->changed);
  if (status != 0) {
    free(recorder);
    return status;
  }
  status = init(recorder, options);
  if (status != 0) {
    destroy(recorder);
    return status;
  }
  *out = recorder;
  return 0;
}

/* Ends a change made under the lock. */
static void wake_and_unlock(wp_recorder* recorder) {
  recorder->resting = false;
  uv_mutex_unlock(&recorder->lock);
  uv_cond_broadcast(&recorder->changed);
}

wp_batch* wp_recorder_stop(wp_recorder* recorder) {
  uv_mutex_lock(&recorder->lock);
  recorder->stopping = true;
  wake_and_unlock(recorder);
  if (uv_thread_join(&recorder->thread) != 0) return NULL; /* Then it is not safe to free. */
  for (wp_job* job; (job = wp_jobs_shift(&recorder->asks)) != NULL;) {
    if (job->kind == WP_JOB_LOG) job->error = UV_ECANCELED;
    wp_ledger_settle(recorder->options.ledger, job);
  }
  wp_batch* left = recorder->copied.first;
  destroy(recorder);
  return left;
}

/* No need to wake it: the caller goes on to tell the swap, which does. */
void wp_recorder_ask(wp_recorder* recorder, wp_job* job) {
  uv_mutex_lock(&recorder->lock);
  wp_jobs_push(&recorder->asks, job);
  uv_mutex_unlock(&recorder->lock);
}

void wp_recorder_dump(wp_recorder* recorder) {
  uv_mutex_lock(&recorder->lock);
  if (recorder->dump_at == 0) recorder->dump_at = wp_now();
  wake_and_unlock(recorder);
  wp_sampler_interrupt(recorder->options.sampler);
  wp_ledger_report(recorder->options.ledger, WP_NOTICE_DUMP);
}

wp_time wp_recorder_dump_time(wp_recorder* recorder) {
  uv_mutex_lock(&recorder->lock);
  wp_time time = recorder->dump_at;
  uv_mutex_unlock(&recorder->lock);
  return time;
}

bool wp_recorder_is_sampling(wp_recorder* recorder) {
  uv_mutex_lock(&recorder->lock);
  bool sampling = recorder->nudge_at != WP_NEVER;
  uv_mutex_unlock(&recorder->lock);
  return sampling;
}

void wp_recorder_submit(wp_recorder* recorder, wp_batch* batch, wp_time nudge_at) {
  uv_mutex_lock(&recorder->lock);
  if (batch != NULL) {
    push_batch(&recorder->fresh, batch);
    recorder->known_until = batch->successor.before;
  }
  recorder->nudge_at = nudge_at;
  recorder->nudged = false;
  wake_and_unlock(recorder);
}

void wp_recorder_skip_to(wp_recorder* recorder, wp_time time) {
  uv_mutex_lock(&recorder->lock);
  recorder->known_until = WP_MAX(recorder->known_until, time);
  wake_and_unlock(recorder);
}

bool wp_recorder_nudged(wp_recorder* recorder) {
  uv_mutex_lock(&recorder->lock);
  bool nudged = recorder->nudged;
  uv_mutex_unlock(&recorder->lock);
  return nudged;
}

wp_batch* wp_recorder_take_copied(wp_recorder* recorder) {
  uv_mutex_lock(&recorder->lock);
  wp_batch* copied = recorder->copied.first;
  recorder->copied.first = NULL;
  uv_mutex_unlock(&recorder->lock);
  return copied;
}

void wp_recorder_label(wp_recorder* recorder, uint32_t owner, const wp_label* label) {
  uv_mutex_lock(&recorder->lock);
  wp_labelbook_put(&recorder->labels, owner, label);
  uv_mutex_unlock(&recorder->lock);
}

void wp_recorder_declare(wp_recorder* recorder, wp_declaration which, char* text) {
  uv_mutex_lock(&recorder->lock);
  free(recorder->newly_declared[which]);
  recorder->newly_declared[which] = text;
  uv_mutex_unlock(&recorder->lock);
}

void wp_recorder_drain(wp_recorder* recorder, wp_time deadline) {
  uv_mutex_lock(&recorder->lock);
  recorder->draining = true;
  while (!recorder->resting && wp_wait_until(&recorder->changed, &recorder->lock, deadline)) {
  }
  recorder->draining = false;
  uv_mutex_unlock(&recorder->lock);
}
