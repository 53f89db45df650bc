/* The final labels of the requests that ended last, by owner. It is of a fixed size, and the
 * oldest are overwritten: a label only has to last until its request's samples are copied. */
#ifndef WP_CORE_LABELBOOK_H
#define WP_CORE_LABELBOOK_H

#include "core/memory.h"
#include "core/record/label.h"

typedef struct {
  uint64_t position;
  uint32_t owner;
  uint16_t size;
  uint16_t raw;
} wp_labelbook_entry;

/* All zeroes is a book that holds nothing. */
typedef struct {
  wp_labelbook_entry* entries; /* By owner, modulo the count. */
  size_t count;
  char* text; /* Circular. */
  size_t text_size;
  uint64_t written;
} wp_labelbook;

/* Takes `bytes` of memory, a few kilobytes or more. Destroy it even if this fails. */
int wp_labelbook_init(wp_labelbook* book, size_t bytes);
void wp_labelbook_destroy(wp_labelbook* book);

void wp_labelbook_put(wp_labelbook* book, uint32_t owner, const wp_label* label);
bool wp_labelbook_get(const wp_labelbook* book, uint32_t owner, wp_label* label);

#endif
