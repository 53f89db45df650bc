#include "core/regexp.h"

#include <string.h>

#define PREFIX "RegExp: "
#define ELLIPSIS "\xe2\x80\xa6"
#define DIGITS "0123456789"

/* A longer count in braces could be somebody's number. */
#define LONGEST_COUNT 3

static bool is_one_of(char c, const char* set) {
  return c != '\0' && strchr(set, c) != NULL;
}

/* The length of the first of `pieces` that the text begins with, or 0. The list ends in NULL. */
static size_t begins_with(const char* text, const char* const* pieces) {
  for (; *pieces != NULL; pieces++) {
    if (strncmp(text, *pieces, strlen(*pieces)) == 0) return strlen(*pieces);
  }
  return 0;
}

/* The length of `{2}`, `{2,}` or `{2,5}`, or 0. */
static size_t count_at(const char* text) {
  size_t least = strspn(text + 1, DIGITS);
  size_t end = 1 + least;
  size_t most = text[end] == ',' ? strspn(text + end + 1, DIGITS) : 0;
  if (text[end] == ',') end += 1 + most;
  bool is_short = least > 0 && least <= LONGEST_COUNT && most <= LONGEST_COUNT;
  return is_short && text[end] == '}' ? end + 1 : 0;
}

/* How many bytes at the start of the text are syntax. 0 if it begins with a literal. */
static size_t syntax_at(const char* text, bool in_class) {
  static const char* const ranges[] = {"a-z", "A-Z", "a-f", "A-F", "0-9", "]", NULL};
  static const char* const openings[] = {"(?:", "(?=", "(?!", "(?<=", "(?<!", "[^", NULL};
  if (text[0] == '\\') return is_one_of(text[1], "bBdDsSwWnrt") ? 2 : 0;
  if (in_class) return begins_with(text, ranges);
  if (text[0] == '{') return count_at(text);
  size_t opening = begins_with(text, openings);
  return opening > 0 ? opening : is_one_of(text[0], "^$.|?*+()[");
}

bool wp_regexp_shape(const char* name, char* out, size_t size) {
  size_t used = strlen(PREFIX);
  if (strncmp(name, PREFIX, used) != 0) return false;
  memcpy(out, PREFIX, used);
  bool in_class = false;
  bool in_literal = false;
  for (const char* at = name + used; *at != '\0';) {
    size_t syntax = syntax_at(at, in_class);
    size_t length = syntax > 0 ? syntax : in_literal ? 0 : strlen(ELLIPSIS);
    if (used + length >= size) break;
    memcpy(out + used, syntax > 0 ? at : ELLIPSIS, length);
    used += length;
    in_literal = syntax == 0;
    if (syntax > 0) in_class = in_class ? *at != ']' : *at == '[';
    at += syntax > 0 ? syntax : at[0] == '\\' && at[1] != '\0' ? 2 : 1;
  }
  out[used] = '\0';
  return true;
}
