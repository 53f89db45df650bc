// The addon's entry point. Node loads a Node-API module into any version of itself, but this one
// also calls V8, whose binary interface changes with every Node major.

#include <napi.h>

// In Node 20 this header redefines the version of Node-API that the build asked for.
#pragma push_macro("NAPI_VERSION")
#undef NAPI_VERSION
#include <node_version.h>
#pragma pop_macro("NAPI_VERSION")

#include <string>

extern "C" napi_value wp_binding_init(napi_env env, napi_value exports);

namespace {

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  const napi_node_version* running = Napi::VersionManagement::GetNodeVersion(env);
  if (running == nullptr) return exports;
  if (running->major != NODE_MAJOR_VERSION) {
    Napi::Error::New(env, "it was built for the V8 of Node " + std::to_string(NODE_MAJOR_VERSION) +
                              ", and this is Node " + std::to_string(running->major))
        .ThrowAsJavaScriptException();
    return exports;
  }
  return {env, wp_binding_init(env, exports)};
}

}  // namespace

NODE_API_MODULE(windowprof, Init)
