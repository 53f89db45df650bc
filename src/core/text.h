/* A growing string. A failed allocation sticks, so a writer checks `failed` once, at the end. */
#ifndef WP_CORE_TEXT_H
#define WP_CORE_TEXT_H

#include <stdint.h>

#include "core/memory.h"

/* All zeroes is an empty text. Once anything is added, a NUL follows the bytes. */
typedef struct {
  char* bytes;
  size_t size;
  size_t capacity;
  bool failed;
} wp_text;

void wp_text_add(wp_text* text, const char* bytes, size_t size);
void wp_text_put(wp_text* text, const char* string);
void wp_text_number(wp_text* text, int64_t number);

/* Adds a JSON string. The bytes must be a clean name (see frame.h). */
void wp_text_quote(wp_text* text, const char* bytes, size_t size);

/* How many bytes wp_text_quote() adds. */
size_t wp_text_quoted_size(const char* bytes, size_t size);

/* Adds JSON as a `#` line spells it: with no space, semicolon or other kind of line break. */
void wp_text_armour(wp_text* text, const char* json, size_t size);

/* How many bytes wp_text_armour() adds. */
size_t wp_text_armoured_size(const char* json, size_t size);

/* Goes back to an earlier size. */
void wp_text_rewind(wp_text* text, size_t size);

void wp_text_destroy(wp_text* text);

#endif
