#include "core/record/lines.h"

#include <stdlib.h>
#include <string.h>

/* Set in a node's name when it is one of the marks, not one of the history's names. */
#define MARK (UINT32_C(1) << 31)

static const wp_name* name_of(const wp_lines* lines, uint32_t node) {
  uint32_t name = lines->tree.nodes[node].name;
  return wp_names_get(name & MARK ? &lines->marks : lines->frames, name & ~MARK);
}

static uint32_t push_mark(wp_lines* lines, uint32_t parent, const char* before, const char* text,
                          size_t size, const char* after) {
  wp_frame frame;
  wp_frame_of_text(&frame, before, text, size, after);
  uint32_t name = wp_names_intern(&lines->marks, frame.bytes, frame.size);
  return name == 0 ? 0 : wp_tree_intern(&lines->tree, parent, name | MARK);
}

static uint32_t push_word(wp_lines* lines, uint32_t parent, const char* word) {
  return push_mark(lines, parent, word, "", 0, "");
}

static uint32_t push_owner(wp_lines* lines, uint32_t root, const wp_tally* tally, uint32_t whose) {
  if (whose == WP_NOBODY) return root;
  if (whose == WP_OWN) return push_word(lines, root, "[own]");
  if (whose == WP_NO_REQUEST) return push_word(lines, root, "[no request]");
  const wp_name* label = wp_names_get(&tally->labels, whose);
  return push_mark(lines, root, "[other ", label->bytes, label->size, "]");
}

/* `[waiting]`, the chain of awaits, what was waited for, and `(idle)`. */
static uint32_t push_wait(wp_lines* lines, uint32_t root, const wp_story* story,
                          uint32_t position) {
  wp_place place = position < story->place_count ? story->places[position] : (wp_place){0};
  uint32_t node = push_word(lines, root, "[waiting]");
  for (const char* frame = place.frames; node != 0 && frame != NULL && *frame != '\0';) {
    size_t size = strcspn(frame, ";");
    if (size > 0) node = push_mark(lines, node, "", frame, size, "");
    frame += size + (frame[size] == ';');
  }
  if (node != 0 && place.what != NULL)
    node = push_mark(lines, node, "[", place.what, strlen(place.what), "]");
  return node == 0 ? 0 : push_word(lines, node, "(idle)");
}

/* Copies a stack of the history on top of `node`. `path` is scratch. */
static uint32_t push_stack(wp_lines* lines, uint32_t node, const wp_tree* from, uint32_t stack,
                           uint32_t** path, size_t* capacity) {
  size_t depth = 0;
  for (; stack != 0; stack = from->nodes[stack].parent) {
    uint32_t* grown = wp_grow(NULL, *path, capacity, depth + 1, sizeof(*grown));
    if (grown == NULL) return 0;
    *path = grown;
    grown[depth++] = from->nodes[stack].name;
  }
  while (node != 0 && depth > 0) node = wp_tree_intern(&lines->tree, node, (*path)[--depth]);
  return node;
}

/* Builds the tree, and leaves each cell's node in `of_cell`. Node 1 is the label. */
static int plant(wp_lines* lines, const wp_source* source, const wp_subject* subject,
                 const wp_tally* tally) {
  const char* trigger = wp_trigger_names[subject->trigger];
  uint32_t root = subject->label != NULL
                      ? push_mark(lines, 0, "[", subject->label, subject->label_size, "]")
                      : push_mark(lines, 0, "[", trigger, strlen(trigger), "]");
  uint32_t* path = NULL;
  size_t capacity = 0;
  uint32_t node = root;
  for (size_t i = 0; node != 0 && i < tally->cell_count; i++) {
    const wp_cell* cell = &tally->cells[i];
    if (cell->ms == 0) continue;
    if (cell->whose == WP_WAITING) {
      node = push_wait(lines, root, subject->story, cell->stack);
    } else if (cell->stack == 0) {
      node = push_word(lines, root, cell->kind == WP_IDLE ? "(idle)" : "(unsampled)");
    } else {
      node = subject->trigger == WP_SLOW ? push_owner(lines, root, tally, cell->whose) : root;
      node = push_stack(lines, node, &source->history->tree, cell->stack, &path, &capacity);
    }
    lines->of_cell[i] = node;
  }
  free(path);
  return node == 0 ? WP_ENOMEM : 0;
}

