/* The addon's functions that lib/recorder/requests/ calls: who runs, under which label, and what
 * the loop and the kernel know of a wait. JavaScript thread. */
#ifndef WP_BINDING_REQUESTS_H
#define WP_BINDING_REQUESTS_H

#include "binding/session.h"

extern const wp_method wp_request_methods[];

#endif
