/* The addon's functions for the application's side of a stream that it shares with the log.
 * lib/recorder/engine/native.d.ts gives their types. JavaScript thread. */
#ifndef WP_BINDING_OUTPUT_H
#define WP_BINDING_OUTPUT_H

#include "binding/values.h"

void wp_output_export(wp_js* js, napi_value exports);

#endif
