#include "binding/jobs.h"

#include <string.h>

typedef struct {
  wp_js* js;
  wp_job* job;
  wp_time origin;
  bool out_of_memory;
} reader;

/* Returns NULL if `size` is 0. */
static void* take_space(reader* r, size_t size) {
  void* space = size == 0 ? NULL : wp_job_alloc(r->job, size);
  r->out_of_memory |= size > 0 && space == NULL;
  return space;
}

/* Returns NULL for a value that is no string, or an empty one. `size` may be NULL. */
static const char* read_string(reader* r, napi_value object, const char* key, size_t* size) {
  napi_value value = wp_js_get(r->js, object, key);
  size_t length = wp_js_string_size(r->js, value);
  char* copy = length == 0 ? NULL : take_space(r, length + 1);
  if (copy == NULL) return NULL;
  (void)WP_TRY(r->js, napi_get_value_string_utf8(r->js->env, value, copy, length + 1, size));
  return copy;
}

static uint32_t read_uint(const reader* r, napi_value object, const char* key) {
  return wp_js_uint(r->js, wp_js_get(r->js, object, key));
}

static wp_time read_length(const reader* r, napi_value object, const char* key) {
  return wp_from_ms(wp_js_double(r->js, wp_js_get(r->js, object, key)));
}

static wp_time read_time(const reader* r, napi_value object, const char* key) {
  return r->origin + read_length(r, object, key);
}

static void read_owners(reader* r, napi_value array, wp_subject* subject) {
  size_t count;
  const uint32_t* owners = wp_js_elements(r->js, array, napi_uint32_array, &count);
  uint32_t* copy = take_space(r, count * sizeof(*copy));
  if (copy == NULL) return;
  memcpy(copy, owners, count * sizeof(*copy));
  subject->own = copy;
  subject->own_count = count;
}

static void read_waits(reader* r, napi_value array, wp_story* story) {
  enum { FROM, READY, UNTIL, PLACE, FIELDS };
  size_t count;
  const double* fields = wp_js_elements(r->js, array, napi_float64_array, &count);
  wp_wait* waits = take_space(r, count / FIELDS * sizeof(*waits));
  if (waits == NULL) return;
  story->waits = waits;
  for (; story->wait_count < count / FIELDS; fields += FIELDS) {
    waits[story->wait_count++] =
        (wp_wait){r->origin + wp_from_ms(fields[FROM]), r->origin + wp_from_ms(fields[READY]),
                  r->origin + wp_from_ms(fields[UNTIL]), (uint32_t)fields[PLACE]};
  }
}

static void read_places(reader* r, napi_value array, wp_story* story) {
  uint32_t count = 0;
  if (!WP_TRY(r->js, napi_get_array_length(r->js->env, array, &count))) return;
  wp_place* places = take_space(r, count * sizeof(*places));
  story->places = places;
  for (uint32_t i = 0; places != NULL && i < count; i++) {
    napi_value place = NULL;
    if (!WP_TRY(r->js, napi_get_element(r->js->env, array, i, &place))) return;
    places[i].frames = read_string(r, place, "frames", NULL);
    places[i].what = read_string(r, place, "what", NULL);
    places[i].site = read_string(r, place, "site", NULL);
    places[i].approximate = wp_js_bool(r->js, wp_js_get(r->js, place, "near"));
    places[i].pending = wp_js_bool(r->js, wp_js_get(r->js, place, "pending"));
    places[i].timed_out = wp_js_bool(r->js, wp_js_get(r->js, place, "timedOut"));
    places[i].count = read_uint(r, place, "count");
    story->place_count++;
  }
}

static const wp_story* read_story(reader* r, napi_value object) {
  wp_story* story = wp_js_is(r->js, object, napi_object) ? take_space(r, sizeof(*story)) : NULL;
  if (story == NULL) return NULL;
  read_waits(r, wp_js_get(r->js, object, "waits"), story);
  read_places(r, wp_js_get(r->js, object, "places"), story);
  story->waited = read_length(r, object, "waitedMs");
  return story;
}

wp_job* wp_js_job(wp_js* js, napi_value object, wp_time origin) {
  reader r = {.js = js, .origin = origin};
  r.job = wp_job_create((wp_job_kind)(read_uint(&r, object, "kind") % WP_JOB_KINDS));
  if (r.job == NULL) return NULL;
  r.job->ticket = read_uint(&r, object, "ticket");
  r.job->requests = read_uint(&r, object, "requests");
  r.job->reminder = wp_js_bool(js, wp_js_get(js, object, "reminder"));

  wp_subject* subject = &r.job->subject;
  subject->trigger = (wp_trigger)(read_uint(&r, object, "trigger") % WP_TRIGGERS);
  subject->from = read_time(&r, object, "since");
  subject->until = read_time(&r, object, "until");
  subject->clipped = wp_js_bool(js, wp_js_get(js, object, "clipped"));
  subject->label = read_string(&r, object, "label", &subject->label_size);
  subject->details = read_string(&r, object, "details", NULL);
  subject->http = read_string(&r, object, "http", NULL);
  subject->turn = read_uint(&r, object, "turn");
  subject->turn_length = read_length(&r, object, "turnMs");
  read_owners(&r, wp_js_get(js, object, "own"), subject);
  subject->story = read_story(&r, wp_js_get(js, object, "story"));
  if (js->status == napi_ok && !r.out_of_memory) return r.job;
  wp_job_destroy(r.job);
  return NULL;
}
