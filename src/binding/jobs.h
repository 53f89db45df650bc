/* Reads a job from the object that lib/recorder/engine/native.d.ts calls NativeJob. JavaScript
 * thread. */
#ifndef WP_BINDING_JOBS_H
#define WP_BINDING_JOBS_H

#include "binding/values.h"
#include "runtime/job.h"

/* `origin` is when performance.now() was 0. Returns NULL for lack of memory, or if a call failed.
 */
wp_job* wp_js_job(wp_js* js, napi_value object, wp_time origin);

#endif
