/* One running profiler: puts the parts together, shares out the memory, and takes them apart in a
 * safe order. Functions run on the JavaScript thread. */
#ifndef WP_RUNTIME_PROFILER_H
#define WP_RUNTIME_PROFILER_H

#include "runtime/dump_watch.h"
#include "runtime/endings.h"
#include "runtime/perfmap.h"
#include "runtime/swap.h"

/* What it points to must last until `on_closed`. */
typedef struct {
  uv_loop_t* loop;
  wp_source source; /* Without a history. */
  const char* cwd;
  const wp_logfile_options* log; /* May be NULL. */
  const char* perf_map;          /* A path, or NULL. */
  wp_time interval;
  wp_time history_length;
  wp_time stall; /* Or WP_NEVER. */
  wp_time hang;  /* Likewise. */
  wp_endings_options endings;
  wp_leaks_mode allocations;
  const char* cgroup_limits; /* As for the recorder. */
  size_t max_memory;
  size_t js_bytes;                /* The part of `max_memory` that JavaScript keeps. */
  wp_traffic* traffic;            /* May be NULL. */
  void (*on_wake)(void* context); /* The ledger may have something to collect. */
  void (*on_closed)(void* context);
  void* context;
} wp_profiler_options;

typedef enum { WP_FAILED_LOG, WP_FAILED_PERF_MAP, WP_FAILED_ELSE } wp_failure;

/* All zeroes to begin with. It must not move. */
typedef struct {
  wp_profiler_options options;
  uv_async_t wake;
  int open_handles;
  wp_ledger ledger;
  bool has_ledger;
  wp_watch watch;
  bool has_watch;
  wp_writer* writer;
  wp_perfmap* perf_map;
  wp_swap swap;
  wp_endings endings;
  wp_dump_watch* dump_watch;
  size_t fixed_bytes; /* What tables and the shares of optional parts take of `max_memory`. */
  wp_time drained_for;
  wp_counts final_counts; /* Once it has been closed. */
} wp_profiler;

/* Starts sampling. Returns 0, or a libuv error and what it came from. Close it either way. */
int wp_profiler_start(wp_profiler* profiler, const wp_profiler_options* options,
                      wp_failure* failed);

/* Takes a job, which may be NULL. Returns false if it was dropped for lack of room. */
bool wp_profiler_ask(wp_profiler* profiler, wp_job* job);

/* Keeps a job, which may be NULL. It is asked for only if the thread ends without notice. */
void wp_profiler_hold(wp_profiler* profiler, wp_job* job);
void wp_profiler_drop_held(wp_profiler* profiler);

/* Tells owners by their AsyncLocalStorage frames. Returns false where that cannot work. The options
 * lack only their callback. */
bool wp_profiler_use_contexts(wp_profiler* profiler, wp_contexts_options options);

/* For an exit, when no callback will run again: stops sampling, and waits for the recorder and, if
 * `disk` is set, the writers. All such waits together stay within the disk's patience. */
void wp_profiler_drain(wp_profiler* profiler, bool disk);

/* Leaves the drains only a moment in all. */
void wp_profiler_lose_patience(wp_profiler* profiler);

/* For a thread that ends with no chance to run JavaScript: writes what it can in its place. */
void wp_profiler_abandon(wp_profiler* profiler);

/* Never waits for the disk. `on_closed` follows, possibly at once, and may free the profiler. */
void wp_profiler_close(wp_profiler* profiler);

#endif
