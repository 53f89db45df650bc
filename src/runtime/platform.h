/* What libuv does not wrap. Where a system lacks something, its function does nothing. */
#ifndef WP_RUNTIME_PLATFORM_H
#define WP_RUNTIME_PLATFORM_H

#include <stdbool.h>
#include <uv.h>

#include "core/clock.h"

static inline wp_time wp_now(void) {
  return (wp_time)uv_hrtime();
}

/* Waits on `condition` until `deadline` at the latest. Returns false if that had passed already. */
bool wp_wait_until(uv_cond_t* condition, uv_mutex_t* lock, wp_time deadline);

/* Initializes both, or neither. */
int wp_monitor_init(uv_mutex_t* lock, uv_cond_t* condition);

/* Starts a thread that receives no signals. Unless it is urgent, it should call wp_thread_settle()
 * first. */
int wp_thread_start(uv_thread_t* thread, uv_thread_cb run, void* argument);

/* Returns 0 if a thread can be started just now, or else a libuv error. */
int wp_thread_probe(void);

void wp_thread_name(const char* name);

/* Names the calling thread, and keeps its wake-ups from preempting the JavaScript thread. */
void wp_thread_settle(const char* name);

void wp_thread_detach(uv_thread_t* thread);

/* Node unloads an addon with the last worker that loaded it. A signal handler, an interrupt or a
 * writer that is stuck on a dead disk would then be left in unmapped code. */
int wp_pin_library(void);

/* When V8's last sampler stops it restores SIGPROF's old action, which by default kills the
 * process, and a signal may still be on its way. This makes the old action harmless. */
void wp_disarm_sigprof(void);

/* Undoes one such call, once its sampler is gone. */
void wp_rearm_sigprof(void);

typedef struct {
  bool shortened;
  uint64_t slice; /* What it was before. */
} wp_slice_loan;

/* Gives the calling thread a short time slice, for V8's sampler thread to inherit. On one core that
 * thread could otherwise not preempt a short turn, and would never sample one. */
wp_slice_loan wp_shorten_slice(void);
void wp_restore_slice(wp_slice_loan loan);

/* Gives freed memory back to the system, so that the resident size says what is in use. */
void wp_trim_heap(void);

/* A descriptor for the same file that children do not inherit, or a libuv error. */
uv_file wp_file_duplicate(uv_file file);

/* Takes the advisory lock that all writers of a log share. UV_EAGAIN means that another has it. */
int wp_file_try_lock(uv_file file);
void wp_file_unlock(uv_file file);

/* Raises or lowers this process's flag number `flag` on a file of any kind, for other processes to
 * see. It also falls when the process closes any descriptor of that file. Not on Windows. */
void wp_file_set_flag(uv_file file, unsigned flag, bool raised);
bool wp_file_flagged_elsewhere(uv_file file, unsigned flag);

int wp_file_stat(uv_file file, uv_stat_t* out);

/* One write of a newline, if `*newline`, and `*rest`. Takes what went out off the two. Returns its
 * size, which is not 0, or a libuv error. */
int wp_file_write(uv_file file, uv_buf_t* rest, bool* newline);

typedef enum {
  WP_ROOM_NONE, /* It is full. */
  WP_ROOM_TOO_LITTLE,
  WP_ROOM_NEVER, /* Too little even when it is empty. */
  WP_ROOM_ENOUGH,
  WP_ROOM_UNKNOWN,  /* There is some. */
  WP_ROOM_UNLIMITED /* A file or a terminal, whose writes the system keeps apart. */
} wp_room;

/* Whether one write of `size` bytes would go out whole just now. May make a pipe larger. */
wp_room wp_file_room(uv_file file, size_t size);

/* The largest write that can be kept whole beside other writers' at all. */
size_t wp_file_largest_write(uv_file file);

/* Waits for a short while, or until a pipe or socket has room. */
void wp_file_await_room(uv_file file);

/* Reads the start of a file into `text`, with a NUL after it. It may block. */
bool wp_read_small_file(const char* path, char* text, size_t size);

#endif
