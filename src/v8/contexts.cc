#include "v8/contexts.h"

#include <uv.h>
#include <v8.h>

#if V8_MAJOR_VERSION >= 13 && !defined(_WIN32)

#include <atomic>
#include <cstring>
#include <memory>
#include <new>

#include "v8/signals.h"

namespace {

using Word = v8::internal::Address;

// A batch lasts a second at most, which at the shortest interval is 1,000 ticks.
constexpr size_t kMaxSightings = 1280;

// How many ended tracked calls are looked through for the request that they were inside.
constexpr int kMaxNesting = 16;

// Stands in a sighting for "unknown from here on". No frame has this address.
constexpr Word kOverflow = 1;

struct Sighting {
  wp_time time = 0;
  Word word = 0;
  std::atomic<uint32_t> ticks{0};
  v8::Global<v8::Data> frame;  // Once pinned. Empty for kOverflow.
};

struct Runner {
  v8::Global<v8::Object> work;
  uint32_t ticks = 0;
};

// A Local and a Global are each a pointer to a slot that holds the object's address, and a
// napi_value is a Local.
template <typename To, typename From>
To Reinterpret(const From& from) {
  static_assert(sizeof(To) == sizeof(Word) && sizeof(From) == sizeof(Word), "one pointer each");
  To to;
  std::memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof(Word));
  return to;
}

Word AddressOf(const v8::Global<v8::Data>& handle) {
  const Word* slot = Reinterpret<const Word*>(handle);
  return slot == nullptr ? 0 : *slot;
}

v8::Local<v8::Data> CurrentFrame(v8::Isolate* isolate) {
#if V8_MAJOR_VERSION >= 14
  return isolate->GetContinuationPreservedEmbedderDataV2();
#else
  return isolate->GetContinuationPreservedEmbedderData();
#endif
}

bool IsFrame(v8::Local<v8::Data> data) {
  return !data.IsEmpty() && data->IsValue() && data.As<v8::Value>()->IsMap();
}

v8::Global<v8::String> Key(v8::Isolate* isolate, const char* name) {
  v8::Local<v8::String> key;
  if (!v8::String::NewFromUtf8(isolate, name, v8::NewStringType::kInternalized).ToLocal(&key)) {
    return {};
  }
  return {isolate, key};
}

}  // namespace

// Belongs to one JavaScript thread, whose signal handler adds sightings.
struct wp_contexts {
  wp_contexts_options options = {};
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  const volatile Word* current = reinterpret_cast<const Word*>(
      reinterpret_cast<const char*>(isolate) +
      v8::internal::Internals::kContinuationPreservedEmbedderDataOffset);
  v8::Global<v8::Context> realm{isolate, isolate->GetCurrentContext()};
  v8::Global<v8::Value> storage;
  v8::Global<v8::String> owner_key = Key(isolate, "owner");
  v8::Global<v8::String> until_key = Key(isolate, "ownsUntil");
  v8::Global<v8::String> parent_key = Key(isolate, "parent");

  // Circular. From `reported` to `pinned` they have handles, and from there to `seen` only words.
  Sighting sightings[kMaxSightings];
  std::atomic<size_t> seen{0};
  std::atomic<size_t> pinned{0};
  std::atomic<size_t> reported{0};
  std::atomic<int> collecting{0};  // Objects move meanwhile, so no word is worth copying.

  Runner runners[kMaxSightings];
  size_t runner_count = 0;
  bool reporting = false;

  v8::Global<v8::Data> last_frame;  // Weak. The last one that was read.
  uint32_t last_owner = 0;
  bool left_heap = false;

  Sighting& At(size_t position) {
    return sightings[position % kMaxSightings];
  }
};

static_assert(sizeof(wp_contexts) + 2 * kMaxSightings * 32 <= WP_CONTEXTS_BYTES,
              "a handle takes 32");

