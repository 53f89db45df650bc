/* Where V8 puts machine code, for the perf map. */
#ifndef WP_V8_CODE_EVENTS_H
#define WP_V8_CODE_EVENTS_H

#include <stddef.h>
#include <stdint.h>

#include "core/frame.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  uintptr_t address;
  size_t size;
  uintptr_t moved_from; /* If not 0, the code is not new, and has no kind or site. */
  const char* kind;
  wp_site site;
} wp_code;

typedef struct wp_code_events wp_code_events;

/* JavaScript thread. Reports the code that exists, and then all that is made or moved. Moves are
 * reported from the garbage collector's threads. Returns NULL for lack of memory. */
wp_code_events* wp_code_events_start(void (*on_code)(void* context, const wp_code* code),
                                     void* context);
void wp_code_events_stop(wp_code_events* events);

#ifdef __cplusplus
}
#endif

#endif
