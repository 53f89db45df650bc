#include "v8/allocations.h"

#include <v8-profiler.h>
#include <v8.h>

#include <memory>

namespace {

constexpr uint64_t kBytesPerSample = uint64_t{512} * 1024;

struct Walk {
  v8::Isolate* isolate;
  void (*on_stack)(void*, const wp_site*, size_t, size_t);
  void* context;
  wp_site sites[WP_ALLOCATION_DEPTH];
};

// NOLINTNEXTLINE(misc-no-recursion): no deeper than WP_ALLOCATION_DEPTH.
void Visit(Walk* walk, const v8::AllocationProfile::Node* node, size_t depth) {
  v8::String::Utf8Value name(walk->isolate, node->name);
  v8::String::Utf8Value url(walk->isolate, node->script_name);
  walk->sites[depth++] = {name.length() > 0 ? *name : "", url.length() > 0 ? *url : "",
                          node->line_number, node->column_number};
  size_t bytes = 0;
  for (const auto& allocation : node->allocations) bytes += allocation.size * allocation.count;
  if (bytes > 0) walk->on_stack(walk->context, walk->sites, depth, bytes);
  if (depth == WP_ALLOCATION_DEPTH) return;
  for (const auto* child : node->children) Visit(walk, child, depth);
}

v8::HeapProfiler* Profiler() {
  return v8::Isolate::GetCurrent()->GetHeapProfiler();
}

}  // namespace

// V8 may add a frame of its own for frames that are being deoptimized.
bool wp_allocations_start(void) {
  return Profiler()->StartSamplingHeapProfiler(kBytesPerSample, WP_ALLOCATION_DEPTH - 1);
}

void wp_allocations_stop(void) {
  Profiler()->StopSamplingHeapProfiler();
}

bool wp_allocations_read(void (*on_stack)(void*, const wp_site*, size_t, size_t), void* context) {
  Walk walk = {v8::Isolate::GetCurrent(), on_stack, context, {}};
  v8::HandleScope scope(walk.isolate);
  std::unique_ptr<v8::AllocationProfile> profile(Profiler()->GetAllocationProfile());
  if (profile == nullptr) return false;
  for (const auto* outermost : profile->GetRootNode()->children) Visit(&walk, outermost, 0);
  return true;
}
