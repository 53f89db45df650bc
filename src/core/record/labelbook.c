#include "core/record/labelbook.h"

#include <stdlib.h>
#include <string.h>

int wp_labelbook_init(wp_labelbook* book, size_t bytes) {
  size_t count = bytes / 3 / sizeof(wp_labelbook_entry);
  *book = (wp_labelbook){.text_size = bytes / 3 * 2 - WP_LABEL_MAX};
  book->entries = calloc(count, sizeof(*book->entries));
  book->text = malloc(book->text_size + WP_LABEL_MAX); /* A label may run past the end. */
  if (book->entries == NULL || book->text == NULL) return WP_ENOMEM;
  book->count = count;
  return 0;
}

void wp_labelbook_destroy(wp_labelbook* book) {
  free(book->entries);
  free(book->text);
  *book = (wp_labelbook){0};
}

void wp_labelbook_put(wp_labelbook* book, uint32_t owner, const wp_label* label) {
  if (book->count == 0) return;
  uint16_t size = WP_MIN(label->size, WP_LABEL_MAX);
  book->entries[owner % book->count] = (wp_labelbook_entry){book->written, owner, size, label->raw};
  memcpy(book->text + book->written % book->text_size, label->text, size);
  book->written += size;
}

bool wp_labelbook_get(const wp_labelbook* book, uint32_t owner, wp_label* label) {
  if (book->count == 0) return false;
  const wp_labelbook_entry* entry = &book->entries[owner % book->count];
  if (entry->owner != owner || book->written - entry->position > book->text_size) return false;
  label->size = entry->size;
  label->raw = entry->raw;
  memcpy(label->text, book->text + entry->position % book->text_size, entry->size);
  return true;
}
