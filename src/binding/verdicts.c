#include "binding/verdicts.h"

#include <stdlib.h>

static napi_value open_verdicts(wp_js* js, wp_session* session, const napi_value* arguments) {
  char* path = wp_js_string(js, arguments[0]);
  wp_logfile_options options = {.path = path,
                                .descriptor = (uv_file)wp_js_double(js, arguments[1]),
                                .max_bytes = (uint64_t)wp_js_double(js, arguments[2]),
                                .keep = session->log.keep};
  bool is_due = js->status == napi_ok && session->verdicts == NULL;
  int status = is_due ? wp_sidelog_open(&session->verdicts, &options) : UV_EINVAL;
  free(path);
  return wp_js_from_double(js, status);
}

static napi_value write_verdict(wp_js* js, wp_session* session, const napi_value* arguments) {
  char* line = wp_js_string(js, arguments[0]);
  if (line != NULL && session->verdicts != NULL) wp_sidelog_append(session->verdicts, line);
  free(line);
  return NULL;
}

static napi_value lost_verdicts(wp_js* js, wp_session* session, const napi_value* arguments) {
  if (session->verdicts == NULL) return NULL;
  if (wp_js_bool(js, arguments[0])) wp_sidelog_drain(session->verdicts);
  return wp_js_from_double(js, (double)wp_sidelog_lost(session->verdicts));
}

static napi_value is_writing(wp_js* js, wp_session* session, const napi_value* arguments) {
  (void)arguments;
  return wp_js_from_bool(js, session->verdicts != NULL && wp_sidelog_is_writing(session->verdicts));
}

const wp_method wp_verdict_methods[] = {{"openVerdicts", 3, open_verdicts},
                                        {"writeVerdict", 1, write_verdict},
                                        {"lostVerdicts", 1, lost_verdicts},
                                        {"isWritingVerdicts", 0, is_writing},
                                        {NULL, 0, NULL}};
