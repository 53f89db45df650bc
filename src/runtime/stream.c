#include "runtime/stream.h"

/* A writer that makes no claims can only have stopped in the middle of a line because the stream
 * was full. It gets this long to finish once there is room again. */
#define CALM (20 * WP_MS)

/* A record takes one system call, unless its process is frozen or the terminal is paused. */
#define LONGEST_RECORD (100 * WP_MS)

/* Such a writer must not slow every line, so nobody waits for it again for this long. */
#define WAIT_AGAIN_AFTER (10000 * WP_MS)

/* After this long, a record asks the application to let the stream drain. */
#define ASK_FOR_ROOM_AFTER (100 * WP_MS)

static bool take_turn(wp_outlet outlet, bool break_in) {
  if (!break_in && wp_claimed(outlet, WP_CLAIM_LINE, 0)) return false;
  wp_claim_make(outlet, WP_CLAIM_WRITING);
  bool taken = wp_claimed(outlet, WP_CLAIM_LINE, 0) || wp_claimed(outlet, WP_CLAIM_WRITING, 1);
  if (taken && !break_in) wp_claim_drop(outlet, WP_CLAIM_WRITING);
  return !taken || break_in;
}

/* Returns UV_EAGAIN if nothing was written, and the record should wait on. */
static int write_in_turn(uv_file file, uv_buf_t lines, bool fresh_line, wp_adviser adviser) {
  wp_room room = wp_file_room(file, lines.len + 1); /* Another record may just have taken it. */
  if (room == WP_ROOM_NONE || room == WP_ROOM_TOO_LITTLE) return UV_EAGAIN;

  int count = wp_file_write(file, &lines, &fresh_line);
  if (count < 0 || lines.len == 0) return count < 0 ? count : 0;
  while (lines.len > 0) {
    count = wp_file_write(file, &lines, &fresh_line);
    if (count < 0 && count != UV_EAGAIN) return count;
    if (count != UV_EAGAIN) continue;
    if (adviser.advise(adviser.context, 0) == WP_GIVE_UP) return UV_ECANCELED;
    wp_file_await_room(file);
  }
  /* If there was room, then another writer took it, and its bytes may be inside the record. */
  return room == WP_ROOM_ENOUGH ? UV_EBUSY : 0;
}

static int try_write(wp_stream* stream, uv_buf_t lines, bool fresh_line, wp_adviser adviser,
                     bool break_in) {
  wp_outlet outlet = stream->outlet;
  wp_room room = wp_file_room(outlet.file, lines.len + 1);
  stream->looked_at = wp_now();
  if (room == WP_ROOM_NEVER) return UV_EMSGSIZE;
  if (room == WP_ROOM_NONE) stream->calm_since = stream->looked_at;
  bool calm = room == WP_ROOM_UNLIMITED || stream->looked_at - stream->calm_since >= CALM;
  if (!calm || room == WP_ROOM_TOO_LITTLE || !take_turn(outlet, break_in)) return UV_EAGAIN;
  int status = write_in_turn(outlet.file, lines, fresh_line, adviser);
  wp_claim_drop(outlet, WP_CLAIM_WRITING);
  return status;
}

int wp_stream_write(wp_stream* stream, uv_buf_t lines, bool fresh_line, wp_adviser adviser) {
  wp_time since = wp_now();
  if (since - stream->looked_at > CALM) stream->calm_since = since;
  int status = UV_EAGAIN;
  bool asked = false;
  while (status == UV_EAGAIN) {
    wp_time waited = wp_now() - since;
    if (!asked && waited >= ASK_FOR_ROOM_AFTER) {
      wp_claim_make(stream->outlet, WP_CLAIM_ROOM);
      asked = true;
    }
    wp_advice advice = adviser.advise(adviser.context, waited);
    status = advice == WP_GIVE_UP
                 ? UV_ECANCELED
                 : try_write(stream, lines, fresh_line, adviser, advice == WP_BREAK_IN);
    if (status != UV_EAGAIN) break;
    uv_sleep(waited < 1000 * WP_MS ? 1 : 10); /* A reader that has stopped must cost little. */
  }
  if (asked) wp_claim_drop(stream->outlet, WP_CLAIM_ROOM);
  return status;
}

void wp_stream_begin_line(uv_file descriptor) {
  static wp_time gave_up_at = -WAIT_AGAIN_AFTER; /* The main thread. */
  wp_outlet outlet = wp_standard_outlet(descriptor);
  wp_claim_make(outlet, WP_CLAIM_LINE);
  wp_time since = wp_now();
  while (since - gave_up_at > WAIT_AGAIN_AFTER && wp_claimed(outlet, WP_CLAIM_WRITING, 0)) {
    if (wp_now() - since > LONGEST_RECORD) gave_up_at = since;
    uv_sleep(1);
  }
}

void wp_stream_end_line(uv_file descriptor) {
  wp_claim_drop(wp_standard_outlet(descriptor), WP_CLAIM_LINE);
}

bool wp_stream_is_wanted(uv_file descriptor) {
  return wp_claimed(wp_standard_outlet(descriptor), WP_CLAIM_ROOM, 0);
}
