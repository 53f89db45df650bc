#include "core/record/routes.h"

#include <string.h>

typedef struct {
  wp_slice method;
  wp_slice pattern;
  wp_slice shown;
} route;

/* Takes the text before the first of `stops` from `*rest`, and leaves `*rest` at that stop. */
static wp_slice take(const char** rest, const char* stops) {
  wp_slice taken = {*rest, strcspn(*rest, stops)};
  *rest += taken.size;
  return taken;
}

/* Reads the line at `*rest`, and moves on to the next. False at the end of the list. */
static bool next_route(const char** rest, route* out) {
  if (**rest == '\0') return false;
  out->method = take(rest, " \n");
  if (**rest == ' ') ++*rest;
  out->shown = out->pattern = take(rest, "\t\n");
  if (**rest == '\t') {
    ++*rest;
    out->shown = take(rest, "\n");
  }
  if (**rest == '\n') ++*rest;
  return true;
}

/* Express and Koa ignore case. */
static bool same_letter(char a, char b) {
  return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

static bool equal(wp_slice a, wp_slice b) {
  for (size_t i = 0; a.size == b.size && i < a.size; i++) {
    if (!same_letter(a.bytes[i], b.bytes[i])) return false;
  }
  return a.size == b.size;
}

static bool is(wp_slice a, const char* text) {
  return equal(a, (wp_slice){text, strlen(text)});
}

static wp_slice without_last_slash(wp_slice text) {
  if (text.size > 0 && text.bytes[text.size - 1] == '/') text.size--;
  return text;
}

static bool is_in_name(char c) {
  return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* `reached[n]` says that the pattern so far matches the first n bytes of the path. This moves it
 * past one more `token` of the pattern, and returns whether any match is left. Following all the
 * matches at once takes no backtracking, so no path can make it slow. */
static bool advance(bool* reached, wp_slice path, char token) {
  bool before = reached[0]; /* What reached[n - 1] was before this token. */
  bool any = reached[0] = before && token == '*';
  for (size_t n = 1; n <= path.size; n++) {
    bool was = reached[n];
    if (token == '*') {
      reached[n] = was || reached[n - 1];
    } else if (token == ':') {
      reached[n] = (before || reached[n - 1]) && path.bytes[n - 1] != '/';
    } else {
      reached[n] = before && same_letter(path.bytes[n - 1], token);
    }
    any = any || reached[n];
    before = was;
  }
  return any;
}

static bool matches(wp_slice pattern, wp_slice path) {
  size_t at = 0; /* Most routes differ from the path before their first parameter. */
  for (; at < pattern.size && pattern.bytes[at] != ':' && pattern.bytes[at] != '*'; at++) {
    if (at == path.size || !same_letter(pattern.bytes[at], path.bytes[at])) return false;
  }
  bool reached[WP_ROUTES_PATH_MAX + 1] = {false};
  reached[at] = true;
  while (at < pattern.size) {
    char token = pattern.bytes[at++];
    if (!advance(reached, path, token)) return false;
    while ((token == ':' || token == '*') && at < pattern.size && is_in_name(pattern.bytes[at])) {
      at++;
    }
  }
  return reached[path.size];
}

bool wp_routes_match(const char* routes, wp_slice method, wp_slice path, wp_slice* found) {
  if (path.size > WP_ROUTES_PATH_MAX) return false;
  wp_slice bare = without_last_slash(path);
  route next;
  while (next_route(&routes, &next)) {
    bool serves = is(next.method, "*") || equal(next.method, method) ||
                  (is(next.method, "GET") && is(method, "HEAD"));
    if (!serves || next.pattern.size == 0) continue;
    wp_slice pattern = without_last_slash(next.pattern);
    /* A wildcard may need the slash that comes before it. */
    if (matches(pattern, bare) || (bare.size < path.size && matches(pattern, path))) {
      *found = next.shown;
      return true;
    }
  }
  return false;
}

bool wp_routes_have_segment(const char* routes, wp_slice segment) {
  route next;
  while (next_route(&routes, &next)) {
    const char* end = next.pattern.bytes + next.pattern.size;
    for (const char* at = next.pattern.bytes; at < end; at++) {
      if (equal(take(&at, "/\t\n"), segment)) return true;
    }
  }
  return false;
}
