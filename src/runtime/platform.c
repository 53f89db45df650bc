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
#include <unistd.h>
#endif

#ifdef __linux__
#include <sched.h>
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

/* Both are only hints, so a refusal changes nothing. */
void wp_thread_settle(const char* name) {
  prctl(PR_SET_NAME, name);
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

static void disarm(void) {
  struct sigaction action = {0};
  struct sigaction current;
  action.sa_handler = ignore_signal; /* Not SIG_IGN, which children would inherit. */
  action.sa_flags = SA_RESTART;
  if (sigaction(SIGPROF, NULL, &current) == 0 && current.sa_handler == SIG_DFL) {
    sigaction(SIGPROF, &action, NULL);
  }
}

/* Once, or one thread could replace the handler that V8 has just installed for another. */
void wp_disarm_sigprof(void) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, disarm);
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

void wp_file_await_room(uv_file file) {
  poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, ROOM_WAIT_MS);
}

#endif
