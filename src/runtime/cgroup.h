/* Reads the limit on memory that this process would be killed at. Limits can be set and changed
 * while it runs, so they are read each time. Any thread: it may block. */
#ifndef WP_RUNTIME_CGROUP_H
#define WP_RUNTIME_CGROUP_H

#include <stddef.h>

/* In bytes. Both are 0 where there is no limit. */
typedef struct {
  size_t limit;
  size_t used;
} wp_cgroup_memory;

/* `files` has the path of each limit's file on a line, from the process's own group up. */
wp_cgroup_memory wp_cgroup_read(const char* files);

#endif
