/* From a window of the history to the text of one record: tally.c weighs it, header.c describes it,
 * lines.c fits its stacks to the size limit, and record.c spells it in either format. */
#ifndef WP_CORE_RECORD_H
#define WP_CORE_RECORD_H

#include "core/history/history.h"
#include "core/record/activity.h"
#include "core/text.h"

typedef enum { WP_MANUAL, WP_SLOW, WP_STALL, WP_HANG, WP_SIGNAL, WP_CRASH, WP_TRIGGERS } wp_trigger;

/* What one record is about. "Members" are JSON object members, each after a comma. */
typedef struct {
  wp_trigger trigger;
  wp_time from;
  wp_time until;
  bool clipped;
  const char* label; /* Any bytes, for the first frame, or NULL. */
  size_t label_size;
  const char* members; /* What only JavaScript knows, or NULL for the source's `defaults`. */
  const char* http;    /* The JSON object `http` without its closing brace, or NULL. */
  uint32_t turn;       /* For WP_STALL and WP_HANG. */
  wp_time turn_length;
  bool blocked;
  const uint32_t* own; /* The owners whose samples are this record's own, sorted. */
  size_t own_count;
} wp_subject;

static inline bool wp_subject_owns(const wp_subject* subject, uint32_t owner) {
  size_t low = 0;
  for (size_t count = subject->own_count; count > 1; count -= count / 2) {
    if (subject->own[low + count / 2] <= owner) low += count / 2;
  }
  return subject->own_count > 0 && subject->own[low] == owner;
}

/* What every record of one profiler is made from. */
typedef struct {
  const wp_history* history;
  wp_activities requests;
  wp_activities waits;
  const char* run;      /* Letters and digits. */
  const char* place;    /* Members: pid, thread, host, cwd and intervalMs. */
  const char* defaults; /* Members. */
  wp_time origin;       /* When performance.now() was 0. */
  size_t max_bytes;
  bool json; /* The log's format. */
  bool attribute;
} wp_source;

typedef struct {
  wp_text header;    /* A JSON object. */
  wp_text collapsed; /* If it was asked for. Ends in a newline. */
  wp_text json;      /* Likewise. */
} wp_record;

enum { WP_WANT_COLLAPSED = 1, WP_WANT_JSON = 2 };

/* Builds record number `number`. `wall_offset` is the Unix time of the monotonic clock's zero.
 * The window is cut to the history's start. Destroy the record even if this fails. */
int wp_record_build(wp_record* record, const wp_source* source, wp_subject subject, uint64_t number,
                    wp_time wall_offset, int wanted);
void wp_record_destroy(wp_record* record);

#endif
