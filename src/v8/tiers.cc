#include "v8/tiers.h"

#ifndef _WIN32

#include <uv.h>
#include <v8.h>

#include <atomic>
#include <mutex>
#include <new>

#include "v8/signals.h"

namespace {

// A batch lasts a second at most, which at the shortest interval is 1,000 ticks.
constexpr size_t kMaxTicks = 1280;

// The program counter, and enough frames to get past the builtins that a function has called.
constexpr size_t kAddresses = 5;

struct Tick {
  wp_time time;
  void* addresses[kAddresses];
  size_t count;
  wp_tier tier;
};

struct Region {
  const void* start = nullptr;
  size_t size = 0;

  [[nodiscard]] bool Has(uintptr_t address) const {
    return address - reinterpret_cast<uintptr_t>(start) < size;
  }
};

}  // namespace

struct wp_tiers {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  Region builtins;
  Region generated;

  // Circular. The signal handler adds at `seen`, and from `taken` to `resolved` they have their
  // tier.
  Tick ticks[kMaxTicks];
  std::atomic<size_t> seen{0};
  std::atomic<size_t> taken{0};

  // Guarded by `lock`, since the garbage collector's threads move code.
  size_t resolved = 0;
  wp_code_map map = {};
  wp_tiers* next = nullptr;
};

namespace {

// V8's handler has no context of its own, and an isolate has just one handler.
std::mutex lock;
wp_tiers* everyone = nullptr;

void OnTick(void* data, void* machine) {
  auto* tiers = static_cast<wp_tiers*>(data);
  size_t seen = tiers->seen.load();
  wp::Registers registers = wp::ReadRegisters(machine);
  if (seen - tiers->taken.load() == kMaxTicks || registers.pc == nullptr) return;
  Tick& tick = tiers->ticks[seen % kMaxTicks];
  v8::SampleInfo info =
      wp::SampleStack(tiers->isolate, registers, tick.addresses + 1, kAddresses - 1);
  if (info.vm_state != v8::JS) return;
  tick.time = static_cast<wp_time>(uv_hrtime()) - WP_US;  // V8's timestamp is in microseconds.
  tick.addresses[0] = registers.pc;
  tick.count = info.frames_count + 1;
  tiers->seen.store(seen + 1);
}

// For an interpreted frame, TickSample::GetStackSample() gives an address in its bytecode.
wp_tier TierOf(const wp_tiers* tiers, const Tick& tick) {
  for (size_t i = 0; i < tick.count; i++) {
    auto address = reinterpret_cast<uintptr_t>(tick.addresses[i]);
    if (tiers->builtins.Has(address)) continue;
    if (const wp_code_range* code = wp_code_map_find(&tiers->map, address)) return code->tier;
    // A program counter out there is in C++, which runs alike whoever called it.
    return i == 0 || tiers->generated.Has(address) ? WP_NO_TIER : WP_INTERPRETED;
  }
  return WP_NO_TIER;
}

void Resolve(wp_tiers* tiers) {
  for (; tiers->resolved != tiers->seen.load(); tiers->resolved++) {
    Tick& tick = tiers->ticks[tiers->resolved % kMaxTicks];
    tick.tier = TierOf(tiers, tick);
  }
}

void OnCode(const v8::JitCodeEvent* event) {
  bool added = event->type == v8::JitCodeEvent::CODE_ADDED;
  if (!added && event->type != v8::JitCodeEvent::CODE_MOVED) return;
  if (event->code_type == v8::JitCodeEvent::BYTE_CODE || event->code_len == 0) return;
  auto start = reinterpret_cast<uintptr_t>(event->code_start);
  auto size = static_cast<uint32_t>(event->code_len);
  std::lock_guard<std::mutex> guard(lock);
  for (wp_tiers* tiers = everyone; tiers != nullptr; tiers = tiers->next) {
    if (tiers->isolate != event->isolate) continue;
    Resolve(tiers);
    if (added) {
      wp_code_map_add(&tiers->map,
                      {start, size, wp_tier_of_name(event->name.str, event->name.len)});
    } else {
      wp_code_map_move(&tiers->map, start, reinterpret_cast<uintptr_t>(event->new_code_start),
                       size);
    }
  }
}

bool IsHeard(const v8::Isolate* isolate) {
  std::lock_guard<std::mutex> guard(lock);
  const wp_tiers* tiers = everyone;
  while (tiers != nullptr && tiers->isolate != isolate) tiers = tiers->next;
  return tiers != nullptr;
}

}  // namespace

static_assert(sizeof(wp_tiers) + WP_CODE_MAP_MAX * sizeof(wp_code_range) * 3 / 2 <= WP_TIERS_BYTES,
              "an array grows by half");

wp_tiers* wp_tiers_create(void) {
  auto* tiers = new (std::nothrow) wp_tiers;
  if (tiers == nullptr || !wp::AddTickListener(OnTick, tiers)) {
    delete tiers;
    return nullptr;
  }
  void* generated = nullptr;
  tiers->isolate->GetCodeRange(&generated, &tiers->generated.size);
  tiers->generated.start = generated;
  tiers->isolate->GetEmbeddedCodeRange(&tiers->builtins.start, &tiers->builtins.size);
  if (!IsHeard(tiers->isolate))
    tiers->isolate->SetJitCodeEventHandler(v8::kJitCodeEventDefault, OnCode);
  std::lock_guard<std::mutex> guard(lock);
  tiers->next = everyone;
  everyone = tiers;
  return tiers;
}

void wp_tiers_destroy(wp_tiers* tiers) {
  wp::RemoveTickListener(tiers);
  {
    std::lock_guard<std::mutex> guard(lock);
    wp_tiers** link = &everyone;
    while (*link != tiers) link = &(*link)->next;
    *link = tiers->next;
  }
  if (!IsHeard(tiers->isolate))
    tiers->isolate->SetJitCodeEventHandler(v8::kJitCodeEventDefault, nullptr);
  wp_code_map_destroy(&tiers->map);
  delete tiers;
}

// A thread that was stopped for good may hold the lock.
void wp_tiers_take(wp_tiers* tiers, void (*on_tick)(void*, wp_time, wp_tier), void* context) {
  std::unique_lock<std::mutex> guard(lock, std::try_to_lock);
  if (!guard.owns_lock()) return;
  Resolve(tiers);
  for (; tiers->taken.load() != tiers->resolved; tiers->taken++) {
    const Tick& tick = tiers->ticks[tiers->taken.load() % kMaxTicks];
    if (tick.tier != WP_NO_TIER) on_tick(context, tick.time, tick.tier);
  }
}

#else

wp_tiers* wp_tiers_create(void) {
  return nullptr;
}
void wp_tiers_destroy(wp_tiers*) {}
void wp_tiers_take(wp_tiers*, void (*)(void*, wp_time, wp_tier), void*) {}

#endif
