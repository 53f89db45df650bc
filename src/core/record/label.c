#include "core/record/label.h"

#include <stdbool.h>
#include <string.h>

#include "core/memory.h"
#include "core/record/routes.h"

typedef enum { DIGIT, LOWER, UPPER, OTHER } character_class;

static character_class class_of(char c) {
  if (c >= '0' && c <= '9') return DIGIT;
  if (c >= 'a' && c <= 'z') return LOWER;
  return c >= 'A' && c <= 'Z' ? UPPER : OTHER;
}

static bool is_address(const char* segment, size_t size) {
  for (size_t i = 1; i < size; i++) {
    if (segment[i] == '@' || (size - i >= 3 && memcmp(segment + i, "%40", 3) == 0)) return true;
  }
  return false;
}

/* As in `order-17`. */
static bool is_numbered(const char* segment, size_t size) {
  size_t at = size;
  while (at > 0 && class_of(segment[at - 1]) == DIGIT) at--;
  return at > 0 && at < size && class_of(segment[at - 1]) == OTHER && segment[at - 1] != '.' &&
         segment[at - 1] != '%';
}

static bool is_id(const char* segment, size_t size) {
  size_t count[OTHER + 1] = {0};
  size_t hex = 0;
  size_t changes = 0; /* Words keep to one class for a while. Random text does not. */
  size_t run = 0;
  size_t longest_run = 0;
  for (size_t i = 0; i < size; i++) {
    character_class kind = class_of(segment[i]);
    count[kind]++;
    hex += kind == DIGIT || segment[i] == '-' || (kind != OTHER && (segment[i] | 0x20) <= 'f');
    changes += run > 0 && kind != OTHER && kind != class_of(segment[i - 1]);
    run = kind == OTHER ? 0 : run + 1;
    longest_run = WP_MAX(longest_run, run);
  }
  size_t digits = count[DIGIT];
  bool number = digits >= 4 || (digits > 0 && count[LOWER] + count[UPPER] == 0);
  bool hash = hex == size && size >= (digits > 0 ? 6 : 16);
  bool token = longest_run >= 28 || (size >= 16 && changes * 8 >= size * 3) ||
               (digits > 0 && size >= 6 && changes >= 4) || (digits > 0 && longest_run >= 20);
  return number || hash || token || is_numbered(segment, size) || is_address(segment, size);
}

/* `api` or `v2`: what follows is still the application's own word. */
static bool is_prefix(wp_slice segment) {
  if (segment.size == 3 && memcmp(segment.bytes, "api", 3) == 0) return true;
  return segment.size == 2 && segment.bytes[0] == 'v' && class_of(segment.bytes[1]) == DIGIT;
}

/* The position of the first of `stops` at or after `at`, or `size`. */
static size_t find(const char* text, size_t at, size_t size, const char* stops) {
  while (at < size && (text[at] == '\0' || strchr(stops, text[at]) == NULL)) at++;
  return at;
}

/* The path in the request target that begins at `at`. */
static wp_slice path_of(const char* text, size_t at, size_t size) {
  size_t end = find(text, at, size, "?#");
  size_t slash = find(text, at, end, "/");
  if (slash > at && slash + 1 < end && text[slash + 1] == '/') { /* As sent to a proxy. */
    at = find(text, slash + 2, end, "/");
    if (at == end) return (wp_slice){"/", 1};
  }
  return (wp_slice){text + at, end - at};
}

/* Writes the path with `:id` for what may be a value, and returns the size. `cut` says that the end
 * of the label's buffer cut the last segment short, so that it cannot be judged. */
static size_t mask(wp_slice path, bool cut, const char* routes, char* out) {
  size_t used = 0;
  bool leading = true;
  for (size_t at = 0; at < path.size;) {
    size_t next = find(path.bytes, at, path.size, "/");
    /* Session ids follow a semicolon. */
    wp_slice segment = {path.bytes + at, find(path.bytes, at, next, ";") - at};
    bool shown = routes == NULL ? leading && !is_id(segment.bytes, segment.size)
                                : wp_routes_have_segment(routes, segment);
    leading = leading && (segment.size == 0 || is_prefix(segment));
    if ((!shown && segment.size > 0) || (cut && next == path.size)) segment = (wp_slice){":id", 3};
    memcpy(out + used, segment.bytes, segment.size);
    used += segment.size;
    if (next < path.size) out[used++] = '/';
    at = next + 1;
  }
  return used;
}

void wp_label_spell(const wp_label* label, const char* routes, wp_frame* frame) {
  const char* text = label->text;
  size_t size = WP_MIN(label->size, WP_LABEL_MAX);
  if (!label->raw) {
    wp_frame_of_text(frame, "", text, size, "");
    return;
  }
  if (routes != NULL && routes[0] == '\0') routes = NULL;

  char spelled[WP_LABEL_MAX * 2 + 4]; /* At worst each "1/" becomes ":id/". */
  wp_slice method = {text, find(text, 0, size, " ")};
  size_t used = WP_MIN(method.size + 1, size);
  memcpy(spelled, text, used);

  wp_slice path = path_of(text, used, size);
  bool cut = path.bytes + path.size == text + WP_LABEL_MAX;
  wp_slice route;
  if (routes != NULL && !cut && wp_routes_match(routes, method, path, &route)) {
    size_t length = WP_MIN(route.size, WP_LABEL_MAX - used);
    memcpy(spelled + used, route.bytes, length);
    used += length;
  } else {
    used += mask(path, cut, routes, spelled + used);
  }
  wp_frame_of_text(frame, "", spelled, used, "");
}