/* Shortens the stacks if they do not fit, and moves `of_cell` to the nodes that they then have. */
static int fit(wp_lines* lines, const wp_tally* tally, size_t max_bytes, bool json) {
  uint32_t truncated = wp_names_intern(&lines->marks, WP_TRUNCATED, strlen(WP_TRUNCATED));
  if (truncated == 0) return WP_ENOMEM;
  uint32_t count = lines->tree.index.last_id;
  wp_fit_node* nodes = calloc((size_t)count + 1, sizeof(*nodes));
  if (nodes == NULL) return WP_ENOMEM;
  for (uint32_t id = 1; id <= count; id++) nodes[id].name = name_of(lines, id);
  for (size_t i = 0; i < tally->cell_count; i++) nodes[lines->of_cell[i]].ms += tally->cells[i].ms;

  int status = wp_fit(&lines->tree, nodes, (wp_fit_options){max_bytes, json, truncated | MARK});
  for (size_t i = 0; i < tally->cell_count; i++) {
    lines->shortened |= lines->of_cell[i] != nodes[lines->of_cell[i]].fitted;
    lines->of_cell[i] = nodes[lines->of_cell[i]].fitted;
  }
  free(nodes);
  return status;
}

static int by_weight(const void* left, const void* right) {
  const wp_line* a = left;
  const wp_line* b = right;
  if (a->ms != b->ms) return a->ms > b->ms ? -1 : 1;
  return a->node < b->node ? -1 : 1;
}

/* Makes a line of each node that has weight, and moves `of_cell` from the nodes to their lines. */
static void list(wp_lines* lines, const wp_tally* tally) {
  uint32_t* line_of = lines->scratch; /* Until they are sorted, counted from 1. */
  for (size_t i = 0; i < tally->cell_count; i++) {
    uint32_t node = lines->of_cell[i];
    if (node == 0) continue;
    if (line_of[node] == 0) line_of[node] = (uint32_t)++lines->count;
    wp_line* line = &lines->items[line_of[node] - 1];
    *line = (wp_line){node, line->ms + tally->cells[i].ms};
  }
  qsort(lines->items, lines->count, sizeof(*lines->items), by_weight);
  for (uint32_t i = 0; i < lines->count; i++) line_of[lines->items[i].node] = i;
  for (size_t i = 0; i < tally->cell_count; i++) lines->of_cell[i] = line_of[lines->of_cell[i]];
}

int wp_lines_build(wp_lines* lines, const wp_source* source, const wp_subject* subject,
                   const wp_tally* tally, size_t max_bytes) {
  *lines = (wp_lines){.frames = &source->history->names};
  /* Every line has a cell of its own. */
  lines->items = calloc(tally->cell_count + 1, sizeof(*lines->items));
  lines->of_cell = calloc(tally->cell_count + 1, sizeof(*lines->of_cell));
  if (lines->items == NULL || lines->of_cell == NULL) return WP_ENOMEM;
  if (plant(lines, source, subject, tally) != 0) return WP_ENOMEM;
  if (fit(lines, tally, max_bytes, source->json) != 0) return WP_ENOMEM;

  lines->scratch = calloc((size_t)lines->tree.index.last_id + 1, sizeof(*lines->scratch));
  if (lines->scratch == NULL) return WP_ENOMEM;
  list(lines, tally);
  return 0;
}

void wp_lines_destroy(wp_lines* lines) {
  wp_tree_destroy(&lines->tree);
  wp_names_destroy(&lines->marks);
  free(lines->scratch);
  free(lines->items);
  free(lines->of_cell);
}

void wp_lines_write_frames(const wp_lines* lines, const wp_line* line, bool json, wp_text* out) {
  uint32_t callee = 0;
  for (uint32_t node = line->node; node != 0; node = lines->tree.nodes[node].parent) {
    lines->scratch[node] = callee;
    callee = node;
  }
  for (uint32_t node = 1; node != 0; node = lines->scratch[node]) {
    const wp_name* name = name_of(lines, node);
    if (node != 1) wp_text_add(out, json ? "," : ";", 1);
    (json ? wp_text_quote : wp_text_add)(out, name->bytes, name->size);
  }
}
