#include "v8/promises.h"

#include <v8.h>

#include <cstring>

static_assert(v8::Promise::kPending == 0 && v8::Promise::kRejected == 2, "as the header says");

int wp_promise_state(void* value) {
  v8::Local<v8::Value> local;  // A napi_value is a Local.
  static_assert(sizeof(local) == sizeof(value), "one pointer each");
  std::memcpy(static_cast<void*>(&local), static_cast<const void*>(&value), sizeof(value));
  return local->IsPromise() ? local.As<v8::Promise>()->State() : v8::Promise::kFulfilled;
}