namespace {

// Runs in the signal handler, or with that held off by `collecting`.
void Sight(wp_contexts* contexts, uint32_t ticks) {
  size_t seen = contexts->seen.load();
  size_t waiting = seen - contexts->reported.load();
  Word word = *contexts->current;
  if (waiting > 0) {
    Sighting& last = contexts->At(seen - 1);
    if (word == (seen > contexts->pinned.load() ? last.word : AddressOf(last.frame))) {
      last.ticks += ticks;
      return;
    }
  }
  if (waiting + 1 >= kMaxSightings) return;  // One place is left to Report(), which may be reading.
  Sighting& next = contexts->At(seen);
  next.time = static_cast<wp_time>(uv_hrtime()) - WP_US;  // V8's timestamp is in microseconds.
  next.word = waiting + 2 == kMaxSightings ? kOverflow : word;
  next.ticks = ticks;
  contexts->seen.store(seen + 1);
}

void OnTick(void* data, void*) {
  auto* contexts = static_cast<wp_contexts*>(data);
  ++*contexts->options.pending;
  if (contexts->collecting.load() == 0) {
    Sight(contexts, 1);
  } else if (contexts->seen.load() != contexts->reported.load()) {
    contexts->At(contexts->seen.load() - 1).ticks++;
  }
}

// No collection has begun since these words were read, so each is still its object's address.
void Pin(wp_contexts* contexts) {
  while (contexts->pinned.load() != contexts->seen.load()) {
    Sighting& sighting = contexts->At(contexts->pinned.load());
    if (sighting.word != kOverflow) {
      sighting.frame.Reset(contexts->isolate, Reinterpret<v8::Local<v8::Data>>(&sighting.word));
    }
    contexts->pinned++;
  }
}

// The collection is put down to whoever brought it on.
void BeforeCollection(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* data) {
  auto* contexts = static_cast<wp_contexts*>(data);
  if (contexts->collecting++ > 0) return;
  Sight(contexts, 0);
  Pin(contexts);
}

void AfterCollection(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* data) {
  auto* contexts = static_cast<wp_contexts*>(data);
  if (contexts->collecting.load() > 0) contexts->collecting--;
}

v8::Local<v8::Value> Field(wp_contexts* contexts, v8::Local<v8::Object> object,
                           const v8::Global<v8::String>& key) {
  v8::Isolate* isolate = contexts->isolate;
  return object->Get(contexts->realm.Get(isolate), key.Get(isolate))
      .FromMaybe(v8::Undefined(isolate).As<v8::Value>());
}

// Map::Get() would call into JavaScript, which an interrupt must not.
v8::Local<v8::Value> StoreOf(wp_contexts* contexts, v8::Local<v8::Data> frame) {
  v8::Local<v8::Value> undefined = v8::Undefined(contexts->isolate);
  if (!IsFrame(frame)) return undefined;
  v8::Local<v8::Context> realm = contexts->realm.Get(contexts->isolate);
  v8::Local<v8::Array> pairs = frame.As<v8::Value>().As<v8::Map>()->AsArray();
  for (uint32_t i = 0; i + 1 < pairs->Length(); i += 2) {
    if (contexts->storage == pairs->Get(realm, i).FromMaybe(undefined)) {
      return pairs->Get(realm, i + 1).FromMaybe(undefined);
    }
  }
  return undefined;
}

void NoteRunner(wp_contexts* contexts, v8::Local<v8::Object> work, uint32_t ticks) {
  size_t count = contexts->runner_count;
  if (count > 0 && contexts->runners[count - 1].work == work) {
    contexts->runners[count - 1].ticks += ticks;
  } else if (count < kMaxSightings) {
    contexts->runners[count].work.Reset(contexts->isolate, work);
    contexts->runners[contexts->runner_count++].ticks = ticks;
  }
}

uint32_t OwnerAt(wp_contexts* contexts, v8::Local<v8::Data> frame, wp_time time, uint32_t ticks) {
  if (frame.IsEmpty()) return WP_UNKNOWN_OWNER;
  double ms = static_cast<double>(time - contexts->options.origin) / WP_MS;
  v8::Local<v8::Value> store = StoreOf(contexts, frame);
  for (int depth = 0; depth < kMaxNesting && store->IsObject(); depth++) {
    v8::Local<v8::Object> work = store.As<v8::Object>();
    v8::Local<v8::Value> until = Field(contexts, work, contexts->until_key);
    v8::Local<v8::Value> owner = Field(contexts, work, contexts->owner_key);
    if (!until->IsNumber() || !owner->IsUint32()) return WP_UNKNOWN_OWNER;
    if (ms <= until.As<v8::Number>()->Value()) {
      NoteRunner(contexts, work, ticks);
      return owner.As<v8::Uint32>()->Value();
    }
    store = Field(contexts, work, contexts->parent_key);
  }
  return 0;
}

// Compares addresses, and so calls nothing of V8's.
void ReportFromMemory(wp_contexts* contexts) {
  Word known = AddressOf(contexts->last_frame);
  for (; contexts->reported.load() != contexts->seen.load(); contexts->reported++) {
    size_t position = contexts->reported.load();
    const Sighting& sighting = contexts->At(position);
    Word word = position < contexts->pinned.load() ? AddressOf(sighting.frame) : sighting.word;
    contexts->options.on_owner(
        contexts->options.context, sighting.time,
        known != 0 && word == known ? contexts->last_owner : WP_UNKNOWN_OWNER);
  }
}

// Reading a frame allocates, so a collection or a tick may add sightings meanwhile.
void Report(wp_contexts* contexts) {
  if (contexts->left_heap) return ReportFromMemory(contexts);
  if (contexts->reporting || contexts->collecting.load() > 0) return;
  contexts->reporting = true;
  v8::Isolate* isolate = contexts->isolate;
  v8::HandleScope scope(isolate);
  v8::Context::Scope entered(contexts->realm.Get(isolate));
  while (contexts->reported.load() != contexts->seen.load()) {
    v8::HandleScope one(isolate);
    Pin(contexts);
    Sighting& sighting = contexts->At(contexts->reported++);
    wp_time time = sighting.time;
    v8::Local<v8::Data> frame = sighting.frame.Get(isolate);
    sighting.frame.Reset();
    uint32_t owner = OwnerAt(contexts, frame, time, sighting.ticks);
    contexts->options.on_owner(contexts->options.context, time, owner);
    if (!IsFrame(frame)) continue;
    contexts->last_frame.Reset(contexts->isolate, frame);
    contexts->last_frame.SetWeak();
    contexts->last_owner = owner;
  }
  contexts->reporting = false;
}

// Whether the word that the handler reads really is the frame that V8's API gives, and whether a
// handle can be made of such a word.
bool Works(const wp_contexts* contexts) {
  v8::Local<v8::Data> frame = CurrentFrame(contexts->isolate);
  if (!IsFrame(frame)) return false;
  Word word = *contexts->current;
  Word slot = Reinterpret<Word>(frame);
  return AddressOf(v8::Global<v8::Data>(contexts->isolate, frame)) == word && slot != word &&
         *Reinterpret<const Word*>(slot) == word && !contexts->owner_key.IsEmpty() &&
         !contexts->until_key.IsEmpty() && !contexts->parent_key.IsEmpty();
}

}  // namespace

