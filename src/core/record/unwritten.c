#include "core/record/unwritten.h"

#include <string.h>

#define OTHERS "(other)"

static wp_unwritten_entry* entry_of(wp_unwritten* unwritten, const char* label, size_t size) {
  for (size_t i = 0; i < unwritten->count; i++) {
    wp_unwritten_entry* entry = &unwritten->entries[i];
    bool same = entry->label.size == size && memcmp(entry->label.text, label, size) == 0;
    if (same || i + 1 == WP_UNWRITTEN_LABELS) return entry;
  }
  if (unwritten->count + 1 == WP_UNWRITTEN_LABELS) {
    label = OTHERS;
    size = strlen(OTHERS);
  }
  wp_unwritten_entry* entry = &unwritten->entries[unwritten->count++];
  *entry = (wp_unwritten_entry){.label.size = (uint16_t)size};
  memcpy(entry->label.text, label, size);
  return entry;
}

void wp_unwritten_add(wp_unwritten* unwritten, const char* label, size_t size, int64_t requests,
                      int64_t ms) {
  wp_unwritten_entry* entry = entry_of(unwritten, label, WP_MIN(size, WP_LABEL_MAX));
  entry->requests += requests;
  entry->ms += ms;
}

void wp_unwritten_write(const wp_unwritten* unwritten, wp_text* out) {
  wp_text_put(out, "{\"folded\":[");
  for (size_t i = 0; i < unwritten->count; i++) {
    const wp_unwritten_entry* entry = &unwritten->entries[i];
    wp_frame label;
    wp_label_spell(&entry->label, NULL, &label);
    wp_text_put(out, i == 0 ? "{\"label\":" : ",{\"label\":");
    wp_text_quote(out, label.bytes, label.size);
    wp_text_put(out, ",\"requests\":");
    wp_text_number(out, entry->requests);
    wp_text_put(out, ",\"ms\":");
    wp_text_number(out, entry->ms);
    wp_text_put(out, ",\"relation\":\"limit\"}");
  }
  wp_text_put(out, "]}");
}
