#include "v8/contexts.h"

#include <uv.h>
#include <v8.h>

#if V8_MAJOR_VERSION >= 13 && !defined(_WIN32)

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <memory>
#include <mutex>
#include <new>

namespace {

using Word = v8::internal::Address;

constexpr size_t kMaxSightings = 2048;
constexpr size_t kMaxThreads = 256;
constexpr size_t kBytesPerBinding = 48;  // With V8's own part of a handle.
constexpr wp_time kDoubtAfterOverflow = 60000 * WP_MS;

struct Sighting {
  wp_time time;
  Word frame;
};

struct Binding {
  v8::Global<v8::Data> frame;  // Weak: the garbage collector empties it.
  uint32_t owner = 0;
};

Word AddressOf(const v8::Global<v8::Data>& handle) {
  const Word* slot;
  static_assert(sizeof(handle) == sizeof(Word), "a handle is a pointer to a slot");
  std::memcpy(&slot, static_cast<const void*>(&handle), sizeof(Word));
  return slot == nullptr ? 0 : *slot;
}

v8::Local<v8::Data> CurrentFrame(v8::Isolate* isolate) {
#if V8_MAJOR_VERSION >= 14
  return isolate->GetContinuationPreservedEmbedderDataV2();
#else
  return isolate->GetContinuationPreservedEmbedderData();
#endif
}

wp_time Now() {
  return static_cast<wp_time>(uv_hrtime());
}

}  // namespace

// Belongs to one JavaScript thread, whose signal handler adds sightings.
struct wp_contexts {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  const volatile Word* current = reinterpret_cast<const Word*>(
      reinterpret_cast<const char*>(isolate) +
      v8::internal::Internals::kContinuationPreservedEmbedderDataOffset);
  wp_owner_cb on_owner = nullptr;
  void* context = nullptr;
  std::unique_ptr<Binding[]> bindings;
  size_t capacity = 0;
  size_t used = 0;          // No binding lies beyond.
  size_t cursor = 0;        // No free one lies before.
  wp_time doubt_until = 0;  // Until then a frame with no match may be one that found no room.
  size_t listener = kMaxThreads;
  Sighting sightings[kMaxSightings] = {};
  std::atomic<size_t> seen{0};
  size_t reported = 0;
};

namespace {

// A thread_local may allocate on first use, which a signal handler must not.
struct Listener {
  std::atomic<pthread_t> thread{};
  std::atomic<wp_contexts*> contexts{nullptr};
};
Listener listeners[kMaxThreads];
std::mutex installation;  // Guards changes to `listeners` and `displaced`.

void Sight(wp_contexts* contexts) {
  size_t seen = contexts->seen.load();
  Word frame = *contexts->current;
  size_t waiting = seen - contexts->reported;
  if (waiting > 0 && contexts->sightings[(seen - 1) % kMaxSightings].frame == frame) return;
  if (waiting >= kMaxSightings) return;
  // The last place says "unknown from here on". V8's own timestamp is in whole microseconds.
  contexts->sightings[seen % kMaxSightings] = {Now() - WP_US,
                                               waiting + 1 == kMaxSightings ? 0 : frame};
  contexts->seen.store(seen + 1);
}

using Handler = void (*)(int, siginfo_t*, void*);

// Other profilers put handlers in front of V8's too. Each of ours passes on to one fixed handler,
// which existed before it did, so that no order of starts and stops can close a loop.
std::atomic<Handler> displaced[4];

template <size_t kIndex>
void OnSignal(int signal, siginfo_t* info, void* machine) {
  pthread_t self = pthread_self();
  for (Listener& listener : listeners) {
    if (listener.thread.load(std::memory_order_relaxed) == self) Sight(listener.contexts.load());
  }
  displaced[kIndex].load()(signal, info, machine);
}

constexpr Handler kHandlers[] = {OnSignal<0>, OnSignal<1>, OnSignal<2>, OnSignal<3>};

uint32_t OwnerOf(const wp_contexts* contexts, const Sighting& sighting) {
  if (sighting.frame == 0) return WP_UNKNOWN_OWNER;
  for (size_t i = 0; i < contexts->used; i++) {
    const Binding& binding = contexts->bindings[i];
    if (AddressOf(binding.frame) == sighting.frame) return binding.owner;
  }
  return sighting.time < contexts->doubt_until ? WP_UNKNOWN_OWNER : 0;
}

void Report(wp_contexts* contexts) {
  while (contexts->reported != contexts->seen.load()) {
    Sighting sighting = contexts->sightings[contexts->reported % kMaxSightings];
    contexts->on_owner(contexts->context, sighting.time, OwnerOf(contexts, sighting));
    contexts->reported++;
  }
}

void BeforeCollection(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* data) {
  auto* contexts = static_cast<wp_contexts*>(data);
  Report(contexts);
  contexts->cursor = 0;
  while (contexts->used > 0 && contexts->bindings[contexts->used - 1].frame.IsEmpty()) {
    contexts->used--;
  }
}

// Whether the word that the handler reads really is the frame that V8's API gives.
bool Works(const wp_contexts* contexts) {
  v8::Local<v8::Data> frame = CurrentFrame(contexts->isolate);
  if (frame.IsEmpty() || !frame->IsValue() || !frame.As<v8::Value>()->IsMap()) return false;
  return AddressOf(v8::Global<v8::Data>(contexts->isolate, frame)) == *contexts->current;
}

bool Register(wp_contexts* contexts) {
  std::lock_guard<std::mutex> lock(installation);
  for (size_t i = 0; i < kMaxThreads; i++) {
    if (listeners[i].contexts.load() != nullptr) continue;
    contexts->listener = i;
    listeners[i].contexts.store(contexts);
    listeners[i].thread.store(pthread_self());
    return true;
  }
  return false;
}

}  // namespace

