#include "core/record/header.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/history/window.h"

#define LIST_MAX 20

/* Below 64 KiB, with room for the punctuation that follows the last entry. */
#define HEADER_MAX_BYTES 64000

typedef struct {
  wp_text* out;
  const wp_source* source;
  const wp_subject* subject;
  size_t measured; /* How much of `out` is counted in `spelled_size`. */
  size_t spelled_size;
} writer;

typedef struct {
  int64_t rank;
  size_t item;
  wp_time start;
  wp_activity activity;
} entry;

/* The entries of the highest rank, highest first. */
typedef struct {
  entry entries[LIST_MAX];
  size_t count;
} shortlist;

static void offer(shortlist* list, const entry* candidate) {
  size_t at = list->count;
  for (; at > 0 && list->entries[at - 1].rank < candidate->rank; at--) {
    if (at < LIST_MAX) list->entries[at] = list->entries[at - 1];
  }
  if (at < LIST_MAX) list->entries[at] = *candidate;
  list->count = WP_MIN(list->count + 1, LIST_MAX);
}

static void put_number(writer* w, const char* before, int64_t number) {
  wp_text_put(w->out, before);
  wp_text_number(w->out, number);
}

static void put_name(writer* w, const char* before, const wp_names* names, uint32_t id) {
  wp_text_put(w->out, before);
  wp_text_quote(w->out, wp_names_get(names, id)->bytes, wp_names_get(names, id)->size);
}

static void put_label(writer* w, const char* before, const wp_label* label) {
  wp_frame spelled;
  wp_label_spell(label, w->source->routes, &spelled);
  wp_text_put(w->out, before);
  wp_text_quote(w->out, spelled.bytes, spelled.size);
}

static void put_text(writer* w, const char* before, const char* text, size_t size) {
  wp_frame clean;
  wp_frame_of_text(&clean, "", text, size, "");
  wp_text_put(w->out, before);
  wp_text_quote(w->out, clean.bytes, clean.size);
}

/* Adds the members of a JSON object that JavaScript made, if it has any. */
static void put_members(writer* w, const char* before, const char* object) {
  size_t size = strlen(object);
  if (size <= strlen("{}")) return;
  wp_text_put(w->out, before);
  wp_text_add(w->out, object + 1, size - 2);
}

/* Takes back what was added since `mark` if the header has grown too long with it. */
static bool keep(writer* w, size_t mark) {
  if (w->out->failed) return false;
  size_t added = wp_text_armoured_size(w->out->bytes + w->measured, w->out->size - w->measured);
  if (w->spelled_size + added > WP_MIN(HEADER_MAX_BYTES, w->source->max_bytes * 3 / 4)) {
    wp_text_rewind(w->out, mark);
    return false;
  }
  w->spelled_size += added;
  w->measured = w->out->size;
  return true;
}

typedef void (*entry_cb)(writer* w, const entry* item, const void* context);

static void put_list(writer* w, const char* before, const shortlist* list, entry_cb put_entry,
                     const void* context) {
  wp_text_put(w->out, before);
  for (size_t i = 0; i < list->count; i++) {
    size_t mark = w->out->size;
    wp_text_put(w->out, i == 0 ? "{" : ",{");
    put_entry(w, &list->entries[i], context);
    wp_text_put(w->out, "}");
    if (!keep(w, mark)) break;
  }
  wp_text_put(w->out, "]");
}

static bool read_activity(const writer* w, const wp_activities* table, size_t slot, wp_time from,
                          entry* found) {
  wp_time end;
  if (!wp_activity_read(table, slot, from, w->subject->until, &found->activity, &found->start,
                        &end)) {
    return false;
  }
  if (table == &w->source->calls) found->start = WP_MAX(found->start, w->subject->from);
  found->rank = end - found->start;
  found->item = wp_subject_owns(w->subject, found->activity.owner);
  return true;
}

static void put_request(writer* w, const entry* request, const void* context) {
  (void)context;
  put_label(w, "\"label\":", &request->activity.label);
  put_number(w, ",\"ms\":", wp_to_ms(request->rank));
  size_t size = WP_MIN(request->activity.waiting_size, WP_WAITING_MAX);
  if (size > 0) put_text(w, ",\"waiting\":", request->activity.waiting, size);
}

