#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "runtime/platform.h"

#include <errno.h>
#include <stdlib.h>

#ifndef _WIN32
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#ifdef __linux__
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#ifdef __GLIBC__
#include <malloc.h>
#endif

#define STACK_BYTES (256 * 1024)
#define ROOM_WAIT_MS 100

bool wp_wait_until(uv_cond_t* condition, uv_mutex_t* lock, wp_time deadline) {
  wp_time left = deadline - wp_now();
  if (left <= 0) return false;
  if (deadline >= WP_NEVER) {
    uv_cond_wait(condition, lock);
  } else {
    (void)uv_cond_timedwait(condition, lock, (uint64_t)left); /* Callers look at the clock. */
  }
  return true;
}

int wp_monitor_init(uv_mutex_t* lock, uv_cond_t* condition) {
  int status = uv_mutex_init(lock);
  if (status != 0) return status;
  status = uv_cond_init(condition);
  if (status != 0) uv_mutex_destroy(lock);
  return status;
}

int wp_thread_start(uv_thread_t* thread, uv_thread_cb run, void* argument) {
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, STACK_BYTES};
#ifdef _WIN32
  return uv_thread_create_ex(thread, &options, run, argument);
#else
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  int status = pthread_sigmask(SIG_SETMASK, &all, &before);
  if (status != 0) return uv_translate_sys_error(status);
  status = uv_thread_create_ex(thread, &options, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return status;
#endif
}

static void do_nothing(void* unused) {
  (void)unused;
}

int wp_thread_probe(void) {
  uv_thread_t thread;
  int status = wp_thread_start(&thread, do_nothing, NULL);
  return status != 0 ? status : uv_thread_join(&thread);
}

int wp_file_stat(uv_file file, uv_stat_t* out) {
  uv_fs_t request;
  int status = uv_fs_fstat(NULL, &request, file, NULL);
  *out = request.statbuf;
  uv_fs_req_cleanup(&request);
  return status;
}

int wp_file_write(uv_file file, uv_buf_t* rest, bool* newline) {
  uv_fs_t request;
  uv_buf_t parts[] = {uv_buf_init((char*)"\n", 1), *rest};
  int count = uv_fs_write(NULL, &request, file, parts + !*newline, 1U + *newline, -1, NULL);
  uv_fs_req_cleanup(&request);
  /* After partial progress libuv returns the count. The next try then gives the error. */
  if (count <= 0) return count == 0 ? UV_EIO : count;
  unsigned taken = (unsigned)count - *newline;
  *rest = uv_buf_init(rest->base + taken, (unsigned)rest->len - taken);
  *newline = false;
  return count;
}

