#include "fake_v8.h"

#include "check.h"
#include "core/memory.h"
#include "runtime/platform.h"
#include "v8/allocations.h"
#include "v8/code_events.h"
#include "v8/contexts.h"
#include "v8/sampler.h"
#include "v8/tiers.h"

#define MAX_SAMPLES 8192

/* V8's own allocations are not what is under test. */
void* __real_calloc(size_t count, size_t size);

struct wp_call {
  uint32_t id;
  const wp_call* caller;
  const char* name;
  uint32_t hits;
};

struct wp_profile {
  uint32_t id;
  wp_time start;
  wp_call calls[2];
  size_t count;
  wp_sample samples[MAX_SAMPLES];
};

/* There is one at a time. */
struct wp_sampler {
  wp_time interval;
  void (*on_interrupt)(void*);
  void* context;
  atomic_bool interrupting;
  wp_tick_listener listener;
  uv_thread_t thread;
  uv_mutex_t lock; /* Guards the rest. */
  wp_profile* running[2];
  uint32_t last_id;
};

fake_v8_state fake_v8;
static wp_sampler fake;

static bool is_running(void) {
  return fake.running[0] != NULL || fake.running[1] != NULL;
}

static void file_sample(wp_profile* profile, wp_time time, bool tick) {
  if (profile == NULL || fake_v8.wedged || time < profile->start || profile->count == MAX_SAMPLES)
    return;
  profile->calls[1].hits += tick;
  profile->samples[profile->count++] = (wp_sample){time, &profile->calls[tick], WP_IN_JS, NULL};
}

void fake_v8_file_tick(wp_time taken) {
  uv_mutex_lock(&fake.lock);
  for (size_t i = 0; i < 2; i++) file_sample(fake.running[i], taken, true);
  uv_mutex_unlock(&fake.lock);
}

/* Like V8, files each tick one interval after taking it. */
static void sample(void* unused) {
  (void)unused;
  wp_time taken = 0;
  for (bool running = true; running;) {
    uv_sleep((unsigned)(fake.interval / WP_MS));
    if (!fake_v8.by_hand) fake_v8_file_tick(taken);
    taken = wp_now();
    uv_mutex_lock(&fake.lock);
    running = is_running();
    uv_mutex_unlock(&fake.lock);
  }
}

wp_sampler* wp_sampler_create(wp_time interval, void (*on_interrupt)(void*), void* context) {
  fake.interval = interval;
  fake.on_interrupt = on_interrupt;
  fake.context = context;
  fake.interrupting = false;
  CHECK_INT(uv_mutex_init(&fake.lock), 0);
  return &fake;
}

void wp_sampler_destroy(wp_sampler* sampler) {
  CHECK_INT(fake_v8.profiles, 0);
  CHECK(sampler->listener.context == NULL && !fake_v8.holding);
  uv_mutex_destroy(&sampler->lock);
}

void wp_sampler_renew(wp_sampler* sampler) {
  (void)sampler;
  CHECK_INT(fake_v8.profiles, 0);
  fake_v8.renewals++;
}

uint32_t wp_sampler_start(wp_sampler* sampler) {
  wp_profile* profile = __real_calloc(1, sizeof(*profile));
  CHECK(profile != NULL);
  profile->id = ++sampler->last_id;
  profile->start = wp_now();
  profile->calls[0] = (wp_call){1, NULL, "main", 0};
  profile->calls[1] = (wp_call){2, &profile->calls[0], "work", 0};
  fake_v8.profiles++;
  fake_v8.most_profiles = WP_MAX(fake_v8.most_profiles, fake_v8.profiles);

  uv_mutex_lock(&sampler->lock);
  bool first = !is_running();
  size_t place = sampler->running[0] == NULL ? 0 : 1;
  CHECK(sampler->running[place] == NULL);
  sampler->running[place] = profile;
  for (size_t i = 0; i < 2; i++) file_sample(sampler->running[i], profile->start, false);
  uv_mutex_unlock(&sampler->lock);
  if (first) CHECK_INT(uv_thread_create(&sampler->thread, sample, NULL), 0);
  return profile->id;
}

