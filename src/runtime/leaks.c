#include "runtime/leaks.h"

#include "v8/allocations.h"

#define MAX_STACKS 20
#define MAX_TEXT_BYTES 24000

/* A reading blocks the loop, so the next waits this many times as long as it took. */
#define REST_FACTOR 200

/* A reading allocates, which must not be what fills the heap. */
#define FULLEST_PERCENT 95

typedef struct {
  size_t bytes;
  wp_text frames; /* The elements of a JSON array. */
} stack;

typedef struct {
  const char* cwd;
  size_t bytes;
  stack heaviest[MAX_STACKS];
} reading;

static void on_stack(void* context, const wp_site* sites, size_t depth, size_t bytes) {
  reading* found = context;
  stack* list = found->heaviest;
  found->bytes += bytes;
  size_t at = MAX_STACKS - 1;
  if (bytes <= list[at].bytes) return;
  wp_text_destroy(&list[at].frames);
  for (; at > 0 && list[at - 1].bytes < bytes; at--) list[at] = list[at - 1];
  list[at] = (stack){.bytes = bytes};
  for (size_t i = 0; i < depth; i++) {
    wp_frame frame;
    wp_frame_of_site(&frame, &sites[i], found->cwd);
    if (i > 0) wp_text_put(&list[at].frames, ",");
    wp_text_quote(&list[at].frames, frame.bytes, frame.size);
  }
}

/* In the form of wp_source's `allocations`. */
static void spell(wp_text* out, const wp_leaks* leaks, const reading* found) {
  wp_text_put(out, ",\"allocations\":{\"sinceMs\":" WP_AGE_MARK);
  wp_text_number(out, wp_to_ms(leaks->since - leaks->origin));
  wp_text_put(out, ",\"bytes\":");
  wp_text_number(out, (int64_t)found->bytes);
  wp_text_put(out, ",\"stacks\":[");
  for (size_t i = 0; i < MAX_STACKS; i++) {
    const stack* one = &found->heaviest[i];
    if (one->bytes == 0 || one->frames.failed || out->size + one->frames.size > MAX_TEXT_BYTES)
      break;
    wp_text_put(out, i == 0 ? "{\"frames\":[" : ",{\"frames\":[");
    wp_text_add(out, one->frames.bytes, one->frames.size);
    wp_text_put(out, "],\"bytes\":");
    wp_text_number(out, (int64_t)one->bytes);
    wp_text_put(out, "}");
  }
  wp_text_put(out, "]}");
}

static void publish(wp_leaks* leaks, wp_text* text) {
  if (text->failed) {
    wp_text_destroy(text);
  } else {
    wp_recorder_declare(leaks->recorder, WP_ALLOCATIONS, text->bytes);
  }
}

static void take_reading(wp_leaks* leaks) {
  wp_time start = wp_now();
  reading found = {.cwd = leaks->cwd};
  if (wp_allocations_read(on_stack, &found)) {
    wp_text text = {0};
    spell(&text, leaks, &found);
    publish(leaks, &text);
  } else {
    leaks->since = 0;
  }
  for (size_t i = 0; i < MAX_STACKS; i++) wp_text_destroy(&found.heaviest[i].frames);
  leaks->next_reading = start + (wp_now() - start) * REST_FACTOR;
}

void wp_leaks_check(wp_leaks* leaks, const wp_pressure* pressure, bool collected) {
  bool wanted = leaks->mode == WP_ALWAYS_SAMPLE ||
                (leaks->mode == WP_SAMPLE_IN_TROUBLE && wp_pressure_is_suspect(pressure));
  if (leaks->since == 0) {
    if (wanted && wp_allocations_start()) leaks->since = wp_now();
  } else if (!wanted) {
    wp_text none = {0};
    wp_text_put(&none, "");
    publish(leaks, &none);
    wp_leaks_stop(leaks);
  } else if (collected && wp_now() >= leaks->next_reading &&
             pressure->kept < pressure->old_limit / 100 * FULLEST_PERCENT) {
    take_reading(leaks);
  }
}

void wp_leaks_stop(wp_leaks* leaks) {
  if (leaks->since != 0) wp_allocations_stop();
  leaks->since = 0;
}
