#include "core/record/label.h"

#include <stdbool.h>
#include <string.h>

#include "core/memory.h"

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

/* The position of the first of `stops` at or after `at`, or `size`. */
static size_t find(const char* text, size_t at, size_t size, const char* stops) {
  while (at < size && (text[at] == '\0' || strchr(stops, text[at]) == NULL)) at++;
  return at;
}

static size_t mask(const char* text, size_t size, char* out) {
  size_t at = WP_MIN(find(text, 0, size, " ") + 1, size);
  size_t used = at;
  memcpy(out, text, at);

  size_t end = find(text, at, size, "?#");
  size_t slash = find(text, at, end, "/");
  if (slash > at && slash + 1 < end && text[slash + 1] == '/') { /* As sent to a proxy. */
    at = find(text, slash + 2, end, "/");
    if (at == end) out[used++] = '/';
  }
  while (at < end) {
    size_t next = find(text, at, end, "/");
    size_t length = find(text, at, next, ";") - at; /* Session ids follow a semicolon. */
    /* A segment that the end of the buffer cut short cannot be judged. */
    bool hidden = next == WP_LABEL_MAX || is_id(text + at, length);
    const char* shown = hidden ? ":id" : text + at;
    if (hidden) length = strlen(shown);
    memcpy(out + used, shown, length);
    used += length;
    if (next < end) out[used++] = '/';
    at = next + 1;
  }
  return used;
}

void wp_label_spell(const wp_label* label, wp_frame* frame) {
  char masked[WP_LABEL_MAX * 2 + 4]; /* At worst each "1/" becomes ":id/". */
  size_t size = WP_MIN(label->size, WP_LABEL_MAX);
  if (label->raw) size = mask(label->text, size, masked);
  wp_frame_of_text(frame, "", label->raw ? masked : label->text, size, "");
}