wp_profile* wp_sampler_stop(wp_sampler* sampler, uint32_t id) {
  uv_mutex_lock(&sampler->lock);
  size_t place = sampler->running[0] != NULL && sampler->running[0]->id == id ? 0 : 1;
  wp_profile* profile = sampler->running[place];
  sampler->running[place] = NULL;
  uv_mutex_unlock(&sampler->lock);
  CHECK(profile != NULL && profile->id == id);
  const wp_profile* successor = sampler->running[1 - place];
  if (successor != NULL) fake_v8.last_overlap = wp_now() - successor->start;
  if (!is_running()) {
    CHECK_INT(uv_thread_join(&sampler->thread), 0);
    fake_v8.wedged = false;
  }
  return profile;
}

void wp_sampler_interrupt(wp_sampler* sampler) {
  sampler->interrupting = true;
}

void fake_v8_serve_interrupt(void) {
  if (atomic_exchange(&fake.interrupting, false)) fake.on_interrupt(fake.context);
}

bool fake_v8_is_interrupting(void) {
  return fake.interrupting;
}

bool wp_sampler_listen(wp_sampler* sampler, const wp_tick_listener* listener) {
  CHECK(sampler->listener.context == NULL);
  sampler->listener = *listener;
  return true;
}

void wp_sampler_stop_listening(wp_sampler* sampler) {
  sampler->listener = (wp_tick_listener){0};
}

void wp_sampler_let_ticks_through(void) {
  fake_v8.holding = false;
}

bool fake_v8_signal(bool woke_sleeper) {
  if (fake_v8.holding) return false;
  fake_v8.holding = fake.listener.on_tick(fake.listener.context, woke_sleeper);
  fake_v8_file_tick(wp_now());
  return true;
}

void fake_v8_begin_collection(void) {
  fake.listener.on_collection(fake.listener.context);
}

wp_time wp_sampler_last_collection(const wp_sampler* sampler) {
  (void)sampler;
  return fake_v8.collecting ? wp_now() : 0;
}

void wp_profile_delete(wp_profile* profile) {
  fake_v8.unsafe_deletes += fake_v8.collecting && is_running();
  fake_v8.profiles--;
  free(profile);
}

wp_time wp_profile_start_time(const wp_profile* profile) {
  return profile->start;
}

size_t wp_profile_sample_count(const wp_profile* profile) {
  return profile->count;
}

wp_sample wp_profile_sample(const wp_profile* profile, size_t position) {
  return profile->samples[position];
}

uint32_t wp_call_id(const wp_call* call) {
  return call->id;
}

const wp_call* wp_call_caller(const wp_call* call) {
  return call->caller;
}

uint32_t wp_call_hits(const wp_call* call) {
  return call->hits;
}

wp_site wp_call_site(const wp_call* call) {
  return (wp_site){call->name, "/app/a.js", 1, 1};
}

/* Nothing below is faked: there are no deoptimizations, contexts or code events. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

const char* wp_call_deopt(const wp_call* call, size_t n) {
  return NULL;
}

wp_contexts* wp_contexts_create(const wp_contexts_options* options) {
  return NULL;
}

wp_code_events* wp_code_events_start(void (*on_code)(void*, const wp_code*), void* context) {
  return NULL;
}

void wp_contexts_destroy(wp_contexts* contexts) {}
void wp_contexts_add_ticks(wp_contexts* contexts, wp_time time, uint32_t ticks) {}
void wp_contexts_flush(wp_contexts* contexts) {}
void wp_code_events_stop(wp_code_events* events) {}
void wp_tiers_destroy(wp_tiers* tiers) {}
void wp_tiers_take(wp_tiers* tiers, void (*on_tick)(void*, wp_time, wp_tier), void* context) {}
void wp_allocations_stop(void) {}

wp_tiers* wp_tiers_create(void) {
  return NULL;
}

size_t wp_call_lines(const wp_call* call, wp_line_hits lines[WP_MAX_LINES]) {
  return 0;
}

bool wp_allocations_start(void) {
  return false;
}

bool wp_allocations_read(void (*on_stack)(void*, const wp_site*, size_t, size_t), void* context) {
  return false;
}

// NOLINTEND(misc-unused-parameters)
