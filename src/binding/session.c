#include "binding/session.h"

#include <stdlib.h>

static void release(wp_session* session) {
  if (--session->owners > 0) return;
  for (int i = 0; i < WP_STRINGS; i++) free(session->strings[i]);
  free(session);
}

static void on_handle_collected(napi_env env, void* session, void* hint) {
  (void)env;
  (void)hint;
  release(session);
}

/* These only fail for a bad argument, and nothing could be done about it here. */
static void on_closed(void* context) {
  wp_session* session = context;
  if (session->async != NULL) (void)napi_async_destroy(session->env, session->async);
  if (session->settings != NULL) (void)napi_delete_reference(session->env, session->settings);
  if (session->cleanup != NULL) (void)napi_remove_async_cleanup_hook(session->cleanup);
  release(session);
}

void wp_session_close(wp_session* session) {
  if (!session->running) return;
  session->running = false;
  if (session->verdicts != NULL) wp_sidelog_close(session->verdicts);
  session->verdicts = NULL;
  wp_profiler_close(&session->profiler);
}

/* The thread is ending without stop(). A worker's loop aborts if it closes with handles open. */
static void on_cleanup(napi_async_cleanup_hook_handle handle, void* context) {
  wp_session* session = context;
  (void)handle;
  if (session->running) wp_profiler_abandon(&session->profiler);
  wp_session_close(session);
}

double wp_session_time(const wp_session* session, wp_time time) {
  return (double)(time - session->profiler.options.source.origin) / (double)WP_MS;
}

static napi_value describe(const wp_session* session, wp_js* js, const wp_job* job) {
  napi_value outcome = NULL;
  const wp_record* record = &job->record;
  if (!WP_TRY(js, napi_create_object(js->env, &outcome))) return NULL;
  wp_js_set_double(js, outcome, "kind", job->kind);
  wp_js_set_double(js, outcome, "ticket", job->ticket);
  if (job->error != 0) {
    char name[64];
    wp_js_set_string(js, outcome, "error", uv_err_name_r(job->error, name, sizeof(name)),
                     NAPI_AUTO_LENGTH);
  }
  if (job->ticket != 0 && record->header.size > 0) {
    wp_js_set_string(js, outcome, "header", record->header.bytes, record->header.size);
  }
  if (record->json.size > 0) {
    wp_js_set_string(js, outcome, "record", record->json.bytes, record->json.size);
  }
  if (job->kind == WP_JOB_STALL) {
    wp_js_set_double(js, outcome, "since", wp_session_time(session, job->subject.from));
    wp_js_set_double(js, outcome, "until", wp_session_time(session, job->subject.until));
    wp_js_set_double(js, outcome, "turn", job->subject.turn);
    wp_js_set_double(js, outcome, "turnMs", (double)job->subject.turn_length / (double)WP_MS);
  }
  return outcome;
}

napi_value wp_session_collect(wp_session* session, wp_js* js) {
  unsigned troubles;
  wp_jobs jobs = wp_ledger_collect(&session->profiler.ledger, &troubles);
  napi_value list = NULL;
  if ((jobs.first != NULL || troubles != 0) && WP_TRY(js, napi_create_array(js->env, &list))) {
    uint32_t count = 0;
    for (const wp_job* job = jobs.first; job != NULL; job = job->next) {
      napi_value outcome = describe(session, js, job);
      (void)WP_TRY(js, napi_set_element(js->env, list, count++, outcome));
    }
    wp_js_set_double(js, list, "troubles", troubles);
  }
  wp_jobs_destroy(&jobs);
  return js->status == napi_ok ? list : NULL;
}

/* Closing the callback scope runs the application's ticks and microtasks. napi_make_callback()
 * would run them inside its own try-catch, and keep their exceptions from the process. A failure
 * here means that the thread is ending: `onOutcomes` catches what listeners throw. */
