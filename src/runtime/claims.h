/* How those who write to one pipe, socket, terminal or file take turns, so that a record and a line
 * of the application's never land inside each other.
 *
 * Each makes its own claim first and then looks for the other's, so at least one of two sees the
 * other. Threads see a claim as a count, and other processes as an advisory lock on the stream,
 * which the system drops if its holder dies. Any thread. */
#ifndef WP_RUNTIME_CLAIMS_H
#define WP_RUNTIME_CLAIMS_H

#include "runtime/platform.h"

typedef enum {
  WP_CLAIM_LINE,    /* The application is, or may be, in the middle of a line. */
  WP_CLAIM_WRITING, /* A record is being written. */
  WP_CLAIM_ROOM,    /* A record has waited long for room, which the application keeps taking. */
  WP_CLAIMS
} wp_claim;

/* Which of this process's streams a descriptor leads to. After `2>&1` both lead to the first. */
typedef enum {
  WP_STANDARD_OUTPUT,
  WP_STANDARD_ERROR,
  WP_OTHER_STREAM,
  WP_NOWHERE /* Such as /dev/null. Claims on it do nothing. */
} wp_outlet_kind;

typedef struct {
  uv_file file;
  wp_outlet_kind kind;
} wp_outlet;

wp_outlet wp_outlet_of(uv_file file);

/* For descriptor 1 or 2, as it was when this was first called. */
wp_outlet wp_standard_outlet(uv_file descriptor);

void wp_claim_make(wp_outlet outlet, wp_claim claim);
void wp_claim_drop(wp_outlet outlet, wp_claim claim);

/* Whether anybody has made this claim, apart from the caller's `own` claims. */
bool wp_claimed(wp_outlet outlet, wp_claim claim, int own);

#endif
