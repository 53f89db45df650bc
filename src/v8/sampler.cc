#include "v8/sampler.h"

#include <uv.h>
#include <v8-profiler.h>
#include <v8.h>

#include <atomic>
#include <memory>
#include <new>

#include "v8/signals.h"

// V8 gives a frame either its function's line or the line that called it
// (ProfileNode::line_number), so each profile has a twin of the second kind. Both get the same
// samples.
struct wp_profile {
  uint32_t id = 0;
  uint32_t twin_id = 0;
  v8::CpuProfile* main = nullptr;
  v8::CpuProfile* twin = nullptr;
  int twin_offset = 0;  // How many samples came before the twin's first.
  wp_profile* next = nullptr;
};

struct wp_sampler {
  wp_profile* running = nullptr;
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  v8::CpuProfiler* profiler = nullptr;
  wp_time interval = 0;
  wp_time last_collection = 0;
  void (*on_interrupt)(void*) = nullptr;
  void* context = nullptr;
  std::atomic<bool> interrupting{false};  // Any thread.
  wp_tick_listener listener = {};         // The signal handler reads it.
  wp_sampler* next = nullptr;
};

namespace {

// V8 cannot cancel an interrupt, so one may arrive after its sampler is gone. It looks here.
thread_local wp_sampler* samplers_of_thread = nullptr;

void OnInterrupt(v8::Isolate*, void*) {
  for (wp_sampler* sampler = samplers_of_thread; sampler != nullptr; sampler = sampler->next) {
    if (sampler->interrupting.exchange(false)) sampler->on_interrupt(sampler->context);
  }
}

void OnCollecting(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* sampler) {
  const wp_tick_listener& listener = static_cast<wp_sampler*>(sampler)->listener;
  if (listener.on_collection != nullptr) listener.on_collection(listener.context);
}

void OnCollected(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* sampler) {
  static_cast<wp_sampler*>(sampler)->last_collection = static_cast<wp_time>(uv_hrtime());
}

// With eager logging V8 keeps its map of the code while no profile runs, so a restart is cheap.
void CreateProfiler(wp_sampler* sampler) {
  v8::HandleScope scope(sampler->isolate);
  sampler->profiler = v8::CpuProfiler::New(sampler->isolate, v8::kDebugNaming, v8::kEagerLogging);
  sampler->profiler->SetSamplingInterval(
      static_cast<int>(wp_tick_period(sampler->interval) / WP_US));
  sampler->profiler->SetUsePreciseSampling(false);  // It would spin on Windows.
}

const v8::CpuProfile* Unwrap(const wp_profile* profile) {
  return profile->main;
}

const v8::CpuProfileNode* Unwrap(const wp_call* call) {
  return reinterpret_cast<const v8::CpuProfileNode*>(call);
}

wp_state StateOf(v8::StateTag tag) {
  switch (tag) {
    case v8::JS:
      return WP_IN_JS;
    case v8::GC:
      return WP_IN_GC;
    case v8::PARSER:
    case v8::BYTECODE_COMPILER:
    case v8::COMPILER:
      return WP_IN_COMPILER;
    default:
      return WP_IN_NATIVE;
  }
}

}  // namespace

wp_sampler* wp_sampler_create(wp_time interval, void (*on_interrupt)(void*), void* context) {
  auto* sampler = new (std::nothrow) wp_sampler;
  if (sampler == nullptr) return nullptr;
  sampler->interval = interval;
  sampler->on_interrupt = on_interrupt;
  sampler->context = context;
  sampler->next = samplers_of_thread;
  samplers_of_thread = sampler;
  CreateProfiler(sampler);
  sampler->isolate->AddGCPrologueCallback(OnCollecting, sampler);
  sampler->isolate->AddGCEpilogueCallback(OnCollected, sampler, v8::kGCTypeMarkSweepCompact);
  return sampler;
}

void wp_sampler_destroy(wp_sampler* sampler) {
  wp_sampler** link = &samplers_of_thread;
  while (*link != sampler) link = &(*link)->next;
  *link = sampler->next;
  sampler->isolate->RemoveGCPrologueCallback(OnCollecting, sampler);
  sampler->isolate->RemoveGCEpilogueCallback(OnCollected, sampler);
  sampler->profiler->Dispose();
  delete sampler;
}

void wp_sampler_renew(wp_sampler* sampler) {
  sampler->profiler->Dispose();
  CreateProfiler(sampler);
}

// V8 never frees a profile's title, so these have none.
uint32_t wp_sampler_start(wp_sampler* sampler) {
  v8::HandleScope scope(sampler->isolate);
  auto start = [sampler](v8::CpuProfilingMode mode) {
    v8::CpuProfilingResult result = sampler->profiler->Start(v8::CpuProfilingOptions(mode));
    return result.status == v8::CpuProfilingStatus::kStarted ? result.id : 0;
  };
  std::unique_ptr<wp_profile> profile(new (std::nothrow) wp_profile);
  if (profile == nullptr) return 0;
  profile->id = start(v8::kLeafNodeLineNumbers);
  if (profile->id == 0) return 0;
  profile->twin_id = start(v8::kCallerLineNumbers);
  profile->next = sampler->running;
  sampler->running = profile.release();
#ifndef _WIN32
  wp::InterceptTicks();
  // A worker inherits its parent's mask, and native code may restore one that it saved, each from
  // a moment when ticks were held back.
  wp::LetTicksThrough();
#endif
  return sampler->running->id;
}

