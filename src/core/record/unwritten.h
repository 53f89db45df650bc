/* The slow requests that no record has counted yet, by label. They become a `counts` record if the
 * thread ends with no chance to run JavaScript. */
#ifndef WP_CORE_UNWRITTEN_H
#define WP_CORE_UNWRITTEN_H

#include "core/record/label.h"
#include "core/text.h"

/* With the longest labels, they still fit in a header. */
#define WP_UNWRITTEN_LABELS 64

typedef struct {
  wp_label label;
  int64_t requests;
  int64_t ms;
} wp_unwritten_entry;

/* All zeroes is none. The last entry takes all the labels that the others have no room for. */
typedef struct {
  wp_unwritten_entry entries[WP_UNWRITTEN_LABELS];
  size_t count;
} wp_unwritten;

void wp_unwritten_add(wp_unwritten* unwritten, const char* label, size_t size, int64_t requests,
                      int64_t ms);

/* Adds a JSON object with the header's key `folded`. */
void wp_unwritten_write(const wp_unwritten* unwritten, wp_text* out);

#endif
