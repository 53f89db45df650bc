/* How a frame is spelled. Whatever bytes go in, a clean name comes out: valid UTF-8 with no `;`,
 * control character or line separator, that does not end in a space and a number. */
#ifndef WP_CORE_FRAME_H
#define WP_CORE_FRAME_H

#include <stddef.h>

#define WP_FRAME_MAX 1024

typedef struct {
  size_t size;
  char bytes[WP_FRAME_MAX + 1]; /* Followed by a NUL. */
} wp_frame;

/* A function, as V8 describes it. Line and column count from 1, and are 0 when unknown. */
typedef struct {
  const char* name;
  const char* url;
  int line;
  int column;
} wp_site;

/* `name (file:line:column)`, with the file relative to `cwd`. */
void wp_frame_of_site(wp_frame* frame, const wp_site* site, const char* cwd);

/* `text`, cleaned, between `before` and `after`, which are short and clean already. */
void wp_frame_of_text(wp_frame* frame, const char* before, const char* text, size_t size,
                      const char* after);

#endif
