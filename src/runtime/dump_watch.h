/* Notices `windowprof dump`, which asks by making an empty file beside the log
 * (lib/tools/cli/dump.js).
 *
 * It has a thread of its own, which only looks at that file's identity and never opens or removes
 * it. A dead disk can hold the thread for ever, so like the writer it frees itself. */
#ifndef WP_RUNTIME_DUMP_WATCH_H
#define WP_RUNTIME_DUMP_WATCH_H

typedef struct wp_dump_watch wp_dump_watch;

/* `on_request` is called on the watch's thread, once for each request that is made from now on.
 * Returns 0 or a libuv error. */
int wp_dump_watch_start(wp_dump_watch** out, const char* log_path, void (*on_request)(void*),
                        void* context);

/* Never waits for the disk. `on_request` is not called after this. */
void wp_dump_watch_stop(wp_dump_watch* watch);

#endif
