/* Tells in which tier the innermost function was running at each tick.
 *
 * A SIGPROF handler notes the top few addresses of the stack. They are looked up later, but before
 * any code moves, in a map that V8's JIT events keep. Functions run on the JavaScript thread. */
#ifndef WP_V8_TIERS_H
#define WP_V8_TIERS_H

#include "core/clock.h"
#include "core/tier.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The most that one takes, with its map. */
#define WP_TIERS_BYTES ((size_t)900 * 1024)

typedef struct wp_tiers wp_tiers;

/* Call it before making a sampler, whose walk of the heap then tells of the code that exists.
 * Returns NULL where this cannot work. */
wp_tiers* wp_tiers_create(void);
void wp_tiers_destroy(wp_tiers* tiers);

/* Hands over the ticks since the last call that have a tier, each with a time just before V8's own.
 */
void wp_tiers_take(wp_tiers* tiers, void (*on_tick)(void* context, wp_time time, wp_tier tier),
                   void* context);

#ifdef __cplusplus
}
#endif

#endif
