// windowprof rotates and deletes profiles from interrupts, in the middle of the application's code.
// The linker's --wrap puts these around its two ways in, so that their CPU time can be told apart.

#include "stopwatch.h"

#include <cstdint>

extern "C" {

void __real_wp_rotation_answer(void* rotation);
void __real_wp_rotation_want(void* rotation, int64_t time);
void __real_wp_profile_delete(void* profile);

void __wrap_wp_rotation_answer(void* rotation) {
  double start = thread_cpu_ms();
  __real_wp_rotation_answer(rotation);
  stopwatch_ms += thread_cpu_ms() - start;
}

void __wrap_wp_rotation_want(void* rotation, int64_t time) {
  double start = thread_cpu_ms();
  __real_wp_rotation_want(rotation, time);
  stopwatch_ms += thread_cpu_ms() - start;
}

void __wrap_wp_profile_delete(void* profile) {
  double start = thread_cpu_ms();
  __real_wp_profile_delete(profile);
  deleting_ms += thread_cpu_ms() - start;
}
}
