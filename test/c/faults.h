/* Makes allocations fail. Link with --wrap for malloc, calloc and realloc. Any thread. */
#ifndef WP_TEST_FAULTS_H
#define WP_TEST_FAULTS_H

#include <stdbool.h>

/* Lets `skip` allocations through, then fails `count` of them. */
void fail_allocations(long skip, long count);

/* Ends that, and says whether any failed. */
bool stop_failing(void);

#endif
