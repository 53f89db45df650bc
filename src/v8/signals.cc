#include "v8/signals.h"

#ifndef _WIN32

#include <pthread.h>
#include <sys/ucontext.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <iterator>
#include <mutex>

namespace wp {
namespace {

constexpr size_t kMaxListeners = 1024;  // Up to three for each thread.

// A thread_local may allocate on first use, which a signal handler must not.
struct Listener {
  std::atomic<pthread_t> thread{};
  std::atomic<TickCallback> callback{nullptr};
  std::atomic<void*> context{nullptr};
};
Listener listeners[kMaxListeners];
std::atomic<size_t> listeners_used{0};  // No listener lies beyond.
std::mutex installation;                // Guards changes to the above, and to `displaced`.

using Handler = void (*)(int, siginfo_t*, void*);

// Other profilers put handlers in front of V8's too. Each of ours passes on to one fixed handler,
// which existed before it did, so that no order of starts and stops can close a loop.
std::atomic<Handler> displaced[4];

template <size_t kIndex>
void OnSignal(int signal, siginfo_t* info, void* machine) {
  int host_errno = errno;
  pthread_t self = pthread_self();
  for (size_t i = 0; i < listeners_used.load(); i++) {
    Listener& listener = listeners[i];
    if (listener.thread.load() == self) listener.callback.load()(listener.context.load(), machine);
  }
  errno = host_errno;
  displaced[kIndex].load()(signal, info, machine);
}

constexpr Handler kHandlers[] = {OnSignal<0>, OnSignal<1>, OnSignal<2>, OnSignal<3>};

template <typename Word>
void* AsAddress(Word word) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(static_cast<uintptr_t>(word));
}

}  // namespace

bool AddTickListener(TickCallback callback, void* context) {
  std::lock_guard<std::mutex> lock(installation);
  // Native code may sleep and then fork. If this fails, such a child starts with SIGPROF blocked.
  if (listeners_used.load() == 0) pthread_atfork(nullptr, nullptr, LetTicksThrough);
  for (size_t i = 0; i < kMaxListeners; i++) {
    if (listeners[i].context.load() != nullptr) continue;
    listeners[i].callback.store(callback);
    listeners[i].context.store(context);
    listeners[i].thread.store(pthread_self());
    listeners_used.store(std::max(listeners_used.load(), i + 1));
    return true;
  }
  return false;
}

void RemoveTickListener(void* context) {
  std::lock_guard<std::mutex> lock(installation);
  for (Listener& listener : listeners) {
    if (listener.context.load() != context) continue;
    listener.thread.store(pthread_t{});
    listener.context.store(nullptr);
  }
}

void InterceptTicks() {
  std::lock_guard<std::mutex> lock(installation);
  struct sigaction action = {};
  if (sigaction(SIGPROF, nullptr, &action) != 0 || (action.sa_flags & SA_SIGINFO) == 0) return;
  Handler top = action.sa_sigaction;
  if (std::find(std::begin(kHandlers), std::end(kHandlers), top) != std::end(kHandlers)) return;
  for (size_t i = 0; i < std::size(kHandlers); i++) {
    if (displaced[i].load() != nullptr && displaced[i].load() != top) continue;
    displaced[i].store(top);
    action.sa_sigaction = kHandlers[i];
    sigaction(SIGPROF, &action, nullptr);  // If it fails, no listener hears of a tick.
    return;
  }
}

// Linux returns an error negated, and macOS returns it as it is, with the carry flag set.
Registers ReadRegisters(const void* machine) {
  [[maybe_unused]] const auto& saved = static_cast<const ucontext_t*>(machine)->uc_mcontext;
#if defined(__linux__) && defined(__x86_64__)
  return {AsAddress(saved.gregs[REG_RIP]), AsAddress(saved.gregs[REG_RSP]),
          AsAddress(saved.gregs[REG_RBP]), nullptr, saved.gregs[REG_RAX] == -EINTR};
#elif defined(__linux__) && defined(__aarch64__)
  return {AsAddress(saved.pc), AsAddress(saved.sp), AsAddress(saved.regs[29]),
          AsAddress(saved.regs[30]), static_cast<int64_t>(saved.regs[0]) == -EINTR};
#elif defined(__APPLE__) && defined(__x86_64__)
  const auto& state = saved->__ss;
  return {AsAddress(state.__rip), AsAddress(state.__rsp), AsAddress(state.__rbp), nullptr,
          state.__rax == EINTR && (state.__rflags & 1) != 0};
#elif defined(__APPLE__) && defined(__aarch64__)
  const auto& state = saved->__ss;
  return {AsAddress(state.__pc), AsAddress(state.__sp), AsAddress(state.__fp),
          AsAddress(state.__lr), state.__x[0] == EINTR && (state.__cpsr & (1U << 29)) != 0};
#else
  return {};
#endif
}

v8::SampleInfo SampleStack(v8::Isolate* isolate, const Registers& registers, void** frames,
                           size_t limit) {
  v8::RegisterState state;
  state.pc = registers.pc;
  state.sp = registers.sp;
  state.fp = registers.fp;
  state.lr = registers.lr;
  v8::SampleInfo info = {};
  isolate->GetStackSample(state, frames, limit, &info);
  return info;
}

void HoldTicksBack(void* machine) {
  sigaddset(&static_cast<ucontext_t*>(machine)->uc_sigmask, SIGPROF);
}

void LetTicksThrough() {
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, SIGPROF);
  pthread_sigmask(SIG_UNBLOCK, &ticks, nullptr);  // It fails only for a bad argument.
}

}  // namespace wp

#endif
