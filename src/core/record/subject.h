/* What a record is about, and what every record is made from. */
#ifndef WP_CORE_SUBJECT_H
#define WP_CORE_SUBJECT_H

#include "core/history/history.h"
#include "core/record/activity.h"

/* The one list of triggers. The addon exports their names to JavaScript. */
#define WP_TRIGGER_MAP(X) \
  X(WP_MANUAL, "manual")  \
  X(WP_SLOW, "slow")      \
  X(WP_STALL, "stall")    \
  X(WP_HANG, "hang")      \
  X(WP_SIGNAL, "signal")  \
  X(WP_CRASH, "crash")    \
  X(WP_MEMORY, "memory")  \
  X(WP_COUNTS, "counts")

#define WP_ENUMERATOR(enumerator, name) enumerator,
#define WP_NAME(enumerator, name) name,

typedef enum { WP_TRIGGER_MAP(WP_ENUMERATOR) WP_TRIGGERS } wp_trigger;

extern const char* const wp_trigger_names[WP_TRIGGERS];

/* Where a request waited, and for what. Each string may be NULL. */
typedef struct {
  const char* frames; /* The chain of awaits, root first, joined by `;`. */
  const char* what;
  const char* site; /* The application's innermost frame, at the await. */
  bool approximate; /* `site` is the statement after the await. */
  bool pending;     /* It had not ended when the request, or the record, did. */
  bool timed_out;
  uint32_t count; /* How many waits there were. */
} wp_place;

/* One wait of a request. From `ready` on it could have run, had the loop been free. */
typedef struct {
  wp_time from;
  wp_time ready;
  wp_time until;
  uint32_t place; /* A position in the story's places. */
} wp_wait;

/* What is known of one request's waits. */
typedef struct {
  const wp_wait* waits; /* In time order, with no overlap. */
  size_t wait_count;
  const wp_place* places;
  size_t place_count;
  wp_time waited; /* By the clock, without the short gaps between waits that `waits` includes. */
} wp_story;

/* In bytes. */
typedef struct {
  size_t heap_used;
  size_t heap_limit; /* 0 if nothing is known. */
  size_t rss;
  size_t old_used; /* What the last full collection kept. */
  size_t old_limit;
  bool nearly_full;
  size_t external;
  wp_time calm_at;        /* When the heap was last seen not to be growing fast. */
  size_t container_limit; /* Or 0. */
  size_t container_used;  /* Only where that is what the record is about. */
  const char* grew;       /* With that: which part has grown. */
} wp_memory;

/* Records that could not be written, and the slow requests that they counted. */
typedef struct {
  int64_t records;
  int64_t requests;
} wp_lost;

typedef struct {
  wp_trigger trigger;
  wp_time from;
  wp_time until;
  bool clipped;
  const char* label; /* Any bytes, for the first frame, or NULL. */
  size_t label_size;
  const char* details; /* A JSON object of header keys, or NULL for the source's. */
  const char* more;    /* A JSON object of further keys, left out if there is no room. Or NULL. */
  const char* http;    /* The JSON object `http`, but for `lagMs`, or NULL. */
  uint32_t turn;       /* For WP_STALL and WP_HANG, and a requested record of a blocked loop. */
  wp_time turn_length;
  bool blocked;
  bool requested; /* By `windowprof dump`. */
  bool fatal;     /* The trigger is what ends the thread. */
  wp_lost lost;   /* Since the last record that was written. */
  wp_memory memory;
  const uint32_t* own; /* The owners whose samples are this record's own, sorted. */
  size_t own_count;
  const wp_story* story; /* If not NULL, the record tells the request's time, not the thread's. */
} wp_subject;

bool wp_subject_owns(const wp_subject* subject, uint32_t owner);

#define WP_AGE_MARK "\x01"

/* What every record of one profiler is made from. */
typedef struct {
  const wp_history* history;
  wp_activities requests;
  wp_activities calls;
  const char* run;     /* Letters and digits. */
  const char* details; /* For the records that JavaScript has no part in. */
  const char* own;     /* As for wp_name_is_applications(). */
  const char* routes;  /* As routes.h describes them, or NULL. */
  /* The keys that go with `inFlight`, as JSON members that each begin with a comma. Or NULL. In
   * place of an age stand WP_AGE_MARK and a start, in whole ms on the performance.now() clock. */
  const char* situation;
  const char* allocations; /* That key of a `memory` record, in the same form. Or NULL. */
  wp_time origin;          /* When performance.now() was 0. */
  size_t max_bytes;
  bool json; /* The log's format. */
  bool attribute;
} wp_source;

#endif