wp_profile* wp_sampler_stop(wp_sampler* sampler, uint32_t id) {
  wp_profile** link = &sampler->running;
  while ((*link)->id != id) link = &(*link)->next;
  wp_profile* profile = *link;
  *link = profile->next;
  // V8 files the ticks that are still queued only into the last profile to stop.
  if (profile->twin_id != 0) profile->twin = sampler->profiler->Stop(profile->twin_id);
  profile->main = sampler->profiler->Stop(id);
  if (profile->main == nullptr) {
    wp_profile_delete(profile);
    return nullptr;
  }
  if (profile->twin == nullptr || profile->twin->GetSamplesCount() == 0) return profile;
  while (profile->twin_offset < profile->main->GetSamplesCount() &&
         profile->main->GetSampleTimestamp(profile->twin_offset) !=
             profile->twin->GetSampleTimestamp(0)) {
    profile->twin_offset++;
  }
  return profile;
}

void wp_sampler_interrupt(wp_sampler* sampler) {
  if (!sampler->interrupting.exchange(true)) {
    sampler->isolate->RequestInterrupt(OnInterrupt, nullptr);
  }
}

#ifndef _WIN32

namespace {

// V8's own timed waits go on after EINTR. Atomics.wait() also answers interrupts, so holding its
// ticks back would only wake an idle thread more often.
bool IsWaitOfV8(v8::Isolate* isolate, const wp::Registers& registers) {
  void* frame = nullptr;
  v8::SampleInfo info = wp::SampleStack(isolate, registers, &frame, 1);
  return info.vm_state == v8::ATOMICS_WAIT || info.vm_state == v8::GC;
}

void OnTick(void* data, void* machine) {
  auto* sampler = static_cast<wp_sampler*>(data);
  wp::Registers registers = wp::ReadRegisters(machine);
  bool woke_sleeper = registers.interrupted && !IsWaitOfV8(sampler->isolate, registers);
  if (sampler->listener.on_tick(sampler->listener.context, woke_sleeper))
    wp::HoldTicksBack(machine);
}

}  // namespace

bool wp_sampler_listen(wp_sampler* sampler, const wp_tick_listener* listener) {
  sampler->listener = *listener;
  return wp::AddTickListener(OnTick, sampler);
}

void wp_sampler_stop_listening(wp_sampler* sampler) {
  wp::RemoveTickListener(sampler);
  sampler->listener = {};
}

void wp_sampler_let_ticks_through(void) {
  wp::LetTicksThrough();
}

#endif

wp_time wp_sampler_last_collection(const wp_sampler* sampler) {
  return sampler->last_collection;
}

void wp_profile_delete(wp_profile* profile) {
  if (profile->twin != nullptr) profile->twin->Delete();
  if (profile->main != nullptr) profile->main->Delete();
  delete profile;
}

wp_time wp_profile_start_time(const wp_profile* profile) {
  return Unwrap(profile)->GetStartTime() * WP_US;
}

size_t wp_profile_sample_count(const wp_profile* profile) {
  return static_cast<size_t>(Unwrap(profile)->GetSamplesCount());
}

wp_sample wp_profile_sample(const wp_profile* profile, size_t position) {
  const v8::CpuProfile* finished = Unwrap(profile);
  int index = static_cast<int>(position);
  int64_t time = finished->GetSampleTimestamp(index);
  const v8::CpuProfile* twin = profile->twin;
  int same = index - profile->twin_offset;
  bool has_twin = twin != nullptr && same >= 0 && same < twin->GetSamplesCount() &&
                  twin->GetSampleTimestamp(same) == time;
  return {time * WP_US, reinterpret_cast<const wp_call*>(finished->GetSample(index)),
          StateOf(finished->GetSampleState(index)),
          has_twin ? reinterpret_cast<const wp_call*>(twin->GetSample(same)) : nullptr};
}

uint32_t wp_call_id(const wp_call* call) {
  return Unwrap(call)->GetNodeId();
}

const wp_call* wp_call_caller(const wp_call* call) {
  const v8::CpuProfileNode* caller = Unwrap(call)->GetParent();
  bool outermost = caller == nullptr || caller->GetParent() == nullptr;
  return outermost ? nullptr : reinterpret_cast<const wp_call*>(caller);
}

uint32_t wp_call_hits(const wp_call* call) {
  return Unwrap(call)->GetHitCount();
}

wp_site wp_call_site(const wp_call* call) {
  const v8::CpuProfileNode* node = Unwrap(call);
  // A sample in which V8 knew no code at all ends at the tree's root.
  if (node->GetParent() == nullptr) return {"(program)", "", 0, 0};
  return {node->GetFunctionNameStr(), node->GetScriptResourceNameStr(), node->GetLineNumber(),
          node->GetColumnNumber()};
}

size_t wp_call_lines(const wp_call* call, wp_line_hits lines[WP_MAX_LINES]) {
  v8::CpuProfileNode::LineTick ticks[WP_MAX_LINES];
  size_t count = Unwrap(call)->GetHitLineCount();
  if (!Unwrap(call)->GetLineTicks(ticks, WP_MAX_LINES)) return 0;
  for (size_t i = 0; i < count; i++) lines[i] = {ticks[i].line, ticks[i].hit_count};
  return count;
}

const char* wp_call_deopt(const wp_call* call, size_t n) {
  const auto& deopts = Unwrap(call)->GetDeoptInfos();
  return n < deopts.size() ? deopts[n].deopt_reason : nullptr;
}