static void put_turn(writer* w) {
  put_number(w, ",\"turn\":", w->subject->turn);
  put_number(w, ",\"turnMs\":", wp_to_ms(w->subject->turn_length));
  if (w->subject->blocked) wp_text_put(w->out, ",\"blocked\":true");
}

/* Adds members that were spelled beforehand, with their ages as of the window's end. */
static void put_declared(writer* w, const char* members) {
  size_t mark = w->out->size;
  int64_t now = wp_to_ms(w->subject->until - w->source->origin);
  for (const char* rest = members; rest != NULL && *rest != '\0';) {
    size_t size = strcspn(rest, WP_AGE_MARK);
    wp_text_add(w->out, rest, size);
    if (rest[size] == '\0') break;
    char* end;
    int64_t age = now - strtoll(rest + size + 1, &end, 10);
    wp_text_number(w->out, WP_MAX(age, 0));
    rest = end;
  }
  (void)keep(w, mark);
}

/* Those that were open at any time from `from` to the window's end. */
static void put_in_flight(writer* w, wp_time from) {
  shortlist list;
  list.count = 0;
  for (size_t slot = 0; slot < w->source->requests.count; slot++) {
    entry found;
    if (read_activity(w, &w->source->requests, slot, from, &found)) offer(&list, &found);
  }
  put_list(w, ",\"inFlight\":[", &list, put_request, NULL);
  put_declared(w, w->source->situation);
}

static void put_wait(writer* w, const entry* wait, const void* context) {
  (void)context;
  put_label(w, "\"target\":", &wait->activity.label);
  put_number(w, ",\"at\":", wp_to_ms(wait->start - w->subject->from));
  put_number(w, ",\"ms\":", wp_to_ms(wait->rank));
  if (w->source->attribute) wp_text_put(w->out, wait->item ? ",\"own\":true" : ",\"own\":false");
}

/* With attribution, a record that has an owner lists that owner's calls alone. */
static void put_waits(writer* w) {
  const wp_activities* table = &w->source->calls;
  const wp_subject* subject = w->subject;
  shortlist list;
  list.count = 0;
  for (size_t slot = 0; slot < table->count; slot++) {
    entry found;
    if (!read_activity(w, table, slot, subject->from, &found)) continue;
    if (wp_to_ms(found.rank) > 0 && (found.item || subject->own_count == 0)) offer(&list, &found);
  }
  if (list.count > 0) put_list(w, ",\"waits\":[", &list, put_wait, NULL);
}

static void put_await(writer* w, const entry* await, const void* counts) {
  const wp_place* place = &w->subject->story->places[await->item];
  if (place->what != NULL) put_text(w, "\"what\":", place->what, strlen(place->what));
  if (place->site != NULL) {
    put_text(w, place->what != NULL ? ",\"site\":" : "\"site\":", place->site, strlen(place->site));
  }
  if (place->approximate) wp_text_put(w->out, ",\"near\":true");
  if (place->pending) wp_text_put(w->out, ",\"pending\":true");
  if (place->timed_out) wp_text_put(w->out, ",\"timedOut\":true");
  put_number(w, ",\"count\":", ((const int64_t*)counts)[await->item]);
  put_number(w, ",\"ms\":", await->rank);
}

