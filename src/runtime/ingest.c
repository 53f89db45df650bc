#include "runtime/ingest.h"

#include <stdlib.h>
#include <string.h>

#include "v8/contexts.h"

/* What is known of one node of the profile. */
typedef struct {
  uint32_t samples;
  wp_time reach;   /* Of all its samples. */
  uint32_t name;   /* Its frame, in the history's names, once a sample has needed it. */
  uint32_t deopts; /* How many have been copied. */
  /* The request or turn that has most of its samples, if any has: its lead while those are counted,
   * then their number, and how many of them have been given a line. */
  uint64_t major;
  uint32_t major_samples;
  uint32_t lined;
} call_info;

typedef struct {
  wp_history* history;
  wp_batch* batch;
  const char* cwd;
  wp_sample* samples; /* In time order, without the samples of the starts. */
  size_t count;
  call_info* calls; /* By id. A caller's id is lower than its callee's. */
  uint32_t* path;
  size_t path_capacity;
  size_t next_mark;
  size_t next_sleep;
  size_t next_span;
  size_t next_tier;
} ingester;

/* Handlers of one signal read the clock within this of each other. */
#define SAME_TICK (100 * WP_US)

static int by_time(const void* left, const void* right) {
  wp_time a = ((const wp_sample*)left)->time;
  wp_time b = ((const wp_sample*)right)->time;
  return (a > b) - (a < b);
}

static bool within(wp_bracket bracket, wp_time time) {
  return time >= bracket.before - WP_US && time <= bracket.after + WP_US;
}

/* The time that is nearer to a sample than to any other, up to an interval. */
static wp_time reach_of(const ingester* in, const wp_sample* sample) {
  wp_time interval = in->history->interval;
  wp_time before = sample > in->samples ? sample->time - sample[-1].time : interval;
  wp_time after = sample + 1 < in->samples + in->count ? sample[1].time - sample->time : interval;
  return (WP_MIN(before, interval) + WP_MIN(after, interval)) / 2 + 1;
}

static int gather(ingester* in) {
  wp_batch* batch = in->batch;
  size_t total = wp_profile_sample_count(batch->profile);
  wp_time offset = wp_batch_clock_offset(batch);
  in->samples = malloc((total + 1) * sizeof(*in->samples));
  if (in->samples == NULL) return WP_ENOMEM;

  bool started = false;
  bool ticked = false;
  for (size_t i = 0; i < total; i++) {
    wp_sample sample = wp_profile_sample(batch->profile, i);
    sample.time += offset;
    started |= within(batch->start, sample.time);
    ticked |= wp_call_hits(sample.call) > 0;
    if (within(batch->start, sample.time) || within(batch->successor, sample.time)) continue;
    batch->call_count = WP_MAX(batch->call_count, wp_call_id(sample.call));
    in->samples[in->count++] = sample;
  }
  batch->sound = started && ticked;
  qsort(in->samples, in->count, sizeof(*in->samples), by_time);

  in->calls = calloc(batch->call_count + 1, sizeof(*in->calls));
  if (in->calls == NULL) return WP_ENOMEM;
  for (size_t i = 0; i < in->count; i++) {
    call_info* info = &in->calls[wp_call_id(in->samples[i].call)];
    info->samples++;
    info->reach += reach_of(in, &in->samples[i]);
  }
  return 0;
}

/* V8 calls any time outside a callback idle. If it is ever weighed, it was not spent waiting. */
static bool is_idle(const wp_call* call) {
  if (wp_call_caller(call) != NULL) return false;
  wp_site site = wp_call_site(call);
  return site.url[0] == '\0' && strcmp(site.name, "(idle)") == 0;
}

static uint32_t name_of(ingester* in, const wp_call* call) {
  call_info* info = &in->calls[wp_call_id(call)];
  if (info->name == 0) {
    wp_frame frame;
    wp_site site = wp_call_site(call);
    if (is_idle(call)) site.name = "(program)";
    wp_frame_of_site(&frame, &site, in->cwd);
    info->name = wp_history_intern(in->history, frame.bytes, frame.size);
  }
  return info->name;
}

static void release_names(ingester* in) {
  for (size_t id = 0; id <= in->batch->call_count; id++) {
    wp_names_release(&in->history->names, in->calls[id].name);
    in->calls[id].name = 0;
  }
}

static uint32_t owner_at(ingester* in, wp_time time) {
  const wp_batch* batch = in->batch;
  while (in->next_mark < batch->mark_count && batch->marks[in->next_mark].time <= time) {
    in->next_mark++;
  }
  return in->next_mark == 0 ? WP_UNKNOWN_OWNER : batch->marks[in->next_mark - 1].owner;
}

/* The request that a sample is part of, or else its long turn. Times must come in order. */
static uint64_t party_at(ingester* in, wp_time time) {
  const wp_spans* spans = &in->batch->spans;
  uint32_t owner = in->batch->marks == NULL ? 0 : owner_at(in, time);
  while (in->next_span < spans->count && spans->items[in->next_span].end < time) in->next_span++;
  if (owner != 0 && owner != WP_UNKNOWN_OWNER) return owner;
  return in->next_span < spans->count ? (uint64_t)spans->items[in->next_span].turn << 32 : 0;
}

