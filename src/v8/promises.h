/* Looks at a promise without touching it: a reaction would mark it as handled. JavaScript thread.
 */
#ifndef WP_V8_PROMISES_H
#define WP_V8_PROMISES_H

#ifdef __cplusplus
extern "C" {
#endif

/* Takes a napi_value. Gives 0 if it is a pending promise, 2 if a rejected one, and else 1. */
int wp_promise_state(void* value);

#ifdef __cplusplus
}
#endif

#endif
