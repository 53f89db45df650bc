/* The map file from which Linux `perf` names JavaScript frames: a line for each piece of code.
 * Functions run on the JavaScript thread, and a writer of its own waits for the disk. */
#ifndef WP_RUNTIME_PERFMAP_H
#define WP_RUNTIME_PERFMAP_H

#include "runtime/ledger.h"

typedef struct wp_perfmap wp_perfmap;

/* Holds at most about `max_bytes`. `cwd` and `ledger` must outlast it. Returns 0 or a libuv error.
 */
int wp_perfmap_start(wp_perfmap** out, const char* path, const char* cwd, size_t max_bytes,
                     wp_ledger* ledger);

/* Sends the lines so far to the writer. */
void wp_perfmap_flush(wp_perfmap* map);

/* Flushes, and waits for the disk, but not past `deadline`. */
void wp_perfmap_drain(wp_perfmap* map, wp_time deadline);

void wp_perfmap_stop(wp_perfmap* map);

#endif
