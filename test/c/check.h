/* The whole C test harness: a test file lists its tests in main() with RUN(). */
#ifndef WP_TEST_CHECK_H
#define WP_TEST_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
  abort();
}

static inline void check_int_at(int64_t actual, int64_t expected, const char* file, int line) {
  if (actual == expected) return;
  fprintf(stderr, "%s:%d: got %lld, not %lld\n", file, line, (long long)actual,
          (long long)expected);
  abort();
}

static inline void check_text_at(const char* actual, const char* expected, const char* file,
                                 int line) {
  if (actual != NULL && strcmp(actual, expected) == 0) return;
  fprintf(stderr, "%s:%d: got\n%s\nnot\n%s\n", file, line, actual ? actual : "NULL", expected);
  abort();
}

#define CHECK(condition) check_at(!!(condition), #condition, __FILE__, __LINE__)
#define CHECK_INT(actual, expected) \
  check_int_at((int64_t)(actual), (int64_t)(expected), __FILE__, __LINE__)
#define CHECK_TEXT(actual, expected) check_text_at(actual, expected, __FILE__, __LINE__)
#define RUN(test) (test(), printf("ok %s\n", #test))

/* A seeded number from 0 to `below` - 1. */
static inline uint32_t random_below(uint64_t* seed, uint32_t below) {
  *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (uint32_t)(*seed >> 33) % below;
}

#endif
