#include "core/record/tally.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  wp_tally* tally;
  const wp_source* source;
  const wp_subject* subject;
  wp_tree keys;      /* Paths of whose, kind, stack, and line with tier. */
  uint32_t* cell_of; /* By key: the cell's position plus 1. */
  size_t cell_of_capacity;
  uint32_t last_owner; /* Neighbouring samples mostly share an owner. */
  uint32_t last_whose;
  bool failed;
} builder;

static uint32_t label_of(builder* b, const wp_tick* tick) {
  wp_label label;
  wp_frame spelled;
  wp_name name = {"(unknown)", strlen("(unknown)")};
  if (tick->label != 0) {
    name = *wp_names_get(&b->source->history->names, tick->label);
  } else if (wp_activity_label(&b->source->requests, tick->owner, &label)) {
    wp_label_spell(&label, b->source->routes, &spelled);
    name = (wp_name){spelled.bytes, spelled.size};
  }
  uint32_t id = wp_names_intern(&b->tally->labels, name.bytes, name.size);
  b->failed |= id == 0;
  return id;
}

static uint32_t whose(builder* b, const wp_slice* slice) {
  if (!b->source->attribute || slice->tick == NULL || slice->kind == WP_GC) return WP_NOBODY;
  uint32_t owner = slice->tick->owner;
  if (owner == 0) return WP_NO_REQUEST;
  if (wp_subject_owns(b->subject, owner)) return WP_OWN;
  if (owner != b->last_owner) b->last_whose = label_of(b, slice->tick);
  b->last_owner = owner;
  return b->last_whose;
}

/* Returns the position of the cell plus 1, or 0 for lack of memory. */
static uint32_t find_cell(builder* b, wp_cell like) {
  wp_tally* tally = b->tally;
  uint32_t key = wp_tree_intern(&b->keys, 0, like.whose);
  if (key != 0) key = wp_tree_intern(&b->keys, key, like.kind);
  if (key != 0) key = wp_tree_intern(&b->keys, key, like.stack);
  if (key != 0) key = wp_tree_intern(&b->keys, key, like.line * WP_TIERS + like.tier);
  uint32_t* cell_of =
      wp_grow(NULL, b->cell_of, &b->cell_of_capacity, (size_t)key + 1, sizeof(*cell_of));
  if (cell_of != NULL) b->cell_of = cell_of;
  if (key == 0 || cell_of == NULL) return 0;
  if (cell_of[key] != 0) return cell_of[key];

  wp_cell* cells =
      wp_grow(NULL, tally->cells, &tally->cell_capacity, tally->cell_count + 1, sizeof(*cells));
  if (cells == NULL) return 0;
  tally->cells = cells;
  cells[tally->cell_count++] = like;
  return cell_of[key] = (uint32_t)tally->cell_count;
}

/* Until the rounding, a step's `ms` holds nanoseconds. */
static void add_step(builder* b, wp_cell like, wp_time length) {
  wp_tally* tally = b->tally;
  uint32_t found = find_cell(b, like);
  wp_step* steps =
      wp_grow(NULL, tally->steps, &tally->step_capacity, tally->step_count + 1, sizeof(*steps));
  if (steps != NULL) tally->steps = steps;
  if (found == 0 || steps == NULL) {
    b->failed = true;
    return;
  }
  if (tally->step_count == 0 || steps[tally->step_count - 1].cell != found - 1) {
    steps[tally->step_count++] = (wp_step){found - 1, 0};
  }
  steps[tally->step_count - 1].ms += length;
  tally->cells[found - 1].length += length;
}

static void on_slice(void* b, const wp_slice* slice) {
  wp_tick tick = slice->tick == NULL ? (wp_tick){0} : *slice->tick;
  wp_cell cell = {.stack = tick.stack,
                  .whose = whose(b, slice),
                  .kind = slice->kind,
                  .tier = tick.tier,
                  .line = tick.line};
  add_step(b, cell, slice->length);
}

static void on_waiting(void* b, uint32_t place, wp_time length) {
  add_step(b, (wp_cell){.stack = place, .whose = WP_WAITING, .kind = WP_IDLE}, length);
}

static void on_hidden(void* context, const wp_slice* slice) {
  builder* b = context;
  wp_tally* tally = b->tally;
  uint32_t label = whose(b, slice);
  if (label == WP_NOBODY || label > tally->labels.index.last_id) return;
  wp_time* hidden =
      wp_grow(NULL, tally->hidden, &tally->hidden_capacity, (size_t)label + 1, sizeof(*hidden));
  if (hidden == NULL) {
    b->failed = true;
    return;
  }
  tally->hidden = hidden;
  hidden[label] += slice->length;
}

static int64_t placed_ms(const wp_cell* cell) {
  return (int64_t)((double)cell->ms * (double)cell->placed / (double)cell->length + 0.5);
}

/* Rounds running totals, not parts, so that the parts add up. Going kind by kind keeps each figure
 * in `spent` within a millisecond. */
static void round_to_ms(wp_tally* tally) {
  wp_time sum = 0;
  for (int kind = 0; kind < WP_KINDS; kind++) {
    for (size_t i = 0; i < tally->cell_count; i++) {
      wp_cell* cell = &tally->cells[i];
      if ((int)cell->kind != kind) continue;
      sum += cell->length;
      cell->ms = wp_to_ms(sum) - tally->ms;
      tally->ms += cell->ms;
    }
  }
  for (size_t i = 0; i < tally->step_count; i++) {
    wp_cell* cell = &tally->cells[tally->steps[i].cell];
    int64_t before = placed_ms(cell);
    cell->placed += tally->steps[i].ms;
    tally->steps[i].ms = placed_ms(cell) - before;
  }
}

int wp_tally_build(wp_tally* tally, const wp_source* source, const wp_subject* subject) {
  *tally = (wp_tally){0};
  builder b = {.tally = tally, .source = source, .subject = subject};
  if (subject->story == NULL) {
    wp_window_weigh(source->history, subject->from, subject->until, on_slice, &b);
  } else {
    wp_story_weigh(source->history, subject,
                   &(wp_story_listener){on_slice, on_hidden, on_waiting, &b});
  }
  wp_tree_destroy(&b.keys);
  free(b.cell_of);
  if (b.failed) return WP_ENOMEM;
  round_to_ms(tally);
  return 0;
}

void wp_tally_destroy(wp_tally* tally) {
  free(tally->cells);
  free(tally->steps);
  free(tally->hidden);
  wp_names_destroy(&tally->labels);
}
