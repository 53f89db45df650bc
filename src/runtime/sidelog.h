/* A second log, for lines that JavaScript makes. It has a writer of its own, so that neither log
 * waits for the other. Only the JavaScript thread calls these. */
#ifndef WP_RUNTIME_SIDELOG_H
#define WP_RUNTIME_SIDELOG_H

#include "runtime/logfile.h"

typedef struct wp_sidelog wp_sidelog;

/* Returns 0 or a libuv error. */
int wp_sidelog_open(wp_sidelog** out, const wp_logfile_options* options);

/* Queues a whole line, which is dropped if the queue is full. */
void wp_sidelog_append(wp_sidelog* log, const char* line);

/* How many lines have been dropped or could not be written. */
size_t wp_sidelog_lost(const wp_sidelog* log);

bool wp_sidelog_is_writing(const wp_sidelog* log);

/* Waits for the lines that are queued, for as long as an exit may. */
void wp_sidelog_drain(wp_sidelog* log);

/* Never waits. */
void wp_sidelog_close(wp_sidelog* log);

#endif