wp_contexts* wp_contexts_create(size_t max_bytes, wp_owner_cb on_owner, void* context) {
  std::unique_ptr<wp_contexts> contexts(new (std::nothrow) wp_contexts);
  if (contexts == nullptr || !Works(contexts.get())) return nullptr;
  contexts->on_owner = on_owner;
  contexts->context = context;
  contexts->capacity = (max_bytes - std::min(max_bytes, sizeof(wp_contexts))) / kBytesPerBinding;
  contexts->bindings.reset(new (std::nothrow) Binding[contexts->capacity]);
  if (contexts->bindings == nullptr || !Register(contexts.get())) return nullptr;
  contexts->isolate->AddGCPrologueCallback(BeforeCollection, contexts.get());
  return contexts.release();
}

void wp_contexts_destroy(wp_contexts* contexts) {
  {
    std::lock_guard<std::mutex> lock(installation);
    listeners[contexts->listener].thread.store(pthread_t{});
    listeners[contexts->listener].contexts.store(nullptr);
  }
  contexts->isolate->RemoveGCPrologueCallback(BeforeCollection, contexts);
  delete contexts;
}

bool wp_contexts_bind(wp_contexts* contexts, uint32_t owner) {
  size_t& at = contexts->cursor;
  while (at < contexts->used && !contexts->bindings[at].frame.IsEmpty()) at++;
  if (at == contexts->capacity) return false;
  contexts->used = std::max(contexts->used, at + 1);
  Binding& binding = contexts->bindings[at++];
  binding.frame.Reset(contexts->isolate, CurrentFrame(contexts->isolate));
  binding.frame.SetWeak();
  binding.owner = owner;
  return true;
}

void wp_contexts_keep(wp_contexts* contexts, const uint32_t* owners, size_t count) {
  Report(contexts);
  size_t kept = 0;
  for (size_t i = 0; i < contexts->used; i++) {
    Binding& binding = contexts->bindings[i];
    // Once three quarters are kept, the rest go too, or every bind would end up here.
    bool wanted =
        !binding.frame.IsEmpty() && std::binary_search(owners, owners + count, binding.owner);
    if (wanted && ++kept <= contexts->capacity / 4 * 3) continue;
    if (wanted) contexts->doubt_until = Now() + kDoubtAfterOverflow;
    binding.frame.Reset();
  }
  contexts->cursor = 0;
}

void wp_contexts_flush(wp_contexts* contexts) {
  wp_time now = Now();
  Report(contexts);
  // The next tick corrects this, unless some other profiler has dropped the handler.
  contexts->on_owner(contexts->context, now, WP_UNKNOWN_OWNER);
}

void wp_contexts_listen(void) {
  std::lock_guard<std::mutex> lock(installation);
  struct sigaction action = {};
  if (sigaction(SIGPROF, nullptr, &action) != 0 || (action.sa_flags & SA_SIGINFO) == 0) return;
  Handler top = action.sa_sigaction;
  if (std::find(std::begin(kHandlers), std::end(kHandlers), top) != std::end(kHandlers)) return;
  for (size_t i = 0; i < std::size(kHandlers); i++) {
    if (displaced[i].load() != nullptr && displaced[i].load() != top) continue;
    displaced[i].store(top);
    action.sa_sigaction = kHandlers[i];
    sigaction(SIGPROF, &action, nullptr);  // If it fails, owners stay unknown.
    return;
  }
}

#else

wp_contexts* wp_contexts_create(size_t, wp_owner_cb, void*) {
  return nullptr;
}
void wp_contexts_destroy(wp_contexts*) {}
bool wp_contexts_bind(wp_contexts*, uint32_t) {
  return false;
}
void wp_contexts_keep(wp_contexts*, const uint32_t*, size_t) {}
void wp_contexts_flush(wp_contexts*) {}
void wp_contexts_listen(void) {}

#endif
