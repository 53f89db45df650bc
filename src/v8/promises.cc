#include "v8/promises.h"

#include <v8.h>

#include <cstring>

static_assert(v8::Promise::kPending == 0 && v8::Promise::kRejected == 2, "as the header says");

namespace {

constexpr int kMostFrames = 64;

// A napi_value is a Local.
template <typename To, typename From>
To Convert(From from) {
  To to;
  static_assert(sizeof(v8::Local<v8::Value>) == sizeof(void*), "one pointer each");
  std::memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof(void*));
  return to;
}

}  // namespace

int wp_promise_state(void* value) {
  auto local = Convert<v8::Local<v8::Value>>(value);
  return local->IsPromise() ? local.As<v8::Promise>()->State() : v8::Promise::kFulfilled;
}

void* wp_promise_reason(void* value) {
  if (wp_promise_state(value) != v8::Promise::kRejected) return nullptr;
  return Convert<void*>(Convert<v8::Local<v8::Promise>>(value)->Result());
}

void* wp_running_source(void* name) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  v8::Local<v8::StackTrace> trace = v8::StackTrace::CurrentStackTrace(isolate, kMostFrames);
  for (int i = 0; i < trace->GetFrameCount(); i++) {
    v8::Local<v8::StackFrame> frame = trace->GetFrame(isolate, i);
    v8::Local<v8::String> script = frame->GetScriptNameOrSourceURL();
    if (!script.IsEmpty() && script->StrictEquals(Convert<v8::Local<v8::Value>>(name))) {
      return Convert<void*>(frame->GetScriptSource());
    }
  }
  return nullptr;
}
