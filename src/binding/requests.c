#include "binding/requests.h"

#include <stdlib.h>
#include <string.h>

#include "binding/labels.h"
#include "runtime/tcp.h"

static napi_value mark_owner(wp_js* js, wp_session* session, const napi_value* arguments) {
  wp_time now = wp_now();
  wp_swap_mark(&session->profiler.swap, now, wp_js_uint(js, arguments[0]));
  return wp_js_from_double(js, wp_session_time(session, now));
}

static napi_value use_contexts(wp_js* js, wp_session* session, const napi_value* arguments) {
  wp_contexts_options options = {.storage = arguments[0],
                                 .pending = session->ticked,
                                 .origin = session->profiler.options.source.origin};
  return wp_js_from_bool(js, wp_profiler_use_contexts(&session->profiler, options));
}

typedef struct {
  wp_js* js;
  napi_value array;
  uint32_t length;
} list;

static void append(list* to, napi_value value) {
  (void)WP_TRY(to->js, napi_set_element(to->js->env, to->array, to->length++, value));
}

static void append_runner(void* context, void* work, uint32_t ticks) {
  list* runners = context;
  append(runners, work);
  append(runners, wp_js_from_double(runners->js, ticks));
}

static napi_value take_runners(wp_js* js, wp_session* session, const napi_value* arguments) {
  (void)arguments;
  list runners = {.js = js};
  wp_contexts* contexts = session->profiler.swap.contexts;
  if (contexts != NULL && WP_TRY(js, napi_create_array(js->env, &runners.array))) {
    wp_contexts_take(contexts, append_runner, &runners);
  }
  return runners.array;
}

static napi_value label_owner(wp_js* js, wp_session* session, const napi_value* arguments) {
  wp_label label;
  uint32_t owner = wp_js_uint(js, arguments[0]);
  if (wp_js_label(js, arguments[1], wp_js_bool(js, arguments[2]), &label)) {
    wp_recorder_label(session->profiler.swap.recorder, owner, &label);
  }
  return NULL;
}

static napi_value declare(wp_js* js, wp_session* session, wp_declaration which, napi_value value) {
  char* text = wp_js_string(js, value);
  if (text != NULL) wp_recorder_declare(session->profiler.swap.recorder, which, text);
  return NULL;
}

static napi_value declare_routes(wp_js* js, wp_session* session, const napi_value* arguments) {
  return declare(js, session, WP_ROUTES, arguments[0]);
}

static napi_value declare_situation(wp_js* js, wp_session* session, const napi_value* arguments) {
  return declare(js, session, WP_SITUATION, arguments[0]);
}

static napi_value count_unwritten(wp_js* js, wp_session* session, const napi_value* arguments) {
  wp_label label;
  if (wp_js_label(js, arguments[0], false, &label)) {
    wp_ledger_count_unwritten(&session->profiler.ledger, label.text, label.size,
                              wp_js_uint(js, arguments[1]),
                              (int64_t)wp_js_double(js, arguments[2]));
  }
  return NULL;
}

static napi_value from_frame(wp_js* js, const wp_frame* frame) {
  napi_value text = NULL;
  return WP_TRY(js, napi_create_string_utf8(js->env, frame->bytes, frame->size, &text)) ? text
                                                                                        : NULL;
}

static napi_value spell_frame(wp_js* js, wp_session* session, const napi_value* arguments) {
  char* name = wp_js_string(js, arguments[0]);
  char* url = wp_js_string(js, arguments[1]);
  wp_site site = {name != NULL ? name : "", url != NULL ? url : "",
                  (int)wp_js_uint(js, arguments[2]), (int)wp_js_uint(js, arguments[3])};
  wp_frame frame;
  wp_frame_of_site(&frame, &site, session->profiler.options.cwd);
  free(name);
  free(url);
  return from_frame(js, &frame);
}

static napi_value earliest_ready(wp_js* js, wp_session* session, const napi_value* arguments) {
  wp_time polled = wp_watch_earliest_ready(&session->profiler.watch);
  wp_time now = wp_now();
  bool worth_asking = now - polled >= wp_from_ms(wp_js_double(js, arguments[1]));
  wp_time received = worth_asking ? now - wp_tcp_silence((int)wp_js_double(js, arguments[0])) : 0;
  return wp_js_from_double(js, wp_session_time(session, WP_MAX(polled, received)));
}

static void append_turn(list* turns, const wp_session* session, const wp_long_turn* turn) {
  wp_js* js = turns->js;
  const wp_traffic* traffic = &turn->traffic;
  double since = wp_session_time(session, turn->start);
  double until = wp_session_time(session, turn->end);
  double edge =
      traffic->first == 0 ? until - since : WP_MAX(traffic->first - since, until - traffic->last);
  napi_value object = NULL;
  if (!WP_TRY(js, napi_create_object(js->env, &object))) return;
  wp_js_set_double(js, object, "turn", turn->turn);
  wp_js_set_double(js, object, "since", since);
  wp_js_set_double(js, object, "until", until);
  wp_js_set_double(js, object, "requests", WP_MAX(traffic->begun, traffic->ended));
  wp_js_set_double(js, object, "longestGapMs", WP_MAX(traffic->longest_gap, edge));
  append(turns, object);
}

static napi_value long_turns(wp_js* js, wp_session* session, const napi_value* arguments) {
  (void)arguments;
  wp_watch* watch = &session->profiler.watch;
  list turns = {.js = js};
  if (!WP_TRY(js, napi_create_array(js->env, &turns.array))) return NULL;
  size_t count = watch->long_turn_count;
  for (size_t i = count - WP_MIN(count, WP_LONG_TURNS); i < count; i++) {
    append_turn(&turns, session, &watch->long_turns[i % WP_LONG_TURNS]);
  }
  if (watch->spans != NULL) {
    wp_long_turn running = wp_watch_running_turn(watch, wp_now());
    append_turn(&turns, session, &running);
  }
  return turns.array;
}

const wp_method wp_request_methods[] = {
    {"markOwner", 1, mark_owner},
    {"useContexts", 1, use_contexts},
    {"takeRunners", 0, take_runners},
    {"labelOwner", 3, label_owner},
    {"declareRoutes", 1, declare_routes},
    {"declareSituation", 1, declare_situation},
    {"countUnwritten", 3, count_unwritten},
    {"spellFrame", 4, spell_frame},
    {"earliestReady", 2, earliest_ready},
    {"longTurns", 0, long_turns},
    {NULL, 0, NULL},
};
