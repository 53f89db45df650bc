/* A request's label. It is kept as it arrived, since most requests never need it spelled out. */
#ifndef WP_CORE_LABEL_H
#define WP_CORE_LABEL_H

#include <stdint.h>

#include "core/frame.h"

#define WP_LABEL_MAX 232

typedef struct {
  uint16_t size;
  uint16_t raw; /* Not 0: the text is a method, a space and a request target, still unmasked. */
  char text[WP_LABEL_MAX];
} wp_label;

/* Spells the label as a clean name. A raw one loses its authority and query string, and id-like
 * segments of its path (numbers, UUIDs, tokens, e-mail addresses) become `:id`. */
void wp_label_spell(const wp_label* label, wp_frame* frame);

#endif
