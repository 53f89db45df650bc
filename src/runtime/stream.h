/* Writing records to a stream that the application writes to as well, such as standard output.
 *
 * A write that does not fit stops in the middle, and whoever writes next lands there. So a record
 * waits until there is room for all of it, and until the application is between two lines. */
#ifndef WP_RUNTIME_STREAM_H
#define WP_RUNTIME_STREAM_H

#include "runtime/claims.h"

typedef enum {
  WP_KEEP_WAITING,
  WP_BREAK_IN, /* Wait for room, but no longer for the end of the application's line. */
  WP_GIVE_UP
} wp_advice;

/* Asked again and again while a record waits. */
typedef struct {
  wp_advice (*advise)(void* context, wp_time waited);
  void* context;
} wp_adviser;

/* The writer's thread. */
typedef struct {
  wp_outlet outlet;
  wp_time looked_at;
  wp_time calm_since; /* It has not been seen full since. */
} wp_stream;

/* Writes whole lines, after a newline if `fresh_line`. Returns 0 or a libuv error. */
int wp_stream_write(wp_stream* stream, uv_buf_t lines, bool fresh_line, wp_adviser adviser);

/* The application's side, on the main thread, for descriptor 1 or 2. */

/* Before a write that may stop in the middle of a line. Waits a moment for a record to finish. */
void wp_stream_begin_line(uv_file descriptor);
void wp_stream_end_line(uv_file descriptor);

/* Whether a record is waiting for room, so that a backlog of lines should wait for the record. */
bool wp_stream_is_wanted(uv_file descriptor);

#endif
