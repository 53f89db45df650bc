#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ESCAPE_SIZE 6

void wp_text_add(wp_text* text, const char* bytes, size_t size) {
  char* grown =
      text->failed ? NULL : wp_grow(NULL, text->bytes, &text->capacity, text->size + size + 1, 1);
  if (grown == NULL) {
    text->failed = true;
    return;
  }
  text->bytes = grown;
  if (size > 0) memcpy(grown + text->size, bytes, size);
  text->size += size;
  grown[text->size] = '\0';
}

void wp_text_put(wp_text* text, const char* string) {
  wp_text_add(text, string, strlen(string));
}

void wp_text_number(wp_text* text, int64_t number) {
  char digits[20];
  size_t first = sizeof(digits);
  uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
  do {
    digits[--first] = (char)('0' + rest % 10);
    rest /= 10;
  } while (rest != 0);
  if (number < 0) wp_text_put(text, "-");
  wp_text_add(text, digits + first, sizeof(digits) - first);
}

void wp_text_quote(wp_text* text, const char* bytes, size_t size) {
  size_t copied = 0;
  wp_text_put(text, "\"");
  for (size_t i = 0; i < size; i++) {
    if (bytes[i] != '"' && bytes[i] != '\\') continue;
    wp_text_add(text, bytes + copied, i - copied);
    wp_text_put(text, "\\");
    copied = i;
  }
  wp_text_add(text, bytes + copied, size - copied);
  wp_text_put(text, "\"");
}

size_t wp_text_quoted_size(const char* bytes, size_t size) {
  size_t total = size + 2;
  for (size_t i = 0; i < size; i++) total += bytes[i] == '"' || bytes[i] == '\\';
  return total;
}

/* If `json` starts with a character that a `#` line must escape, returns its size, else 0. */
static size_t unsafe_character(const char* json, size_t size, unsigned* code) {
  const unsigned char* at = (const unsigned char*)json;
  *code = at[0];
  if (at[0] == ' ' || at[0] == ';' || at[0] == 0x7f) return 1;
  if (size >= 2 && at[0] == 0xc2 && at[1] <= 0x9f) {
    *code = at[1];
    return 2;
  }
  if (size >= 3 && at[0] == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9)) {
    *code = 0x2000U | (at[2] & 0x3fU);
    return 3;
  }
  return 0;
}

void wp_text_armour(wp_text* text, const char* json, size_t size) {
  size_t copied = 0;
  for (size_t i = 0; i < size; i++) {
    unsigned code;
    size_t length = unsafe_character(json + i, size - i, &code);
    if (length == 0) continue;
    char escape[16];
    snprintf(escape, sizeof(escape), "\\u%04x", code);
    wp_text_add(text, json + copied, i - copied);
    wp_text_add(text, escape, ESCAPE_SIZE);
    copied = i + length;
  }
  wp_text_add(text, json + copied, size - copied);
}

size_t wp_text_armoured_size(const char* json, size_t size) {
  size_t total = size;
  for (size_t i = 0; i < size; i++) {
    unsigned code;
    size_t length = unsafe_character(json + i, size - i, &code);
    if (length != 0) total += ESCAPE_SIZE - length;
  }
  return total;
}

void wp_text_rewind(wp_text* text, size_t size) {
  if (size >= text->size) return;
  text->size = size;
  text->bytes[size] = '\0';
}

void wp_text_destroy(wp_text* text) {
  free(text->bytes);
  *text = (wp_text){0};
}
