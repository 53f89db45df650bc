/* A record's stack lines, fitted to a size as fit.h describes. */
#ifndef WP_CORE_LINES_H
#define WP_CORE_LINES_H

#include "core/record/fit.h"
#include "core/record/tally.h"
#include "core/text.h"

typedef struct {
  uint32_t node;
  int64_t ms;
} wp_line;

typedef struct {
  const wp_names* frames; /* The history's names. */
  wp_names marks;         /* Bracketed frames, `(idle)` and `(unsampled)`. */
  wp_tree tree;           /* Over both kinds of name. */
  uint32_t* scratch;      /* By node. */
  wp_line* items;         /* Heaviest first. */
  size_t count;
  bool shortened;
  uint32_t* of_cell; /* By cell of the tally, if it has any weight: the position of its line. */
} wp_lines;

/* Destroy the lines even if this fails. */
int wp_lines_build(wp_lines* lines, const wp_source* source, const wp_subject* subject,
                   const wp_tally* tally, size_t max_bytes);
void wp_lines_destroy(wp_lines* lines);

/* Adds a line's frames, root first: joined by `;`, or as the elements of a JSON array. */
void wp_lines_write_frames(const wp_lines* lines, const wp_line* line, bool json, wp_text* out);

#endif