static void deliver(wp_session* session, wp_js* js, napi_value outcomes) {
  napi_value settings = NULL;
  napi_callback_scope scope = NULL;
  if (!WP_TRY(js, napi_get_reference_value(js->env, session->settings, &settings)) ||
      !WP_TRY(js, napi_open_callback_scope(js->env, settings, session->async, &scope))) {
    return;
  }
  napi_value callback = wp_js_get(js, settings, "onOutcomes");
  if (!WP_TRY(js, napi_call_function(js->env, settings, callback, 1, &outcomes, NULL))) {
    napi_value ignored;
    (void)napi_get_and_clear_last_exception(js->env, &ignored);
  }
  (void)napi_close_callback_scope(js->env, scope);
}

static void on_wake(void* context) {
  wp_session* session = context;
  wp_js js = {session->env, napi_ok};
  napi_handle_scope scope = NULL;
  if (!WP_TRY(&js, napi_open_handle_scope(js.env, &scope))) return;
  napi_value outcomes = wp_session_collect(session, &js);
  if (outcomes != NULL) deliver(session, &js, outcomes);
  (void)napi_close_handle_scope(js.env, scope);
}

static double get_double(wp_js* js, napi_value settings, const char* key) {
  return wp_js_double(js, wp_js_get(js, settings, key));
}

/* 0 stands for never. */
static wp_time get_time(wp_js* js, napi_value settings, const char* key) {
  double ms = get_double(js, settings, key);
  return ms > 0 ? wp_from_ms(ms) : WP_NEVER;
}

/* The settings keep the buffer alive. */
static void* get_buffer(wp_js* js, napi_value settings, const char* key, size_t* size) {
  void* data = NULL;
  napi_value buffer = wp_js_get(js, settings, key);
  if (!WP_TRY(js, napi_get_arraybuffer_info(js->env, buffer, &data, size))) *size = 0;
  return data;
}

static void* get_struct(wp_js* js, napi_value settings, const char* key, size_t least) {
  size_t size = 0;
  void* data = get_buffer(js, settings, key, &size);
  if (js->status == napi_ok && size < least) js->status = napi_invalid_arg;
  return data;
}

static wp_activities get_table(wp_js* js, napi_value settings, const char* key, wp_time origin) {
  size_t size = 0;
  void* data = get_buffer(js, settings, key, &size);
  return (wp_activities){data, size / sizeof(wp_activity), origin};
}

static wp_profiler_options read_settings(wp_session* session, wp_js* js, napi_value settings) {
  static const char* const keys[WP_STRINGS] = {"run",     "details",      "cwd", "path",
                                               "perfMap", "cgroupLimits", "own"};
  char** strings = session->strings;
  for (int i = 0; i < WP_STRINGS; i++)
    strings[i] = wp_js_string(js, wp_js_get(js, settings, keys[i]));

  int64_t origin = 0;
  bool lossless;
  napi_value origin_value = wp_js_get(js, settings, "origin");
  (void)WP_TRY(js, napi_get_value_bigint_int64(js->env, origin_value, &origin, &lossless));
  session->log = (wp_logfile_options){
      .path = strings[WP_PATH],
      .descriptor = (uv_file)get_double(js, settings, "descriptor"),
      .max_bytes = (uint64_t)get_double(js, settings, "maxFileBytes"),
      .keep = (unsigned)get_double(js, settings, "keepFiles"),
  };
  session->ticked = get_struct(js, settings, "ticked", sizeof(*session->ticked));
  wp_profiler_options options = {
      .source = {.requests = get_table(js, settings, "requests", origin),
                 .calls = get_table(js, settings, "calls", origin),
                 .run = strings[WP_RUN],
                 .details = strings[WP_DETAILS],
                 .own = strings[WP_OWN_PACKAGES],
                 .origin = origin,
                 .max_bytes = (size_t)get_double(js, settings, "maxRecordBytes"),
                 .json = wp_js_bool(js, wp_js_get(js, settings, "json")),
                 .attribute = wp_js_bool(js, wp_js_get(js, settings, "attribute"))},
      .cwd = strings[WP_CWD],
      .log = session->log.path != NULL || session->log.descriptor >= 0 ? &session->log : NULL,
      .perf_map = strings[WP_PERF_MAP],
      .interval = get_time(js, settings, "intervalMs"),
      .history_length = get_time(js, settings, "historyMs"),
      .stall = get_time(js, settings, "stallMs"),
      .hang = get_time(js, settings, "hangMs"),
      .endings = {.main_thread = wp_js_bool(js, wp_js_get(js, settings, "mainThread")),
                  .slow = get_time(js, settings, "slowMs"),
                  .old_limit = (size_t)get_double(js, settings, "oldLimitBytes"),
                  .young_limit = (size_t)get_double(js, settings, "youngLimitBytes")},
      .allocations = (wp_leaks_mode)get_double(js, settings, "allocations"),
      .cgroup_limits = strings[WP_CGROUP_LIMITS],
      .max_memory = (size_t)get_double(js, settings, "maxMemoryBytes"),
      .js_bytes = (size_t)get_double(js, settings, "jsBytes"),
      .traffic = get_struct(js, settings, "traffic", sizeof(wp_traffic)),
      .on_wake = on_wake,
      .on_closed = on_closed,
      .context = session,
  };
  (void)WP_TRY(js, napi_get_uv_event_loop(js->env, &options.loop));
  return options;
}

