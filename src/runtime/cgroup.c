#include "runtime/cgroup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/container.h"
#include "runtime/platform.h"

#define PATH_BYTES 1024
#define STAT_BYTES 8192

/* Version 1 spells "no limit" as a number near 2 ** 63. Version 2 spells it "max". */
#define UNLIMITED (1ULL << 60)

static void tighten(wp_cgroup_memory* found, unsigned long long limit, const char* stat) {
  if (limit == 0 || limit >= UNLIMITED || (found->limit != 0 && limit > found->limit)) return;
  *found = (wp_cgroup_memory){(size_t)limit, wp_container_used(stat)};
}

wp_cgroup_memory wp_cgroup_read(const char* files) {
  wp_cgroup_memory found = {0};
  for (const char* line = files; *line != '\0'; line += *line == '\n') {
    int length = (int)strcspn(line, "\n");
    char path[PATH_BYTES];
    char text[STAT_BYTES];
    snprintf(path, sizeof(path), "%.*s", length, line);
    const char* slash = strrchr(path, '/');
    bool is_read = slash != NULL && wp_read_small_file(path, text, sizeof(text));
    unsigned long long limit = is_read ? strtoull(text, NULL, 10) : 0;
    if (limit > 0) {
      snprintf(path, sizeof(path), "%.*s/memory.stat", (int)(slash - path), line);
      if (!wp_read_small_file(path, text, sizeof(text))) text[0] = '\0';
      /* Version 1 tells here of a limit on a parent that the container cannot see. */
      if (found.limit == 0) tighten(&found, wp_container_inherited_limit(text), text);
      tighten(&found, limit, text);
    }
    line += length;
  }
  return found;
}
