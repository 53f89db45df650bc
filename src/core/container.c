#include "core/container.h"

#include <stdlib.h>
#include <string.h>

#define ROOMY_PERCENT 70

static size_t value_of(const char* stat, const char* key) {
  size_t size = strlen(key);
  for (const char* line = stat; *line != '\0'; line += *line == '\n') {
    if (strncmp(line, key, size) == 0 && line[size] == ' ')
      return (size_t)strtoull(line + size, NULL, 10);
    line += strcspn(line, "\n");
  }
  return 0;
}

size_t wp_container_used(const char* stat) {
  size_t first_version = value_of(stat, "total_rss") + value_of(stat, "total_shmem");
  return first_version > 0 ? first_version : value_of(stat, "anon") + value_of(stat, "shmem");
}

size_t wp_container_inherited_limit(const char* stat) {
  return value_of(stat, "hierarchical_memory_limit");
}

static size_t growth(size_t now, size_t before) {
  return now > before ? now - before : 0;
}

bool wp_container_check(wp_container* container, size_t used, wp_memory* memory) {
  size_t percent = used / (container->limit / 100 + 1);
  int level = (percent >= 85) + (percent >= 95);
  if (percent < ROOMY_PERCENT) {
    container->roomy = *memory;
    container->roomy.container_used = used;
    container->reported = 0;
  }
  if (level <= container->reported) return false;
  container->reported = level;

  const wp_memory* before = &container->roomy;
  size_t all = growth(used, before->container_used);
  size_t heap = growth(memory->heap_used, before->heap_used);
  size_t external = growth(memory->external, before->external);
  memory->container_used = used;
  memory->grew = WP_MAX(heap, external) < all / 3 ? "other" : heap > external ? "heap" : "external";
  return true;
}