static napi_value describe_failure(wp_js* js, int error, wp_failure failed) {
  static const char* const parts[] = {
      [WP_FAILED_LOG] = "log", [WP_FAILED_PERF_MAP] = "perfMap", [WP_FAILED_ELSE] = "profiler"};
  char text[128];
  napi_value failure = NULL;
  if (!WP_TRY(js, napi_create_object(js->env, &failure))) return NULL;
  wp_js_set_string(js, failure, "part", parts[failed], NAPI_AUTO_LENGTH);
  wp_js_set_string(js, failure, "code", uv_err_name_r(error, text, sizeof(text)), NAPI_AUTO_LENGTH);
  wp_js_set_string(js, failure, "cause", uv_strerror_r(error, text, sizeof(text)),
                   NAPI_AUTO_LENGTH);
  return failure;
}

napi_value wp_session_open(wp_js* js, napi_value settings) {
  int error = wp_pin_library();
  wp_session* session = error != 0 ? NULL : calloc(1, sizeof(*session));
  if (session == NULL) return describe_failure(js, error != 0 ? error : UV_ENOMEM, WP_FAILED_ELSE);
  session->env = js->env;
  session->owners = 1;

  napi_env env = js->env;
  napi_value name = NULL;
  napi_value handle = NULL;
  wp_profiler_options options = read_settings(session, js, settings);
  if (WP_TRY(js, napi_create_external(env, session, on_handle_collected, NULL, &handle))) {
    session->owners++;
  }
  (void)WP_TRY(js, napi_create_reference(env, settings, 1, &session->settings));
  (void)WP_TRY(js, napi_create_string_utf8(env, "windowprof", NAPI_AUTO_LENGTH, &name));
  (void)WP_TRY(js, napi_async_init(env, settings, name, &session->async));
  if (!WP_TRY(js, napi_add_async_cleanup_hook(env, on_cleanup, session, &session->cleanup))) {
    on_closed(session);
    return NULL;
  }

  wp_failure failed;
  session->running = true;
  error = wp_profiler_start(&session->profiler, &options, &failed);
  if (error != 0) {
    wp_session_close(session);
    return describe_failure(js, error, failed);
  }
  napi_value opened = NULL;
  if (WP_TRY(js, napi_create_object(env, &opened))) wp_js_set(js, opened, "handle", handle);
  if (js->status != napi_ok) wp_session_close(session);
  return opened;
}
