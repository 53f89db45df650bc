/* What JavaScript cannot ask about its own waits. Values are napi_values, in the caller's scope.
 * JavaScript thread. */
#ifndef WP_V8_PROMISES_H
#define WP_V8_PROMISES_H

#ifdef __cplusplus
extern "C" {
#endif

/* Looks at a promise without touching it: a reaction would mark it as handled. Gives 0 if it is a
 * pending promise, 2 if a rejected one, and else 1. */
int wp_promise_state(void* value);

/* Why a promise was rejected, or NULL. */
void* wp_promise_reason(void* value);

/* The source text of the script with this name, if one of its functions is running. Or NULL. */
void* wp_running_source(void* name);

#ifdef __cplusplus
}
#endif

#endif
