/* A profiler as JavaScript holds it: its settings, its lifetime, and the outcomes of its jobs.
 * JavaScript thread. */
#ifndef WP_BINDING_SESSION_H
#define WP_BINDING_SESSION_H

#include "binding/values.h"
#include "runtime/profiler.h"
#include "runtime/sidelog.h"

enum {
  WP_RUN,
  WP_DETAILS,
  WP_CWD,
  WP_PATH,
  WP_PERF_MAP,
  WP_CGROUP_LIMITS,
  WP_OWN_PACKAGES,
  WP_STRINGS
};

typedef struct {
  wp_profiler profiler;
  napi_env env;
  bool running; /* False from the moment that it starts to close. */
  int owners;   /* The JavaScript handle, and the profiler until it has closed. */
  napi_async_cleanup_hook_handle cleanup;
  napi_ref settings; /* Holds the callback, and the tables that the recorder reads. */
  napi_async_context async;
  char* strings[WP_STRINGS];
  wp_logfile_options log;
  wp_sidelog* verdicts; /* NULL unless they were asked for. */
  uint32_t* ticked;     /* In a buffer of the settings. */
} wp_session;

#define WP_MAX_ARITY 4

/* A function of the addon that takes a session's handle first. A list of them ends in a NULL name.
 */
typedef struct {
  const char* name;
  size_t arity; /* Without the handle. */
  napi_value (*run)(wp_js* js, wp_session* session, const napi_value* arguments);
} wp_method;

/* `time` on the performance.now() clock. */
double wp_session_time(const wp_session* session, wp_time time);

/* Starts a profiler with the settings that lib/recorder/engine/native.d.ts describes. Returns an
 * object with its `handle`, or with the `part` that failed, a `code` and a `cause`. */
napi_value wp_session_open(wp_js* js, napi_value settings);

/* Returns an array of the jobs that have ended, with `troubles`, or NULL if there is nothing new.
 */
napi_value wp_session_collect(wp_session* session, wp_js* js);

void wp_session_close(wp_session* session);

#endif
