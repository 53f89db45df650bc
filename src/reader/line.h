/* Tells what one line of a log or of a collapsed file is. */
#ifndef WP_READER_LINE_H
#define WP_READER_LINE_H

#include <stddef.h>

typedef enum {
  WP_LINE_BLANK, /* Or a comment. */
  WP_LINE_STACK,
  WP_LINE_JSON, /* May hold a record's header, its closing line, or a whole record. */
  WP_LINE_UNREADABLE,
} wp_line_kind;

typedef struct {
  wp_line_kind kind;
  const char* text; /* Without the space around it, and for a stack without its weight. */
  size_t size;
  double weight;
} wp_line;

/* `text` is the line without its line feed. */
wp_line wp_line_parse(const char* text, size_t size);

#endif
