/* Tells what one line of a log or of a collapsed file is. */
#ifndef WP_READER_LINE_H
#define WP_READER_LINE_H

#include <stddef.h>

/* Collectors split long lines at this size, or a multiple. As in lib/tools/reader/wrapping.js. */
#define WP_PIECE_BYTES 16384

typedef enum {
  WP_LINE_BLANK, /* Or a comment. */
  WP_LINE_STACK,
  WP_LINE_MARKED, /* May hold a header, a closing line or a whole record, or be a piece. */
  WP_LINE_UNREADABLE,
} wp_input_kind;

typedef struct {
  wp_input_kind kind;
  const char* text; /* Without the space around it, and for a stack without its weight. */
  size_t size;
  double weight;
} wp_input_line;

/* `text` is the line without its line feed. */
wp_input_line wp_input_line_parse(const char* text, size_t size);

#endif
