#include "core/frame.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "core/memory.h"
#include "core/regexp.h"

#define NAME_MAX_BYTES 300
#define PATH_MAX_BYTES 680
#define TEXT_MAX_BYTES 900
#define URL_MAX_BYTES 4096
#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "\xe2\x80\xa6"

static void add(wp_frame* frame, const char* bytes, size_t size) {
  size = WP_MIN(size, WP_FRAME_MAX - frame->size);
  memcpy(frame->bytes + frame->size, bytes, size);
  frame->size += size;
  frame->bytes[frame->size] = '\0';
}

static void put(wp_frame* frame, const char* string) {
  add(frame, string, strlen(string));
}

/* Returns how many bytes the first character takes, and whether a name may hold it. */
static size_t next_character(const unsigned char* at, size_t size, bool* allowed) {
  static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
  *allowed = at[0] >= 0x20 && at[0] < 0x7f;
  if (at[0] < 0xc0 || at[0] >= 0xf8) return 1;

  size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
  uint32_t code = at[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if (i == size || (at[i] & 0xc0) != 0x80) return i;
    code = code << 6 | (at[i] & 0x3fU);
  }
  *allowed = code >= smallest[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) &&
             code != 0x2028 && code != 0x2029;
  return length;
}

/* Adds at most `limit` bytes, and an ellipsis if there were more. */
static void add_clean(wp_frame* frame, const char* bytes, size_t size, size_t limit) {
  size_t end = frame->size + limit;
  for (size_t i = 0; i < size;) {
    bool allowed;
    size_t length = next_character((const unsigned char*)bytes + i, size - i, &allowed);
    if (frame->size + (allowed ? length : strlen(REPLACEMENT)) > end) {
      put(frame, ELLIPSIS);
      return;
    }
    if (!allowed) {
      put(frame, REPLACEMENT);
    } else if (length == 1) {
      frame->bytes[frame->size++] = (char)(bytes[i] == ';' ? ',' : bytes[i]);
    } else {
      add(frame, bytes + i, length);
    }
    i += length;
  }
  frame->bytes[frame->size] = '\0';
}

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/* flamegraph.pl takes a number at the end of a stack for a second column of weights. */
static void guard_ending(wp_frame* frame) {
  while (frame->size > 0 && frame->bytes[frame->size - 1] == ' ') frame->size--;
  frame->bytes[frame->size] = '\0';
  size_t at = frame->size;
  while (at > 0 && (is_digit(frame->bytes[at - 1]) || frame->bytes[at - 1] == '.')) at--;
  if (at > 0 && at < frame->size && frame->bytes[at - 1] == ' ') frame->bytes[at - 1] = '_';
}

static int hex_value(char c) {
  if (is_digit(c)) return c - '0';
  int lower = c | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static bool has_drive(const char* path) {
  return (path[0] | 0x20) >= 'a' && (path[0] | 0x20) <= 'z' && path[1] == ':' &&
         (path[2] == '/' || path[2] == '\\');
}

/* Turns a file URL into a path, and a Windows path into one with forward slashes. */
static void to_path(char path[URL_MAX_BYTES], const char* url) {
  bool encoded = strncmp(url, "file:///", 8) == 0;
  if (encoded) url += has_drive(url + 8) ? 8 : 7;
  bool windows = has_drive(url);
  size_t size = 0;
  for (; *url != '\0' && size < URL_MAX_BYTES - 1; url++) {
    if (encoded && (*url == '?' || *url == '#')) break;
    if (encoded && *url == '%' && hex_value(url[1]) >= 2 && hex_value(url[2]) >= 0) {
      path[size++] = (char)(hex_value(url[1]) * 16 + hex_value(url[2]));
      url += 2;
    } else {
      path[size++] = (char)(windows && *url == '\\' ? '/' : *url);
    }
  }
  path[size] = '\0';
}

/* Returns the part of `path` below the deepest folder that it shares with `cwd`, and how many
 * folders up from `cwd` that is. What shares no root with `cwd`, such as `node:fs`, is kept. */
static const char* below(const char* path, const char* cwd, size_t* ups) {
  size_t shared = 0;
  size_t i = 0;
  *ups = 0;
  if (path[0] != '/' && !has_drive(path)) return path;
  for (; cwd[i] != '\0' && cwd[i] == path[i]; i++) {
    if (cwd[i] == '/') shared = i + 1;
  }
  if (shared == 0) return path;
  if (cwd[i] == '\0' && path[i] == '/') return path + i + 1;
  if (cwd[shared] != '\0') *ups = 1;
  for (i = shared; cwd[i] != '\0'; i++) *ups += cwd[i] == '/';
  return path + shared;
}

static void add_file(wp_frame* frame, const char* url, const char* cwd) {
  char path[URL_MAX_BYTES];
  size_t ups;
  /* A data URL is the module's whole source. */
  to_path(path, strncmp(url, "data:", 5) == 0 ? "data:" : url);
  const char* file = below(path, cwd, &ups);
  size_t size = strlen(file);
  if (size + ups * 3 > PATH_MAX_BYTES) { /* The end of a path says the most. */
    put(frame, ELLIPSIS);
    file += size - WP_MIN(size, PATH_MAX_BYTES);
    while ((*file & 0xc0) == 0x80) file++;
    ups = 0;
  }
  for (size_t i = 0; i < ups; i++) put(frame, "../");
  add_clean(frame, file, strlen(file), PATH_MAX_BYTES - ups * 3);
}

void wp_frame_of_site(wp_frame* frame, const wp_site* site, const char* cwd) {
  char shape[NAME_MAX_BYTES + 2];
  const char* name = wp_regexp_shape(site->name, shape, sizeof(shape)) ? shape : site->name;
  frame->size = 0;
  add_clean(frame, name, strlen(name), NAME_MAX_BYTES);
  if (strspn(frame->bytes, " ") == frame->size) {
    frame->size = 0;
    put(frame, "(anonymous)");
  }
  if (site->url[0] == '\0') {
    guard_ending(frame);
    return;
  }
  /* A script's top level has no position of its own. */
  char position[32];
  snprintf(position, sizeof(position), ":%d:%d)", WP_MAX(site->line, 1), WP_MAX(site->column, 1));
  put(frame, " (");
  add_file(frame, site->url, cwd);
  put(frame, position);
}

void wp_frame_of_text(wp_frame* frame, const char* before, const char* text, size_t size,
                      const char* after) {
  frame->size = 0;
  put(frame, before);
  add_clean(frame, text, size, TEXT_MAX_BYTES);
  put(frame, after);
}
