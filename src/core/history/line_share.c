#include "core/history/line_share.h"

#include <stdlib.h>

static int by_line(const void* left, const void* right) {
  return ((const wp_line_hits*)left)->line - ((const wp_line_hits*)right)->line;
}

size_t wp_line_share_keep(wp_line_hits* lines, size_t count, uint32_t others) {
  qsort(lines, count, sizeof(*lines), by_line);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    wp_line_hits sum = lines[i];
    while (i + 1 < count && lines[i + 1].line == sum.line) sum.hits += lines[++i].hits;
    if (sum.hits > others) lines[kept++] = (wp_line_hits){sum.line, sum.hits - others};
  }
  return kept;
}

static uint32_t common_divisor(uint32_t a, uint32_t b) {
  while (b != 0) {
    uint32_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* A stride near the golden ratio visits each place once, and spreads neighbours out. */
int wp_line_share_pick(const wp_line_hits* lines, size_t count, uint32_t n, uint32_t samples) {
  uint32_t stride = samples * 618 / 1000;
  while (common_divisor(stride, samples) != 1) stride++;
  uint32_t place = (uint32_t)((uint64_t)n * stride % samples);
  for (size_t i = 0; i < count; i++) {
    if (place < lines[i].hits) return lines[i].line;
    place -= lines[i].hits;
  }
  return 0;
}