/* By Boyer and Moore's vote, and then a count. */
static void find_majors(ingester* in) {
  for (int pass = 0; pass < 2; pass++) {
    for (size_t i = 0; i < in->count; i++) {
      call_info* info = &in->calls[wp_call_id(in->samples[i].call)];
      uint64_t party = party_at(in, in->samples[i].time);
      if (pass == 0 && info->major_samples == 0) info->major = party;
      if (party == info->major) {
        info->major_samples++;
      } else if (pass == 0) {
        info->major_samples--;
      }
    }
    for (size_t id = 0; pass == 0 && id <= in->batch->call_count; id++)
      in->calls[id].major_samples = 0;
    in->next_mark = in->next_span = 0;
  }
}

static int line_of_leaf(ingester* in, const wp_sample* sample) {
  call_info* info = &in->calls[wp_call_id(sample->call)];
  wp_line_hits lines[WP_MAX_LINES];
  size_t count = wp_line_share_keep(lines, wp_call_lines(sample->call, lines), 0);
  if (count == 1) return lines[0].line;
  if (party_at(in, sample->time) != info->major) return 0;
  uint32_t hits = wp_call_hits(sample->call);
  uint32_t others = info->samples - info->major_samples;
  if (hits <= others) return 0;
  count = wp_line_share_keep(lines, count, others);
  return wp_line_share_pick(lines, count, info->lined++, hits - others);
}

/* The line that the application's innermost function was at. For a call, V8 knows it exactly. */
static uint32_t line_of(ingester* in, const wp_sample* sample) {
  const wp_call* called = sample->called;
  int line = 0;
  for (const wp_call* call = sample->call; call != NULL; call = wp_call_caller(call)) {
    uint32_t name = name_of(in, call);
    if (name == 0) break;
    int defined = wp_call_site(call).line;
    if (wp_name_is_applications(wp_names_get(&in->history->names, name), in->history->own)) {
      if (call == sample->call) line = line_of_leaf(in, sample);
      return line >= defined ? (uint32_t)line : 0;
    }
    if (called == NULL) break;
    /* Where V8 does not know the call's line, it gives the callee's own. */
    line = wp_call_site(called).line == defined ? 0 : wp_call_site(called).line;
    called = wp_call_caller(called);
  }
  return 0;
}

static wp_tier tier_of(ingester* in, const wp_sample* sample) {
  const wp_batch* batch = in->batch;
  while (in->next_tier < batch->tier_count && batch->tiers[in->next_tier].time <= sample->time)
    in->next_tier++;
  const wp_tier_tick* tick = in->next_tier == 0 ? NULL : &batch->tiers[in->next_tier - 1];
  bool is_its = tick != NULL && sample->time - tick->time < in->history->interval / 2;
  return is_its && wp_call_site(sample->call).url[0] != '\0' ? tick->tier : WP_NO_TIER;
}

static wp_kind kind_of(const wp_sample* sample) {
  static const wp_kind kinds[] = {[WP_IN_JS] = WP_JS,
                                  [WP_IN_GC] = WP_GC,
                                  [WP_IN_COMPILER] = WP_COMPILE,
                                  [WP_IN_NATIVE] = WP_NATIVE};
  return is_idle(sample->call) ? WP_IDLE : kinds[sample->state];
}

static int add_tick(ingester* in, const wp_sample* sample, wp_tick tick) {
  size_t depth = 0;
  for (const wp_call* call = sample->call; call != NULL; call = wp_call_caller(call)) {
    uint32_t* path = wp_grow(NULL, in->path, &in->path_capacity, depth + 1, sizeof(*path));
    if (path == NULL) return WP_ENOMEM;
    in->path = path;
    path[depth] = name_of(in, call);
    if (path[depth++] == 0) return WP_ENOMEM;
  }
  return wp_history_add_tick(in->history, tick, in->path, depth);
}

/* Deoptimizations add samples, but only ticks add hits, so a node's samples share its hits. They do
 * so by reach, or a burst of hundreds in one millisecond would take the weight of the real ticks.
 */
static uint16_t weight_of(const ingester* in, const wp_sample* sample) {
  const call_info* info = &in->calls[wp_call_id(sample->call)];
  uint32_t hits = wp_call_hits(sample->call);
  if (hits >= info->samples) return WP_WHOLE_TICK;
  double ticks = (double)hits * (double)reach_of(in, sample) / (double)info->reach;
  return (uint16_t)(WP_MIN(ticks, 1) * WP_WHOLE_TICK);
}

/* The sleep that `time` lies in, to the end of its bracket, or NULL. Times must come in order. */
static const wp_sleep* sleep_at(ingester* in, wp_time time) {
  for (; in->next_sleep < in->batch->sleep_count; in->next_sleep++) {
    const wp_sleep* sleep = &in->batch->sleeps[in->next_sleep];
    if (time <= sleep->end.after + WP_US) return time >= sleep->since - WP_US ? sleep : NULL;
  }
  return NULL;
}

