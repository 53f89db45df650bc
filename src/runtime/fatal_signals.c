#include "runtime/fatal_signals.h"

#ifdef _WIN32

int wp_fatal_signals_add(wp_death_listener* listener) {
  (void)listener;
  return 0;
}

void wp_fatal_signals_remove(wp_death_listener* listener) {
  (void)listener;
}

void wp_fatal_signals_intercept(void) {}

#else

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* The longest that a death is put off. */
#define PATIENCE (500 * WP_MS)

static const int signals[] = {SIGTERM, SIGINT, SIGABRT};
#define SIGNALS (sizeof(signals) / sizeof(signals[0]))

/* Held while a listener is added or removed, and so while the thread starts or ends. */
static pthread_mutex_t membership = PTHREAD_MUTEX_INITIALIZER;
static uv_thread_t thread;
static bool has_semaphore;
static uv_sem_t wake; /* Never destroyed, as a handler may be about to post it. */

/* Changed with both locks. The thread holds this one while it calls them. */
static pthread_mutex_t calling = PTHREAD_MUTEX_INITIALIZER;
static wp_death_listener* listeners;

/* Written under `membership`, while the handler is not installed for that signal. */
static struct sigaction displaced[SIGNALS];

/* The process that has the thread, or 0. A child of fork() has only the handler. */
static _Atomic pid_t served_process;

/* Only the handler that leaves ALIVE writes `death`, and it is read from ANNOUNCED on. */
enum { ALIVE, SIGNALLED, ANNOUNCED, FINISHED };
static atomic_int stage;
static wp_death death;

/* Unlike uv_hrtime(), this is certain to be safe in a signal handler. */
static wp_time handler_clock(void) {
  struct timespec time = {0};
  (void)clock_gettime(CLOCK_MONOTONIC, &time);
  return (wp_time)time.tv_sec * 1000 * WP_MS + time.tv_nsec;
}

static void await_listeners(int signal) {
  wp_time deadline = handler_clock() + PATIENCE;
  int alive = ALIVE;
  if (atomic_compare_exchange_strong(&stage, &alive, SIGNALLED)) {
    death = (wp_death){.aborted = signal == SIGABRT, .thread = pthread_self()};
    stage = ANNOUNCED;
    uv_sem_post(&wake);
  }
  while (stage != FINISHED && handler_clock() < deadline) (void)poll(NULL, 0, 1);
}

/* The signal that this raises is held back until it returns, and arrives before anything else runs.
 */
static void on_signal(int signal, siginfo_t* info, void* machine) {
  (void)machine;
  int saved_errno = errno;
  pid_t self = getpid();
  bool sent_abort = signal == SIGABRT && (info == NULL || info->si_pid != self);
  if (served_process == self && !sent_abort) await_listeners(signal);
  for (size_t i = 0; i < SIGNALS; i++) {
    if (signals[i] == signal) (void)sigaction(signal, &displaced[i], NULL);
  }
  (void)raise(signal);
  errno = saved_errno;
}

/* It is woken once: for a death, or to end. */
static void run(void* unused) {
  (void)unused;
  wp_thread_settle("windowprof-end");
  uv_sem_wait(&wake);
  if (stage != ANNOUNCED) return;
  death.deadline = wp_now() + PATIENCE;
  pthread_mutex_lock(&calling);
  for (wp_death_listener* listener = listeners; listener != NULL; listener = listener->next) {
    listener->on_death(listener->context, &death);
  }
  pthread_mutex_unlock(&calling);
  stage = FINISHED;
}

/* Node's own handler for SIGTERM and SIGINT restores the terminal and raises the signal again. It
 * is told from libuv's, which stands for the application's listeners, by its flags. */
static bool is_nodes(struct sigaction* action) {
  if (action->sa_handler == SIG_IGN || action->sa_handler == SIG_DFL) return false;
#ifdef __APPLE__
  /* Here sigaction() does not report SA_RESETHAND, which the handler needs when it is put back. */
  Dl_info handler;
  Dl_info node;
  if (dladdr((void*)action->sa_handler, &handler) != 0 &&
      dladdr(dlsym(RTLD_DEFAULT, "napi_get_version"), &node) != 0 &&
      handler.dli_fbase == node.dli_fbase) {
    action->sa_flags |= SA_RESETHAND;
  }
#endif
  return (action->sa_flags & (SA_RESETHAND | SA_RESTART)) == SA_RESETHAND;
}

/* The first process of a container survives SIGTERM and SIGINT, whatever it raises. */
static bool is_fatal(int signal, struct sigaction* action) {
  if (signal == SIGABRT) return action->sa_handler == SIG_DFL;
  return getpid() != 1 && (action->sa_handler == SIG_DFL || is_nodes(action));
}

void wp_fatal_signals_intercept(void) {
  struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigfillset(&ours.sa_mask);
  pthread_mutex_lock(&membership);
  for (size_t i = 0; i < SIGNALS && listeners != NULL; i++) {
    struct sigaction action;
    if (sigaction(signals[i], NULL, &action) != 0 || !is_fatal(signals[i], &action)) continue;
    displaced[i] = action;
    (void)sigaction(signals[i], &ours, NULL); /* If it fails, the signal acts as it did. */
  }
  pthread_mutex_unlock(&membership);
}

static int start_thread(void) {
  int status = has_semaphore ? 0 : uv_sem_init(&wake, 0);
  has_semaphore = status == 0;
  if (status == 0) status = wp_thread_start(&thread, run, NULL);
  if (status == 0) served_process = getpid();
  return status;
}

static void restore_handlers(void) {
  for (const wp_death_listener* other = listeners; other != NULL; other = other->next) {
    if (other->main_thread) return;
  }
  for (size_t i = 0; i < SIGNALS; i++) {
    struct sigaction action;
    if (sigaction(signals[i], NULL, &action) != 0 || action.sa_sigaction != on_signal) continue;
    (void)sigaction(signals[i], &displaced[i], NULL); /* Else ours stays, and passes it on. */
  }
}

static void end_thread(void) {
  served_process = 0;
  uv_sem_post(&wake);
  (void)uv_thread_join(&thread); /* It fails only for a thread that cannot be joined. */
}

int wp_fatal_signals_add(wp_death_listener* listener) {
  pthread_mutex_lock(&membership);
  int status = listeners == NULL ? start_thread() : 0;
  if (status == 0) {
    pthread_mutex_lock(&calling);
    listener->next = listeners;
    listeners = listener;
    pthread_mutex_unlock(&calling);
  }
  pthread_mutex_unlock(&membership);
  return status;
}

void wp_fatal_signals_remove(wp_death_listener* listener) {
  pthread_mutex_lock(&membership);
  pthread_mutex_lock(&calling);
  wp_death_listener** link = &listeners;
  while (*link != NULL && *link != listener) link = &(*link)->next;
  bool found = *link != NULL;
  if (found) *link = listener->next;
  pthread_mutex_unlock(&calling);
  if (found && listener->main_thread) restore_handlers();
  if (found && listeners == NULL) end_thread();
  pthread_mutex_unlock(&membership);
}

#endif
