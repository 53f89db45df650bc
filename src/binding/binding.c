/* The addon's functions. lib/recorder/engine/native.d.ts gives their types. Those in a list of
 * methods take a session's handle first, and do nothing once that has closed. JavaScript thread. */

#include <stdlib.h>
#include <string.h>

#include "binding/jobs.h"
#include "binding/labels.h"
#include "binding/layout.h"
#include "binding/output.h"
#include "binding/requests.h"
#include "binding/verdicts.h"
#include "binding/version.h"
#include "v8/promises.h"

static wp_job* read_job(wp_js* js, const wp_session* session, napi_value object) {
  return wp_js_job(js, object, session->profiler.options.source.origin);
}

static napi_value ask(wp_js* js, wp_session* session, const napi_value* arguments) {
  return wp_js_from_bool(js,
                         wp_profiler_ask(&session->profiler, read_job(js, session, arguments[0])));
}

static napi_value hold(wp_js* js, wp_session* session, const napi_value* arguments) {
  if (wp_js_is(js, arguments[0], napi_object)) {
    wp_profiler_hold(&session->profiler, read_job(js, session, arguments[0]));
  } else {
    wp_profiler_drop_held(&session->profiler);
    wp_ledger_take_unwritten(&session->profiler.ledger, NULL);
  }
  return NULL;
}

static napi_value collect(wp_js* js, wp_session* session, const napi_value* arguments) {
  (void)arguments;
  return wp_session_collect(session, js);
}

static napi_value set_listening(wp_js* js, wp_session* session, const napi_value* arguments) {
  wp_ledger_set_js_state(&session->profiler.ledger,
                         wp_js_bool(js, arguments[0]) ? WP_JS_LISTENING : WP_JS_RUNNING);
  return NULL;
}

static napi_value set_sampling(wp_js* js, wp_session* session, const napi_value* arguments) {
  session->profiler.drained_for = 0; /* An execve() that failed must not shorten the exit's wait. */
  if (!wp_js_bool(js, arguments[0])) {
    wp_swap_pause(&session->profiler.swap);
  } else if (wp_swap_resume(&session->profiler.swap) != 0) {
    wp_ledger_report(&session->profiler.ledger, WP_TROUBLE_STOPPED);
  }
  return NULL;
}

static napi_value renew(wp_js* js, wp_session* session, const napi_value* arguments) {
  (void)js;
  (void)arguments;
  wp_swap_renew(&session->profiler.swap);
  return NULL;
}

static napi_value expect_signal(wp_js* js, wp_session* session, const napi_value* arguments) {
  (void)js;
  (void)arguments;
  wp_endings_expect_signal(&session->profiler.endings);
  return NULL;
}

static napi_value describe_counts(wp_js* js, const wp_profiler* profiler, wp_counts now) {
  napi_value out = NULL;
  if (!WP_TRY(js, napi_create_object(js->env, &out))) return NULL;
  wp_js_set_double(js, out, "samples", (double)now.samples);
  wp_js_set_double(js, out, "records", (double)now.records);
  wp_js_set_double(js, out, "dropped", (double)now.dropped);
  wp_js_set_double(js, out, "writeErrors", (double)now.write_errors);
  wp_js_set_double(js, out, "samplerRestarts", (double)now.restarts);
  wp_js_set_double(js, out, "memoryBytes",
                   (double)(profiler->fixed_bytes + now.history_bytes + now.queued_bytes));
  wp_time held = WP_MIN(wp_now() - now.history_start, profiler->options.history_length);
  wp_js_set_double(js, out, "historyMs", (double)wp_to_ms(held));
  return out;
}

static napi_value counts(wp_js* js, wp_session* session, const napi_value* arguments) {
  (void)arguments;
  return describe_counts(js, &session->profiler, wp_ledger_counts(&session->profiler.ledger));
}

static napi_value drain(wp_js* js, wp_session* session, const napi_value* arguments) {
  if (wp_js_bool(js, arguments[1])) wp_profiler_lose_patience(&session->profiler);
  wp_profiler_drain(&session->profiler, wp_js_bool(js, arguments[0]));
  return NULL;
}

static napi_value close_session(wp_js* js, wp_session* session, const napi_value* arguments) {
  (void)arguments;
  wp_session_close(session);
  return describe_counts(js, &session->profiler, session->profiler.final_counts);
}

static const wp_method methods[] = {
    {"ask", 1, ask},
    {"hold", 1, hold},
    {"collect", 0, collect},
    {"setListening", 1, set_listening},
    {"setSampling", 1, set_sampling},
    {"renew", 0, renew},
    {"expectSignal", 0, expect_signal},
    {"counts", 0, counts},
    {"drain", 2, drain},
    {"close", 0, close_session},
    {NULL, 0, NULL},
};

