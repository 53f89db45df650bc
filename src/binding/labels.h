/* The addon's functions that turn a request's path into its label. They need no session.
 * JavaScript thread. */
#ifndef WP_BINDING_LABELS_H
#define WP_BINDING_LABELS_H

#include "binding/values.h"
#include "core/record/label.h"

/* A raw label is bytes, one to a character, as Node's HTTP parser gives them. */
bool wp_js_label(wp_js* js, napi_value text, bool raw, wp_label* label);

void wp_labels_export(wp_js* js, napi_value exports);

#endif
