#include "binding/labels.h"

#include <string.h>

#include "core/record/routes.h"

bool wp_js_label(wp_js* js, napi_value text, bool raw, wp_label* label) {
  char bytes[WP_LABEL_MAX + 1];
  size_t size = 0;
  if (!WP_TRY(js, (raw ? napi_get_value_string_latin1 : napi_get_value_string_utf8)(
                      js->env, text, bytes, sizeof(bytes), &size))) {
    return false;
  }
  label->size = (uint16_t)size;
  label->raw = raw;
  memcpy(label->text, bytes, size);
  return true;
}

/* Reads the first two arguments: a raw label, and routes in a Buffer that ends in a NUL. */
static const char* read_arguments(wp_js* js, napi_callback_info info, wp_label* label) {
  napi_value arguments[2];
  size_t count = 2;
  if (!WP_TRY(js, napi_get_cb_info(js->env, info, &count, arguments, NULL, NULL)) ||
      !wp_js_label(js, arguments[0], true, label)) {
    return NULL;
  }
  const char* routes = wp_js_elements(js, arguments[1], napi_uint8_array, &count);
  return count > 0 && routes[count - 1] == '\0' ? routes : NULL;
}

static napi_value mask(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  wp_label label;
  wp_frame spelled;
  napi_value text = NULL;
  const char* routes = read_arguments(&js, info, &label);
  if (routes != NULL) {
    wp_label_spell(&label, routes, &spelled);
    (void)WP_TRY(&js, napi_create_string_utf8(env, spelled.bytes, spelled.size, &text));
  }
  return wp_js_finish(&js, text);
}

static napi_value match_route(napi_env env, napi_callback_info info) {
  wp_js js = {env, napi_ok};
  wp_label label;
  const char* routes = read_arguments(&js, info, &label);
  const char* space = routes == NULL ? NULL : memchr(label.text, ' ', label.size);
  double end = 0;
  if (space != NULL && label.size < WP_LABEL_MAX) {
    wp_slice method = {label.text, (size_t)(space - label.text)};
    wp_slice path = {space + 1, label.size - method.size - 1};
    wp_slice found;
    if (wp_routes_match(routes, method, path, &found)) {
      end = (double)(found.bytes + found.size + 1 - routes);
    }
  }
  return wp_js_finish(&js, wp_js_from_double(&js, end));
}

void wp_labels_export(wp_js* js, napi_value exports) {
  const napi_property_descriptor functions[] = {
      {.utf8name = "mask", .method = mask},
      {.utf8name = "matchRoute", .method = match_route},
  };
  size_t count = sizeof(functions) / sizeof(functions[0]);
  (void)WP_TRY(js, napi_define_properties(js->env, exports, count, functions));
}
