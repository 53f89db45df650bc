#include "v8/heap.h"

#include <uv.h>
#include <v8.h>

#include <algorithm>
#include <atomic>
#include <new>

struct wp_heap {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  wp_collected_cb on_collected = nullptr;
  void* context = nullptr;
  std::atomic<bool> collecting{false};  // Any thread reads it.
};

namespace {

// The other types are steps around these.
constexpr auto kCollections =
    static_cast<v8::GCType>(v8::kGCTypeScavenge | v8::kGCTypeMarkSweepCompact);

void BeforeCollection(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* heap) {
  static_cast<wp_heap*>(heap)->collecting.store(true);
}

void AfterCollection(v8::Isolate*, v8::GCType type, v8::GCCallbackFlags flags, void* data) {
  auto* heap = static_cast<wp_heap*>(data);
  heap->collecting.store(false);
  if (type == v8::kGCTypeMarkSweepCompact) {
    heap->on_collected(heap->context, (flags & v8::kGCCallbackFlagForced) != 0);
  }
}

}  // namespace

wp_heap* wp_heap_create(wp_collected_cb on_collected, void* context) {
  auto* heap = new (std::nothrow) wp_heap;
  if (heap == nullptr) return nullptr;
  heap->on_collected = on_collected;
  heap->context = context;
  heap->isolate->AddGCPrologueCallback(BeforeCollection, heap, kCollections);
  heap->isolate->AddGCEpilogueCallback(AfterCollection, heap, kCollections);
  return heap;
}

void wp_heap_destroy(wp_heap* heap) {
  heap->isolate->RemoveGCPrologueCallback(BeforeCollection, heap);
  heap->isolate->RemoveGCEpilogueCallback(AfterCollection, heap);
  delete heap;
}

wp_heap_size wp_heap_measure(const wp_heap* heap) {
  v8::HeapStatistics statistics;
  heap->isolate->GetHeapStatistics(&statistics);
  return {statistics.used_heap_size(), statistics.heap_size_limit(), statistics.external_memory()};
}

bool wp_heap_is_collecting(const wp_heap* heap) {
  return heap->collecting.load();
}

// Node sizes a heap by the machine's memory, or by its container's if that is less.
size_t wp_heap_default_young_limit(void) {
  uint64_t machine = uv_get_total_memory();
  uint64_t container = uv_get_constrained_memory();
  v8::ResourceConstraints constraints;
  constraints.ConfigureDefaults(container > 0 ? std::min(machine, container) : machine, 0);
  return constraints.max_young_generation_size_in_bytes();
}