/* Adds the ticks that were held back after `sample`, which would all have been the same. */
static int repeat_tick(ingester* in, const wp_sample* sample, wp_tick tick, const wp_sleep* sleep) {
  wp_time period = wp_tick_period(in->history->interval);
  wp_time until = sleep->end.before;
  bool followed = sample + 1 < in->samples + in->count && sample[1].time < until - WP_US;
  if (followed) until = sample[1].time - period / 2;
  int status = 0;
  tick.weight = WP_WHOLE_TICK;
  for (tick.time += period; status == 0 && tick.time < until; tick.time += period) {
    status = add_tick(in, sample, tick);
  }
  return status;
}

/* libuv blocks all signals while it forks, so the one tick that comes afterwards stands for them
 * all. */
static int fill_fork(ingester* in, const wp_sample* sample, wp_tick tick) {
  wp_site site = wp_call_site(sample->call);
  if (site.url[0] != '\0' || strcmp(site.name, "spawn") != 0) return 0;
  wp_time period = wp_tick_period(in->history->interval);
  int status = 0;
  tick.time = (sample > in->samples ? sample[-1].time : in->batch->start.before) + period;
  for (; status == 0 && tick.time < sample->time - period / 2; tick.time += period)
    status = add_tick(in, sample, tick);
  return status;
}

/* Where owners are noted only at ticks, what may be no tick may be the next owner's already. */
static bool owner_in_doubt(ingester* in, const wp_sample* sample, uint16_t weight) {
  const wp_batch* batch = in->batch;
  if (weight == WP_WHOLE_TICK || !batch->marks_at_ticks || batch->marks == NULL) return false;
  uint32_t owner = owner_at(in, sample->time);
  if (in->next_mark == 0 || in->next_mark == batch->mark_count) return false;
  const wp_mark* next = &batch->marks[in->next_mark];
  return next->owner != owner && sample->time - next[-1].time >= SAME_TICK &&
         next->time - sample->time < 2 * in->history->interval;
}

static int copy_sample(ingester* in, const wp_sample* sample, size_t* copied) {
  uint16_t weight = weight_of(in, sample);
  const wp_sleep* sleep = sleep_at(in, sample->time);
  /* The tick that was pending shows whatever came after the call, and was not due then. */
  if (weight == 0 || (sleep != NULL && within(sleep->end, sample->time))) return 0;
  if (owner_in_doubt(in, sample, weight)) return 0;

  wp_tick tick = {.time = sample->time,
                  .owner = in->batch->marks == NULL ? 0 : owner_at(in, sample->time),
                  .weight = weight,
                  .kind = (uint8_t)kind_of(sample),
                  .tier = (uint8_t)tier_of(in, sample),
                  .line = line_of(in, sample)};
  int status = fill_fork(in, sample, tick);
  if (status == 0) status = add_tick(in, sample, tick);
  if (status != 0) { /* The names held for this batch may be what fills the budget. */
    release_names(in);
    status = add_tick(in, sample, tick);
  }
  *copied += status == 0;
  return status == 0 && sleep != NULL ? repeat_tick(in, sample, tick, sleep) : status;
}

/* V8 does not say when a function was deoptimized, but it takes a sample then. Such a sample falls
 * between two ticks, which makes its neighbours closer together than a tick's are. */
static int copy_deopt(ingester* in, size_t position) {
  const wp_sample* sample = &in->samples[position];
  call_info* info = &in->calls[wp_call_id(sample->call)];
  const char* reason = wp_call_deopt(sample->call, info->deopts);
  bool last_chance = --info->samples == 0;
  bool on_beat = position > 0 && position + 1 < in->count &&
                 sample[1].time - sample[-1].time > in->history->interval * 3 / 2;
  if (reason == NULL || (on_beat && !last_chance)) return 0;

  info->deopts++;
  if (strstr(reason, "OSR") != NULL) return 0; /* A hot loop moving to faster code. */

  wp_frame clean;
  wp_frame_of_text(&clean, "", reason, strlen(reason), "");
  uint32_t frame = name_of(in, sample->call);
  return frame == 0 ? WP_ENOMEM
                    : wp_history_add_deopt(in->history, sample->time, frame, clean.bytes);
}

int wp_ingest(wp_history* history, wp_batch* batch, const char* cwd, size_t* copied) {
  if (batch->profile == NULL) return 0;
  ingester in = {.history = history, .batch = batch, .cwd = cwd};
  int status = gather(&in);
  if (status == 0) {
    find_majors(&in);
    for (size_t i = 0; i < in.count && in.samples[i].time < batch->successor.before; i++) {
      if (copy_sample(&in, &in.samples[i], copied) != 0) status = WP_ENOMEM;
    }
    /* Of two profiles that overlap, only the older is told of a deoptimization. */
    for (size_t i = 0; i < in.count; i++) {
      if (copy_deopt(&in, i) != 0) status = WP_ENOMEM;
    }
    release_names(&in);
  }
  free(in.samples);
  free(in.calls);
  free(in.path);
  return status;
}
