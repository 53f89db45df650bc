/* Matches a path against route templates: for JavaScript, and for the recorder while JavaScript
 * cannot run. Nothing here has state, so any thread may call it.
 *
 * `routes` is NUL-terminated, with a route on each line: a method (`*` for any), a space and a
 * pattern. If the framework spells the template in another way, a tab and that spelling follow.
 * In a pattern, `:name` stands for one or more bytes of a segment, and `*name` for any bytes or
 * none. Names may be empty. A slash at the end of a path or a pattern does not count,
 * and nor does the case of a letter. */
#ifndef WP_CORE_ROUTES_H
#define WP_CORE_ROUTES_H

#include <stdbool.h>
#include <stddef.h>

/* A longer path matches no route. */
#define WP_ROUTES_PATH_MAX 256

typedef struct {
  const char* bytes;
  size_t size;
} wp_slice;

/* Finds the template of the first route that matches. A route for GET also serves HEAD. */
bool wp_routes_match(const char* routes, wp_slice method, wp_slice path, wp_slice* found);

/* Whether some route has exactly this segment, which is then the application's own word. */
bool wp_routes_have_segment(const char* routes, wp_slice segment);

#endif
