#include "binding/output.h"

#include "runtime/stream.h"

static uv_file descriptor_of(wp_js* js, napi_callback_info info) {
  napi_value argument = NULL;
  size_t count = 1;
  (void)WP_TRY(js, napi_get_cb_info(js->env, info, &count, &argument, NULL, NULL));
  return (uv_file)wp_js_uint(js, argument);
}

static napi_value begin_line(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  uv_file descriptor = descriptor_of(&js, info);
  if (js.status == napi_ok) wp_stream_begin_line(descriptor);
  return wp_js_finish(&js, NULL);
}

static napi_value end_line(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  uv_file descriptor = descriptor_of(&js, info);
  if (js.status == napi_ok) wp_stream_end_line(descriptor);
  return wp_js_finish(&js, NULL);
}

static napi_value wants_room(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  uv_file descriptor = descriptor_of(&js, info);
  return wp_js_finish(&js, wp_js_from_bool(&js, wp_stream_is_wanted(descriptor)));
}

static napi_value largest_write(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  uv_file descriptor = descriptor_of(&js, info);
  return wp_js_finish(&js, wp_js_from_double(&js, (double)wp_file_largest_write(descriptor)));
}

void wp_output_export(wp_js* js, napi_value exports) {
  const napi_property_descriptor functions[] = {
      {.utf8name = "beginLine", .method = begin_line},
      {.utf8name = "endLine", .method = end_line},
      {.utf8name = "wantsRoom", .method = wants_room},
      {.utf8name = "largestWrite", .method = largest_write},
  };
  size_t count = sizeof(functions) / sizeof(functions[0]);
  (void)WP_TRY(js, napi_define_properties(js->env, exports, count, functions));
}
