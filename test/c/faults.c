#include "faults.h"

#include <stdatomic.h>
#include <stddef.h>

void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);

static atomic_long to_skip;
static atomic_long to_fail;
static atomic_bool failed;

void fail_allocations(long skip, long count) {
  failed = false;
  to_skip = skip;
  to_fail = count;
}

bool stop_failing(void) {
  to_fail = 0;
  return failed;
}

static bool fails(void) {
  if (to_fail <= 0 || to_skip-- > 0) return false;
  to_fail--;
  failed = true;
  return true;
}

void* __wrap_malloc(size_t size) {
  return fails() ? NULL : __real_malloc(size);
}

void* __wrap_calloc(size_t count, size_t size) {
  return fails() ? NULL : __real_calloc(count, size);
}

void* __wrap_realloc(void* block, size_t size) {
  return fails() ? NULL : __real_realloc(block, size);
}
