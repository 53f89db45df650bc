/* Decides when a container's memory is near enough to its limit for a record. */
#ifndef WP_CORE_CONTAINER_H
#define WP_CORE_CONTAINER_H

#include "core/record/subject.h"

/* What the kernel cannot reclaim, from the text of a cgroup's `memory.stat`, version 1 or 2. */
size_t wp_container_used(const char* stat);

/* The tightest limit of a version 1 cgroup and all its parents, from the same text. Or 0. */
size_t wp_container_inherited_limit(const char* stat);

/* All zeroes to begin with. */
typedef struct {
  size_t limit;    /* Its user keeps it up to date. */
  int reported;    /* How many of the levels it has passed since it last had room. */
  wp_memory roomy; /* The sizes when it last had room. */
} wp_container;

/* Returns whether `used` is worth a record, and fills in what `memory` says of the container. */
bool wp_container_check(wp_container* container, size_t used, wp_memory* memory);

#endif
