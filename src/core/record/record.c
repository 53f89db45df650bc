#include "core/record/record.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/record/header.h"
#include "core/record/leaves.h"
#include "core/record/timeline.h"

/* Keeps the closing line below 64 KiB. */
#define TIMELINE_MAX_BYTES 48000
#define LEAVES_MAX_BYTES 16000

/* The punctuation and the id around the header, the stacks and the timeline. */
#define FRAMING_BYTES 96

static void write_collapsed(wp_text* out, const wp_text* header, const wp_lines* lines,
                            const wp_text* timeline, const char* id) {
  wp_text_put(out, "#");
  wp_text_armour(out, header->bytes, header->size);
  wp_text_put(out, "\n");
  for (size_t i = 0; i < lines->count; i++) {
    wp_lines_write_frames(lines, &lines->items[i], false, out);
    wp_text_put(out, " ");
    wp_text_number(out, lines->items[i].ms);
    wp_text_put(out, "\n");
  }
  wp_text_put(out, "#{\"end\":\"");
  wp_text_put(out, id);
  wp_text_put(out, "\",\"timeline\":");
  wp_text_add(out, timeline->bytes, timeline->size);
  wp_text_put(out, "}\n");
}

static void write_json(wp_text* out, const wp_text* header, const wp_lines* lines,
                       const wp_text* timeline) {
  wp_text_add(out, header->bytes, header->size - 1);
  wp_text_put(out, ",\"stacks\":[");
  for (size_t i = 0; i < lines->count; i++) {
    wp_text_put(out, i == 0 ? "{\"frames\":[" : ",{\"frames\":[");
    wp_lines_write_frames(lines, &lines->items[i], true, out);
    wp_text_put(out, "],\"ms\":");
    wp_text_number(out, lines->items[i].ms);
    wp_text_put(out, "}");
  }
  wp_text_put(out, "],\"timeline\":");
  wp_text_add(out, timeline->bytes, timeline->size);
  wp_text_put(out, "}\n");
}

static int write_body(wp_record* record, const wp_source* source, const wp_subject* subject,
                      const wp_tally* tally, const char* id, int wanted) {
  const wp_text* header = &record->header;
  size_t used = wp_text_armoured_size(header->bytes, header->size) + FRAMING_BYTES;
  size_t room = source->max_bytes - WP_MIN(used, source->max_bytes);
  size_t pair_bytes = wp_digits(tally->cell_count) + wp_digits((uint64_t)tally->ms) + 2;
  size_t max_pairs = WP_MAX(WP_MIN(room / 4, TIMELINE_MAX_BYTES) / pair_bytes, 1);
  size_t leaves_bytes = WP_MIN(room / 16, LEAVES_MAX_BYTES);
  room -= leaves_bytes;
  room -= WP_MIN(WP_MIN(max_pairs, tally->step_count) * pair_bytes, room);

  wp_lines lines;
  wp_text timeline = {0}; /* And the keys that follow it. */
  int status = wp_lines_build(&lines, source, subject, tally, room);
  if (status == 0) wp_timeline_write(&timeline, tally, &lines, max_pairs);
  if (status == 0) wp_leaves_write(&timeline, tally, &lines, leaves_bytes);
  if (timeline.failed) status = WP_ENOMEM;
  if (status == 0 && (wanted & WP_WANT_COLLAPSED)) {
    write_collapsed(&record->collapsed, header, &lines, &timeline, id);
  }
  if (status == 0 && (wanted & WP_WANT_JSON)) write_json(&record->json, header, &lines, &timeline);
  wp_text_destroy(&timeline);
  wp_lines_destroy(&lines);
  return record->collapsed.failed || record->json.failed ? WP_ENOMEM : status;
}

int wp_record_build(wp_record* record, const wp_source* source, wp_subject subject, uint64_t number,
                    wp_time wall_offset, int wanted) {
  *record = (wp_record){0};
  if (subject.from < source->history->start) {
    subject.clipped = true;
    subject.from = source->history->start;
  }
  subject.until = WP_MAX(subject.until, subject.from);

  char id[48];
  snprintf(id, sizeof(id), "%.16s-%" PRIu64, source->run, number);
  wp_tally tally;
  int status = wp_tally_build(&tally, source, &subject);
  if (status == 0) wp_header_write(&record->header, source, &subject, &tally, id, wall_offset);
  if (record->header.failed) status = WP_ENOMEM;
  if (status == 0) status = write_body(record, source, &subject, &tally, id, wanted);
  wp_tally_destroy(&tally);
  return status;
}

void wp_record_destroy(wp_record* record) {
  wp_text_destroy(&record->header);
  wp_text_destroy(&record->collapsed);
  wp_text_destroy(&record->json);
}
