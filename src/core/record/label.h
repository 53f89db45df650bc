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

/* Spells the label as a clean name. A raw one becomes its route's template, if one of `routes`
 * (see routes.h; NULL or empty for none) matches. Otherwise it loses its authority and query
 * string, and segments of its path become `:id`: all that no route has, or, where there are no
 * routes, all but the first after any `api` and `v2`, and that too if it looks like an id. */
void wp_label_spell(const wp_label* label, const char* routes, wp_frame* frame);

#endif