bool wp_contexts_can_be_read(void) {
  std::unique_ptr<wp_contexts> contexts(new (std::nothrow) wp_contexts);
  return contexts != nullptr && Works(contexts.get());
}

wp_contexts* wp_contexts_create(const wp_contexts_options* options) {
  std::unique_ptr<wp_contexts> contexts(new (std::nothrow) wp_contexts);
  if (contexts == nullptr || !Works(contexts.get())) return nullptr;
  contexts->options = *options;
  contexts->storage.Reset(contexts->isolate, Reinterpret<v8::Local<v8::Value>>(options->storage));
  if (!wp::AddTickListener(OnTick, contexts.get())) return nullptr;
  contexts->isolate->AddGCPrologueCallback(BeforeCollection, contexts.get());
  contexts->isolate->AddGCEpilogueCallback(AfterCollection, contexts.get());
  return contexts.release();
}

void wp_contexts_destroy(wp_contexts* contexts) {
  wp::RemoveTickListener(contexts);
  contexts->isolate->RemoveGCPrologueCallback(BeforeCollection, contexts);
  contexts->isolate->RemoveGCEpilogueCallback(AfterCollection, contexts);
  delete contexts;
}

void wp_contexts_add_ticks(wp_contexts* contexts, wp_time time, uint32_t ticks) {
  for (size_t position = contexts->seen.load(); position > contexts->reported.load(); position--) {
    Sighting& sighting = contexts->At(position - 1);
    if (sighting.time + WP_US >= time) continue;
    sighting.ticks += ticks;
    return;
  }
}

void wp_contexts_flush(wp_contexts* contexts) {
  Report(contexts);
  // The next tick corrects this, unless some other profiler has dropped the handler.
  contexts->options.on_owner(contexts->options.context, static_cast<wp_time>(uv_hrtime()),
                             WP_UNKNOWN_OWNER);
}

void wp_contexts_take(wp_contexts* contexts, void (*on_work)(void*, void*, uint32_t),
                      void* context) {
  *contexts->options.pending = 0;
  Report(contexts);
  for (size_t i = 0; i < contexts->runner_count; i++) {
    Runner& runner = contexts->runners[i];
    on_work(context, Reinterpret<void*>(runner.work.Get(contexts->isolate)), runner.ticks);
    runner.work.Reset();
  }
  contexts->runner_count = 0;
}

bool wp_contexts_leave_heap(wp_contexts* contexts) {
  contexts->left_heap = true;
  return !contexts->reporting;
}

#else

bool wp_contexts_can_be_read(void) {
  return false;
}
wp_contexts* wp_contexts_create(const wp_contexts_options*) {
  return nullptr;
}
void wp_contexts_destroy(wp_contexts*) {}
void wp_contexts_add_ticks(wp_contexts*, wp_time, uint32_t) {}
void wp_contexts_flush(wp_contexts*) {}
void wp_contexts_take(wp_contexts*, void (*)(void*, void*, uint32_t), void*) {}
bool wp_contexts_leave_heap(wp_contexts*) {
  return true;
}

#endif
