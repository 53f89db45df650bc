/* The addon's methods for the file of verdict lines. lib/recorder/engine/native.d.ts gives their
 * types. JavaScript thread. */
#ifndef WP_BINDING_VERDICTS_H
#define WP_BINDING_VERDICTS_H

#include "binding/session.h"

extern const wp_method wp_verdict_methods[];

#endif
