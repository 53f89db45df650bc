/* Copies a batch's samples into the history. Recorder thread. */
#ifndef WP_RUNTIME_INGEST_H
#define WP_RUNTIME_INGEST_H

#include "core/history/history.h"
#include "runtime/batch.h"

/* Copies the samples from the batch's own stretch of time, and its deoptimizations, and fills in
 * what the recorder finds. Adds to `copied`. Returns WP_ENOMEM if any sample was lost. */
int wp_ingest(wp_history* history, wp_batch* batch, const char* cwd, size_t* copied);

#endif