static napi_value call_method(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  napi_value arguments[WP_MAX_ARITY + 1];
  void* called = NULL;
  void* handle = NULL;
  if (!WP_TRY(&js, napi_get_cb_info(env, info, NULL, NULL, NULL, &called))) {
    return wp_js_finish(&js, NULL);
  }
  size_t count = ((const wp_method*)called)->arity + 1;
  bool live = WP_TRY(&js, napi_get_cb_info(env, info, &count, arguments, NULL, NULL)) &&
              WP_TRY(&js, napi_get_value_external(env, arguments[0], &handle)) &&
              ((wp_session*)handle)->running;
  return wp_js_finish(&js,
                      live ? ((const wp_method*)called)->run(&js, handle, arguments + 1) : NULL);
}

static napi_value only_argument(wp_js* js, napi_callback_info info) {
  napi_value argument = NULL;
  size_t count = 1;
  return WP_TRY(js, napi_get_cb_info(js->env, info, &count, &argument, NULL, NULL)) ? argument
                                                                                    : NULL;
}

static napi_value open_session(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  return wp_js_finish(&js, wp_session_open(&js, only_argument(&js, info)));
}

static napi_value promise_state(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  napi_value value = only_argument(&js, info);
  return wp_js_finish(&js, value == NULL ? NULL : wp_js_from_double(&js, wp_promise_state(value)));
}

static napi_value promise_reason(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  napi_value value = only_argument(&js, info);
  return wp_js_finish(&js, value == NULL ? NULL : wp_promise_reason(value));
}

static napi_value running_source(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  napi_value name = only_argument(&js, info);
  return wp_js_finish(&js, name == NULL ? NULL : wp_running_source(name));
}

static napi_value loop_requests(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  uv_loop_t* loop = NULL;
  (void)info;
  bool found = WP_TRY(&js, napi_get_uv_event_loop(env, &loop));
  return wp_js_finish(&js, found ? wp_js_from_double(&js, loop->active_reqs.count) : NULL);
}

static napi_value reads_contexts(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  (void)info;
  return wp_js_finish(&js, wp_js_from_bool(&js, wp_contexts_can_be_read()));
}

static napi_value spelled_size(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  char* json = wp_js_string(&js, only_argument(&js, info));
  size_t size = json == NULL ? 0 : wp_text_armoured_size(json, strlen(json));
  free(json);
  return wp_js_finish(&js, wp_js_from_double(&js, (double)size));
}

static napi_value hrtime(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  napi_value time = NULL;
  (void)info;
  (void)WP_TRY(&js, napi_create_bigint_int64(env, wp_now(), &time));
  return wp_js_finish(&js, time);
}

static napi_value random_bits(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  uint64_t bits = 0;
  napi_value value = NULL;
  (void)info;
  /* A sandbox may deny the system's source. The clock and the pid still tell one run from another.
   */
  if (uv_random(NULL, NULL, &bits, sizeof(bits), 0, NULL) != 0) {
    bits = uv_hrtime() ^ (uint64_t)uv_os_getpid() << 32;
  }
  (void)WP_TRY(&js, napi_create_bigint_uint64(env, bits, &value));
  return wp_js_finish(&js, value);
}

static void export_function(wp_js* js, napi_value exports, const char* name, napi_callback callback,
                            const void* data) {
  napi_value function = NULL;
  if (WP_TRY(js, napi_create_function(js->env, name, NAPI_AUTO_LENGTH, callback, (void*)data,
                                      &function))) {
    wp_js_set(js, exports, name, function);
  }
}

static void export_methods(wp_js* js, napi_value exports, const wp_method* list) {
  for (; list->name != NULL; list++) export_function(js, exports, list->name, call_method, list);
}

NAPI_MODULE_INIT() {
  wp_js js = {env, napi_ok};
  wp_require_own_v8(&js);
  if (js.status != napi_ok) return wp_js_finish(&js, NULL);
  export_function(&js, exports, "open", open_session, NULL);
  export_function(&js, exports, "promiseState", promise_state, NULL);
  export_function(&js, exports, "promiseReason", promise_reason, NULL);
  export_function(&js, exports, "runningSource", running_source, NULL);
  export_function(&js, exports, "loopRequests", loop_requests, NULL);
  export_function(&js, exports, "readsContexts", reads_contexts, NULL);
  export_function(&js, exports, "spelledSize", spelled_size, NULL);
  export_function(&js, exports, "hrtime", hrtime, NULL);
  export_function(&js, exports, "randomBits", random_bits, NULL);
  uv_loop_t* loop = NULL;
  if (WP_TRY(&js, napi_get_uv_event_loop(env, &loop))) {
    wp_js_set(&js, exports, "onDefaultLoop", wp_js_from_bool(&js, loop == uv_default_loop()));
  }
  export_methods(&js, exports, methods);
  export_methods(&js, exports, wp_request_methods);
  wp_labels_export(&js, exports);
  export_methods(&js, exports, wp_verdict_methods);
  wp_output_export(&js, exports);
  wp_export_layout(&js, exports);
  return wp_js_finish(&js, exports);
}
