#include "v8/code_events.h"

#include <v8-profiler.h>
#include <v8.h>

#include <new>

struct wp_code_events final : v8::CodeEventHandler {
  v8::Isolate* isolate;
  void (*on_code)(void*, const wp_code*);
  void* context;

  wp_code_events(v8::Isolate* current, void (*callback)(void*, const wp_code*), void* data)
      : CodeEventHandler(current), isolate(current), on_code(callback), context(data) {}

  void Handle(v8::CodeEvent* event) override {
    wp_code code = {event->GetCodeStartAddress(), event->GetCodeSize(), 0, "", {"", "", 0, 0}};
    if (event->GetCodeType() == v8::kRelocationType) {
      code.moved_from = event->GetPreviousCodeStartAddress();
      on_code(context, &code);
      return;
    }
    v8::HandleScope scope(isolate);
    v8::String::Utf8Value name(isolate, event->GetFunctionName());
    v8::String::Utf8Value script(isolate, event->GetScriptName());
    const char* comment = event->GetComment() == nullptr ? "" : event->GetComment();
    code.kind = v8::CodeEvent::GetCodeEventTypeName(event->GetCodeType());
    code.site = {name.length() > 0 ? *name : comment, script.length() > 0 ? *script : "",
                 event->GetScriptLine(), event->GetScriptColumn()};
    on_code(context, &code);
  }
};

wp_code_events* wp_code_events_start(void (*on_code)(void*, const wp_code*), void* context) {
  auto* events = new (std::nothrow) wp_code_events(v8::Isolate::GetCurrent(), on_code, context);
  if (events != nullptr) events->Enable();
  return events;
}

void wp_code_events_stop(wp_code_events* events) {
  events->Disable();
  delete events;
}