void wp_trim_heap(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

#ifdef __linux__

/* The kernel's struct sched_attr, which not every libc declares. */
typedef struct {
  uint32_t size;
  uint32_t policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t slice;
  uint64_t deadline;
  uint64_t period;
} scheduling;

/* A systemd unit's SystemCallFilter kills on a call that it forbids. Containers only refuse it. */
static bool may_tune_scheduling(void) {
  return getenv("INVOCATION_ID") == NULL || prctl(PR_GET_SECCOMP) == 0;
}

static bool get_scheduling(scheduling* out) {
  return syscall(SYS_sched_getattr, 0, out, sizeof(*out), 0) == 0;
}

static bool set_slice(scheduling settings, uint64_t slice) {
  settings.size = sizeof(settings);
  settings.slice = slice;
  return syscall(SYS_sched_setattr, 0, &settings, 0) == 0;
}

void wp_thread_name(const char* name) {
  prctl(PR_SET_NAME, name);
}

/* Both are only hints, so a refusal changes nothing. */
void wp_thread_settle(const char* name) {
  wp_thread_name(name);
  if (may_tune_scheduling()) {
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
  }
}

wp_slice_loan wp_shorten_slice(void) {
  scheduling now = {0};
  bool shortened = may_tune_scheduling() && get_scheduling(&now) && now.policy == SCHED_OTHER &&
                   set_slice(now, 100 * WP_US);
  return (wp_slice_loan){shortened, now.slice};
}

/* 0 is the system's default. If that is not what the thread had, somebody had chosen another. */
void wp_restore_slice(wp_slice_loan loan) {
  scheduling now = {0};
  if (loan.shortened && get_scheduling(&now) && set_slice(now, 0) && get_scheduling(&now) &&
      now.slice != loan.slice) {
    set_slice(now, loan.slice);
  }
}

#else

void wp_thread_name(const char* name) {
  (void)name;
}

void wp_thread_settle(const char* name) {
  (void)name;
}

wp_slice_loan wp_shorten_slice(void) {
  return (wp_slice_loan){0};
}

void wp_restore_slice(wp_slice_loan loan) {
  (void)loan;
}

#endif

#ifdef _WIN32

/* Windows locks are mandatory, so lock a byte that no log will reach. */
static OVERLAPPED far_byte(void) {
  OVERLAPPED place = {0};
  place.OffsetHigh = 0x7fffffff;
  return place;
}

void wp_thread_detach(uv_thread_t* thread) {
  CloseHandle(*thread);
}

int wp_pin_library(void) {
  HMODULE module;
  DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
  if (GetModuleHandleExW(flags, (LPCWSTR)(void*)wp_pin_library, &module)) return 0;
  return uv_translate_sys_error((int)GetLastError());
}

void wp_disarm_sigprof(void) {}

void wp_rearm_sigprof(void) {}

uv_file wp_file_duplicate(uv_file file) {
  HANDLE copy;
  HANDLE self = GetCurrentProcess();
  if (!DuplicateHandle(self, uv_get_osfhandle(file), self, &copy, 0, FALSE,
                       DUPLICATE_SAME_ACCESS)) {
    return uv_translate_sys_error((int)GetLastError());
  }
  uv_file duplicate = uv_open_osfhandle(copy);
  if (duplicate < 0) CloseHandle(copy);
  return duplicate < 0 ? UV_EMFILE : duplicate;
}

int wp_file_try_lock(uv_file file) {
  OVERLAPPED place = far_byte();
  DWORD flags = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
  if (LockFileEx(uv_get_osfhandle(file), flags, 0, 1, 0, &place)) return 0;
  DWORD error = GetLastError();
  return error == ERROR_LOCK_VIOLATION ? UV_EAGAIN : uv_translate_sys_error((int)error);
}

void wp_file_unlock(uv_file file) {
  OVERLAPPED place = far_byte();
  UnlockFileEx(uv_get_osfhandle(file), 0, 1, 0, &place);
}

void wp_file_set_flag(uv_file file, unsigned flag, bool raised) {
  (void)file;
  (void)flag;
  (void)raised;
}

bool wp_file_flagged_elsewhere(uv_file file, unsigned flag) {
  (void)file;
  (void)flag;
  return false;
}

/* Node's standard streams block here, whatever they lead to. */
wp_room wp_file_room(uv_file file, size_t size) {
  (void)file;
  (void)size;
  return WP_ROOM_UNLIMITED;
}

size_t wp_file_largest_write(uv_file file) {
  (void)file;
  return SIZE_MAX;
}

void wp_file_await_room(uv_file file) {
  (void)file;
  uv_sleep(ROOM_WAIT_MS);
}

#else

void wp_thread_detach(uv_thread_t* thread) {
  pthread_detach(*thread);
}

int wp_pin_library(void) {
  static const char anchor = 0;
  Dl_info library;
  if (dladdr(&anchor, &library) == 0) return UV_ENOENT;
  return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == NULL ? UV_ENOENT : 0;
}

static void ignore_signal(int signal) {
  (void)signal;
}

/* Guards the count, and keeps one thread from replacing a handler that V8 installs for another. */
static pthread_mutex_t disarming = PTHREAD_MUTEX_INITIALIZER;
static int disarmers;

static bool replace_sigprof(void (*expected)(int), void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
  struct sigaction current;
  return sigaction(SIGPROF, NULL, &current) == 0 && current.sa_handler == expected &&
         sigaction(SIGPROF, &action, NULL) == 0;
}

/* Not SIG_IGN, which children would inherit. */
void wp_disarm_sigprof(void) {
  pthread_mutex_lock(&disarming);
  if (disarmers++ == 0) (void)replace_sigprof(SIG_DFL, ignore_signal);
  pthread_mutex_unlock(&disarming);
}

/* SIG_IGN discards a tick that is still pending. */
void wp_rearm_sigprof(void) {
  pthread_mutex_lock(&disarming);
  if (--disarmers == 0 && replace_sigprof(ignore_signal, SIG_IGN)) {
    (void)replace_sigprof(SIG_IGN, SIG_DFL);
  }
  pthread_mutex_unlock(&disarming);
}

uv_file wp_file_duplicate(uv_file file) {
  int duplicate = fcntl(file, F_DUPFD_CLOEXEC, 3);
  return duplicate < 0 ? uv_translate_sys_error(errno) : duplicate;
}

int wp_file_try_lock(uv_file file) {
  return flock(file, LOCK_EX | LOCK_NB) == 0 ? 0 : uv_translate_sys_error(errno);
}

void wp_file_unlock(uv_file file) {
  flock(file, LOCK_UN);
}

/* A flag is a lock on one byte, numbered by the pid, in a range of its own that no file will reach.
 * Shared locks would be simpler, but need a descriptor that can be read. */
static struct flock flag_range(unsigned flag) {
  off_t length = (off_t)1 << (sizeof(off_t) * 8 - 5);
  return (struct flock){
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = length * (8 + flag), .l_len = length};
}

/* Where a file takes no locks, other processes just do not see the flag. */
void wp_file_set_flag(uv_file file, unsigned flag, bool raised) {
  struct flock byte = flag_range(flag);
  byte.l_type = raised ? F_WRLCK : F_UNLCK;
  byte.l_start += getpid();
  byte.l_len = 1;
  (void)fcntl(file, F_SETLK, &byte);
}

/* A lock on the whole file, which some other program may hold, is no flag. */
bool wp_file_flagged_elsewhere(uv_file file, unsigned flag) {
  struct flock range = flag_range(flag);
  return fcntl(file, F_GETLK, &range) == 0 && range.l_type != F_UNLCK && range.l_len == 1;
}

static mode_t type_of(uv_file file) {
  struct stat info;
  return fstat(file, &info) == 0 ? info.st_mode & S_IFMT : 0;
}

#ifdef __linux__

/* The most that a process may ask for, unless the system was set otherwise. */
#define LARGEST_PIPE ((size_t)1024 * 1024)

/* A local socket queues a write in pieces a little larger than this, and others' can come between.
 */
#define SOCKET_PIECE ((size_t)32 * 1024)

/* A write keeps the pipe to itself unless it has to wait for room. A quarter is left for the lines
 * that come between this look and the write, and queued bytes may fill only half of their pages. */
static wp_room room_in_pipe(uv_file file, size_t size) {
  int capacity = fcntl(file, F_GETPIPE_SZ);
  int queued = 0;
  if (capacity <= 0 || ioctl(file, FIONREAD, &queued) != 0) return WP_ROOM_UNKNOWN;
  size_t wanted = size < LARGEST_PIPE / 4 ? size * 4 : LARGEST_PIPE;
  int grown = (size_t)capacity < wanted ? fcntl(file, F_SETPIPE_SZ, (int)wanted) : -1;
  size_t usable = (size_t)(grown > 0 ? grown : capacity) / 4 * 3;
  if (size > usable) return WP_ROOM_NEVER;
  return size + 2 * (size_t)queued <= usable ? WP_ROOM_ENOUGH : WP_ROOM_TOO_LITTLE;
}

size_t wp_file_largest_write(uv_file file) {
  mode_t type = type_of(file);
  if (type == S_IFIFO) return LARGEST_PIPE / 2;
  return type == S_IFSOCK ? SOCKET_PIECE : SIZE_MAX;
}

#else

static wp_room room_in_pipe(uv_file file, size_t size) {
  (void)file;
  (void)size;
  return WP_ROOM_UNKNOWN;
}

size_t wp_file_largest_write(uv_file file) {
  (void)file;
  return SIZE_MAX;
}

#endif

wp_room wp_file_room(uv_file file, size_t size) {
  mode_t type = type_of(file);
  if (type != S_IFIFO && type != S_IFSOCK) return WP_ROOM_UNLIMITED;
  struct pollfd state = {.fd = file, .events = POLLOUT};
  if (poll(&state, 1, 0) == 0) return WP_ROOM_NONE;
  /* If the reader has gone, the write will say so. */
  return type == S_IFIFO && state.revents == POLLOUT ? room_in_pipe(file, size) : WP_ROOM_UNKNOWN;
}

void wp_file_await_room(uv_file file) {
  poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, ROOM_WAIT_MS);
}

#endif

bool wp_read_small_file(const char* path, char* text, size_t size) {
  uv_fs_t request;
  int file = uv_fs_open(NULL, &request, path, UV_FS_O_RDONLY, 0, NULL);
  uv_fs_req_cleanup(&request);
  if (file < 0) return false;
  uv_buf_t buffer = uv_buf_init(text, (unsigned)size - 1);
  int count = uv_fs_read(NULL, &request, file, &buffer, 1, 0, NULL);
  uv_fs_req_cleanup(&request);
  int closed = uv_fs_close(NULL, &request, file, NULL);
  uv_fs_req_cleanup(&request);
  text[count < 0 ? 0 : count] = '\0';
  return count > 0 && closed == 0;
}