static bool same_text(const char* a, const char* b) {
  return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

/* Places that differ only in the callers of their site count as the first of them. */
static size_t first_alike(const wp_story* story, size_t position) {
  const wp_place* place = &story->places[position];
  const wp_place* first = story->places;
  while (!same_text(first->what, place->what) || !same_text(first->site, place->site) ||
         first->pending != place->pending) {
    first++;
  }
  return (size_t)(first - story->places);
}

static void put_awaits(writer* w, const wp_tally* tally) {
  const wp_story* story = w->subject->story;
  int64_t* ms = calloc(2 * story->place_count + 1, sizeof(*ms));
  if (ms == NULL) {
    w->out->failed = true;
    return;
  }
  int64_t* counts = ms + story->place_count;
  for (size_t i = 0; i < tally->cell_count; i++) {
    const wp_cell* cell = &tally->cells[i];
    if (cell->whose != WP_WAITING || cell->stack >= story->place_count) continue;
    ms[first_alike(story, cell->stack)] += cell->ms;
  }
  shortlist list;
  list.count = 0;
  for (size_t i = 0; i < story->place_count; i++) {
    const wp_place* place = &story->places[i];
    counts[first_alike(story, i)] += place->count;
    bool known = place->what != NULL || place->site != NULL;
    if (known && ms[i] > 0) offer(&list, &(entry){.rank = ms[i], .item = i});
  }
  put_list(w, ",\"awaits\":[", &list, put_await, counts);
  free(ms);
}

static void put_other(writer* w, const entry* other, const void* labels) {
  put_name(w, "\"label\":", labels, (uint32_t)other->item);
  put_number(w, ",\"ms\":", other->rank);
}

static void put_blame(writer* w, const wp_tally* tally) {
  size_t labels = tally->labels.index.last_id;
  int64_t* ms = calloc(labels + 1, sizeof(*ms));
  if (ms == NULL) {
    w->out->failed = true;
    return;
  }
  int64_t own = 0;
  for (size_t i = 0; i < tally->cell_count; i++) {
    const wp_cell* cell = &tally->cells[i];
    if (cell->whose == WP_OWN) own += cell->ms;
    if (cell->whose <= labels) ms[cell->whose] += cell->ms;
  }
  shortlist list;
  list.count = 0;
  for (size_t id = 1; id <= labels; id++) {
    if (id < tally->hidden_capacity) ms[id] += wp_to_ms(tally->hidden[id]);
    if (ms[id] > 0) offer(&list, &(entry){.rank = ms[id], .item = id});
  }
  free(ms);
  put_number(w, ",\"blame\":{\"own\":", own);
  put_list(w, ",\"others\":[", &list, put_other, &tally->labels);
  wp_text_put(w->out, "}");
}

static void put_deopt(writer* w, const entry* deopt, const void* context) {
  const wp_tree* pairs = context;
  const wp_node* pair = &pairs->nodes[deopt->item];
  put_name(w, "\"frame\":", &w->source->history->names, pairs->nodes[pair->parent].name);
  put_name(w, ",\"reason\":", &w->source->history->names, pair->name);
  put_number(w, ",\"count\":", deopt->rank);
}

static void put_deopts(writer* w) {
  const wp_ring* deopts = &w->source->history->deopts;
  wp_tree pairs = {0}; /* A reason under a frame. Its references count the occurrences. */
  for (size_t i = 0; i < deopts->count; i++) {
    const wp_deopt* deopt = wp_ring_at(deopts, i);
    if (deopt->time < w->subject->from || deopt->time >= w->subject->until) continue;
    uint32_t frame = wp_tree_intern(&pairs, 0, deopt->frame);
    if (frame == 0 || wp_tree_intern(&pairs, frame, deopt->reason) == 0) w->out->failed = true;
  }
  shortlist list;
  list.count = 0;
  for (uint32_t id = 1; id <= pairs.index.last_id; id++) {
    if (pairs.nodes[id].parent == 0) continue;
    offer(&list, &(entry){.rank = pairs.index.entries[id].refs, .item = id});
  }
  if (list.count > 0) put_list(w, ",\"deopts\":[", &list, put_deopt, &pairs);
  wp_tree_destroy(&pairs);
}

static void put_start(writer* w, wp_time unix_time) {
  int64_t ms = WP_MAX(wp_to_ms(unix_time), 0);
  time_t seconds = (time_t)(ms / 1000);
  struct tm parts = {0};
#ifdef _WIN32
  gmtime_s(&parts, &seconds);
#else
  gmtime_r(&seconds, &parts);
#endif
  char text[96];
  snprintf(text, sizeof(text), ",\"start\":\"%04d-%02d-%02dT%02d:%02d:%02d.%03dZ\"",
           parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min,
           parts.tm_sec, (int)(ms % 1000));
  wp_text_put(w->out, text);
}

static void put_spent(writer* w, const wp_tally* tally) {
  static const char* const keys[WP_KINDS] = {
      ",\"spent\":{\"js\":", ",\"gc\":",   ",\"native\":",
      ",\"compile\":",       ",\"idle\":", ",\"unsampled\":"};
  int64_t spent[WP_KINDS] = {0};
  for (size_t i = 0; i < tally->cell_count; i++) spent[tally->cells[i].kind] += tally->cells[i].ms;
  for (int kind = 0; kind < WP_KINDS; kind++) put_number(w, keys[kind], spent[kind]);
  wp_text_put(w->out, "}");
}

static void put_memory(writer* w) {
  const wp_memory* memory = &w->subject->memory;
  put_number(w, ",\"memory\":{\"heapUsed\":", (int64_t)memory->heap_used);
  put_number(w, ",\"heapLimit\":", (int64_t)memory->heap_limit);
  put_number(w, ",\"rss\":", (int64_t)memory->rss);
  put_number(w, ",\"external\":", (int64_t)memory->external);
  if (memory->container_limit != 0)
    put_number(w, ",\"containerLimit\":", (int64_t)memory->container_limit);
  if (memory->grew != NULL) {
    put_number(w, ",\"containerUsed\":", (int64_t)memory->container_used);
    put_text(w, ",\"grew\":", memory->grew, strlen(memory->grew));
  } else if (w->subject->trigger == WP_MEMORY && memory->calm_at != 0) {
    put_number(w, ",\"growingMs\":", wp_to_ms(WP_MAX(w->subject->until - memory->calm_at, 0)));
  }
  if (memory->nearly_full || w->subject->trigger == WP_MEMORY) {
    put_number(w, ",\"oldUsed\":", (int64_t)memory->old_used);
    put_number(w, ",\"oldLimit\":", (int64_t)memory->old_limit);
  }
  wp_text_put(w->out, "}");
}

void wp_header_write(wp_text* out, const wp_source* source, const wp_subject* subject,
                     const wp_tally* tally, const char* id, wp_time wall_offset) {
  writer w = {.out = out, .source = source, .subject = subject};
  wp_text_put(out, "{\"windowprof\":1,\"id\":\"");
  wp_text_put(out, id);
  wp_text_put(out, "\"");
  put_start(&w, subject->from + wall_offset);
  put_number(&w, ",\"since\":", wp_to_ms(subject->from - source->origin));
  put_number(&w, ",\"ms\":", tally->ms);
  wp_text_put(out, ",\"trigger\":\"");
  wp_text_put(out, wp_trigger_names[subject->trigger]);
  wp_text_put(out, "\"");
  put_members(&w, ",", subject->details != NULL ? subject->details : source->details);
  if (subject->clipped) wp_text_put(out, ",\"clipped\":true");
  if (subject->requested) wp_text_put(out, ",\"requested\":true");
  if (subject->fatal) wp_text_put(out, ",\"fatal\":true");
  if (subject->lost.records > 0) {
    put_number(&w, ",\"lost\":{\"records\":", subject->lost.records);
    put_number(&w, ",\"requests\":", subject->lost.requests);
    wp_text_put(out, "}");
  }
  put_spent(&w, tally);
  if (subject->memory.heap_limit != 0) put_memory(&w);
  if (subject->http != NULL) {
    put_members(&w, ",\"http\":{", subject->http);
    put_number(&w, ",\"lagMs\":", wp_to_ms(wp_window_lag(source->history, subject->from)));
    wp_text_put(out, "}");
  }
  if (subject->more != NULL) {
    size_t mark = out->size;
    put_members(&w, ",", subject->more);
    (void)keep(&w, mark);
  }
  if (subject->trigger == WP_MEMORY) put_declared(&w, source->allocations);
  if (subject->story != NULL) put_awaits(&w, tally);
  if (source->attribute) put_blame(&w, tally);
  if (subject->trigger == WP_STALL || subject->trigger == WP_HANG) {
    put_turn(&w);
    put_in_flight(&w, subject->from);
  } else if (subject->trigger != WP_SLOW && subject->trigger != WP_COUNTS) {
    if (subject->turn != 0) put_turn(&w);
    put_in_flight(&w, subject->until);
  }
  put_waits(&w);
  put_deopts(&w);
  wp_text_put(out, "}");
}
