/* A regular expression may have been made from a secret or from what a user typed. Its shape is
 * what explains backtracking, so that is all that a frame keeps of it. Any thread. */
#ifndef WP_CORE_REGEXP_H
#define WP_CORE_REGEXP_H

#include <stdbool.h>
#include <stddef.h>

/* If `name` is V8's name for a regular expression's code, writes it with an ellipsis for each run
 * of literal text, as far as it fits, and returns true. `size` is at least 32. */
bool wp_regexp_shape(const char* name, char* out, size_t size);

#endif
