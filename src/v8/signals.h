// A SIGPROF handler in front of V8's, which tells listeners of each tick on their own thread.
// POSIX only, and for this folder only.
#ifndef WP_V8_SIGNALS_H
#define WP_V8_SIGNALS_H

#include <v8.h>

namespace wp {

// Runs in the signal handler. `machine` is the interrupted thread's ucontext_t.
using TickCallback = void (*)(void* context, void* machine);

// For the calling thread. Returns false if there is no room for another listener.
bool AddTickListener(TickCallback callback, void* context);

// On the thread that added it.
void RemoveTickListener(void* context);

// Puts the handler in front of V8's, if it is not. Call it only while the sampler runs.
void InterceptTicks();

struct Registers {
  void* pc;
  void* sp;
  void* fp;
  void* lr;
  bool interrupted;  // The result register holds EINTR, which now and then is chance.
};

// All zeroes on a platform whose layout is not known.
Registers ReadRegisters(const void* machine);

// For a listener. V8's state, and the addresses of up to `limit` frames, innermost first.
v8::SampleInfo SampleStack(v8::Isolate* isolate, const Registers& registers, void** frames,
                           size_t limit);

// For a listener. Keeps SIGPROF blocked when the handler has returned.
void HoldTicksBack(void* machine);

// Unblocks it on the calling thread. A tick that is pending arrives before this returns.
void LetTicksThrough();

}  // namespace wp

#endif
