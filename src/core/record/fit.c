#include "core/record/fit.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"

#define JSON_LINE "{\"frames\":[],\"ms\":},"

/* Of a stack's further frames, no more than this are at the running end.
 * lib/tools/reader/shortened.js tells a shortened stack from a lost root by that. */
#define MAX_TAIL_FRAMES 16

/* A stack gets one further frame for each FRAME_COST of its weight times the generosity. */
#define FRAME_COST 1024
#define MAX_GENEROSITY (UINT32_C(256) * FRAME_COST)

/* The first four steps of the list in fit.h. */
typedef enum { STATE, PARTY, RUNNING, APPLICATION } need;

/* `(idle)`, `[waiting]`, what was waited for, the waiting function, and the application's. */
#define MAX_ESSENTIALS 5

/* A stack's frames that matter most, in order of need. Stacks whose essentials begin alike form a
 * group, which gets its next essential frame or goes without. */
typedef struct {
  uint32_t leaf;
  uint32_t running; /* Or 0. */
  size_t marks;     /* How many of the essentials are STATE or PARTY. */
  size_t count;
  uint32_t node[MAX_ESSENTIALS];
  uint32_t group[MAX_ESSENTIALS];
} stack;

typedef struct {
  uint32_t id;
  need need;
  int64_t ms;
} group;

/* What a node takes over from its caller, so that no stack is walked for it. */
typedef struct {
  uint32_t second;      /* The frame after the label. */
  uint32_t application; /* The innermost that is the application's, or 0. */
  uint32_t depth;       /* The label's is 0. */
  size_t frame_bytes;
  size_t path_bytes;
} lineage;

typedef struct {
  uint32_t groups; /* How many get their frame, in order of rank. */
  uint32_t generosity;
} allowance;

typedef struct {
  const wp_tree* tree;
  wp_fit_node* nodes;
  wp_fit_options options;
  int status;
  int64_t total_ms;
  lineage* lineages; /* By node. */
  uint32_t* path;    /* Scratch, by depth. */
  stack* stacks;
  size_t stack_count;
  uint32_t* ranks; /* By group. */
  uint32_t group_count;

  /* The latest attempt. */
  wp_tree fitted;
  bool* has_line; /* By node of `fitted`. */
  size_t has_line_capacity;
} fitting;

size_t wp_digits(uint64_t number) {
  size_t count = 1;
  for (; number >= 10; number /= 10) count++;
  return count;
}

static size_t frame_bytes(const char* bytes, size_t size, bool json) {
  return (json ? wp_text_quoted_size(bytes, size) : size) + 1;
}

static size_t line_bytes(const fitting* f, size_t path_bytes, int64_t ms) {
  return path_bytes + (f->options.json ? strlen(JSON_LINE) - 1 : 1) + wp_digits((uint64_t)ms);
}

static bool is_named(const fitting* f, uint32_t node, const char* name) {
  return strcmp(f->nodes[node].name->bytes, name) == 0;
}

static bool is_bracketed(const fitting* f, uint32_t node) {
  const wp_name* name = f->nodes[node].name;
  return name->bytes[0] == '[' && name->bytes[name->size - 1] == ']';
}

/* Fills in the lineages and the stacks' leaves, and returns the size of the lines as they are. */
static size_t measure(fitting* f) {
  size_t bytes = 0;
  for (uint32_t id = 1; id <= f->tree->index.last_id; id++) {
    const wp_fit_node* node = &f->nodes[id];
    lineage* own = &f->lineages[id];
    *own = f->lineages[f->tree->nodes[id].parent];
    own->depth += id != 1;
    if (own->depth == 1) own->second = id;
    if (wp_name_is_applications(node->name, NULL)) own->application = id;
    own->frame_bytes = frame_bytes(node->name->bytes, node->name->size, f->options.json);
    own->path_bytes += own->frame_bytes;
    if (node->ms == 0) continue;
    f->stack_count++;
    f->total_ms += node->ms;
    bytes += line_bytes(f, own->path_bytes, node->ms);
  }
  return bytes;
}

/* The groups while they are being found: a tree of the names of essentials. */
typedef struct {
  wp_tree tree;
  group* items; /* By id. */
} grouping;

static void add_essential(fitting* f, grouping* groups, stack* to, uint32_t node, need why) {
  uint32_t before = to->count == 0 ? 0 : to->group[to->count - 1];
  uint32_t id = wp_tree_intern(&groups->tree, before, f->tree->nodes[node].name);
  if (id == 0) f->status = WP_ENOMEM;
  groups->items[id] = (group){id, why, groups->items[id].ms + f->nodes[to->leaf].ms};
  to->node[to->count] = node;
  to->group[to->count++] = id;
  if (why <= PARTY) to->marks = to->count;
}

static void find_essentials(fitting* f, grouping* groups, stack* of) {
  const lineage* line = &f->lineages[of->leaf];
  uint32_t last = of->leaf;
  bool idle = is_named(f, last, "(idle)");
  if (idle || is_named(f, last, "(unsampled)")) {
    add_essential(f, groups, of, last, STATE);
    last = f->tree->nodes[last].parent;
  }
  uint32_t first = 1; /* The last of the bracketed frames at the start. */
  if (last != 1 && is_bracketed(f, line->second)) {
    first = line->second;
    bool other = strncmp(f->nodes[first].name->bytes, "[other ", strlen("[other ")) == 0;
    add_essential(f, groups, of, first, other ? PARTY : STATE);
  }
  if (idle && last != first && is_bracketed(f, last)) {
    add_essential(f, groups, of, last, PARTY);
    last = f->tree->nodes[last].parent;
  }
  if (last == first) return;
  of->running = last;
  add_essential(f, groups, of, last, RUNNING);
  if (line->application != 0 && line->application != last) {
    add_essential(f, groups, of, line->application, APPLICATION);
  }
}

/* A group weighs no less than those inside it and has the lower id, so it leads them. */
static int by_need(const void* left, const void* right) {
  const group* a = left;
  const group* b = right;
  if (a->need != b->need) return a->need < b->need ? -1 : 1;
  if (a->ms != b->ms) return a->ms > b->ms ? -1 : 1;
  return a->id < b->id ? -1 : 1;
}

static void rank_groups(fitting* f) {
  size_t most = f->stack_count * MAX_ESSENTIALS + 1;
  grouping groups = {.items = calloc(most, sizeof(*groups.items))};
  f->ranks = calloc(most, sizeof(*f->ranks));
  f->stacks = calloc(f->stack_count + 1, sizeof(*f->stacks));
  if (groups.items == NULL || f->ranks == NULL || f->stacks == NULL) f->status = WP_ENOMEM;

  stack* next = f->stacks;
  for (uint32_t id = 1; f->status == 0 && id <= f->tree->index.last_id; id++) {
    if (f->nodes[id].ms == 0) continue;
    next->leaf = id;
    find_essentials(f, &groups, next++);
  }
  if (f->status == 0) {
    f->group_count = groups.tree.index.last_id;
    qsort(groups.items + 1, f->group_count, sizeof(*groups.items), by_need);
    for (uint32_t rank = 0; rank < f->group_count; rank++)
      f->ranks[groups.items[rank + 1].id] = rank;
  }
  wp_tree_destroy(&groups.tree);
  free(groups.items);
}

/* Which of one stack's frames stay. */
typedef struct {
  const stack* stack;
  size_t essentials;
  uint32_t head_end;   /* Frames up to this depth, */
  uint32_t tail_start; /* and from this one. */
} selection;

static selection select_frames(const fitting* f, const stack* of, allowance allowed) {
  selection kept = {.stack = of, .tail_start = UINT32_MAX};
  while (kept.essentials < of->count && f->ranks[of->group[kept.essentials]] < allowed.groups) {
    kept.essentials++;
  }
  /* Without its owner's mark, a stack would pass for the record's own. */
  if (kept.essentials < of->marks || of->running == 0) return kept;

  uint32_t running = f->lineages[of->running].depth;
  uint64_t earned = (uint64_t)f->nodes[of->leaf].ms * allowed.generosity / FRAME_COST;
  uint32_t further = (uint32_t)WP_MIN(earned, running - 1);
  uint32_t tail = kept.essentials > of->marks ? WP_MIN(further / 2, MAX_TAIL_FRAMES) : 0;
  kept.head_end = further - tail;
  if (tail > 0) kept.tail_start = running - tail;
  return kept;
}

static bool is_kept(const fitting* f, const selection* kept, uint32_t node, uint32_t depth) {
  /* A lost root joins the frames that are left out after it. */
  if (depth <= kept->head_end || depth >= kept->tail_start) return !is_named(f, node, WP_TRUNCATED);
  for (size_t i = 0; i < kept->essentials; i++) {
    if (kept->stack->node[i] == node) return true;
  }
  return false;
}

/* Adds a stack to the attempt, and returns the size of its line if that is new. */
static size_t add_stack(fitting* f, const stack* from, allowance allowed) {
  selection kept = select_frames(f, from, allowed);
  uint32_t last = f->lineages[from->leaf].depth;
  for (uint32_t node = from->leaf, depth = last; depth > 0; depth--) {
    f->path[depth] = node;
    node = f->tree->nodes[node].parent;
  }

  size_t cut_bytes = frame_bytes(WP_TRUNCATED, strlen(WP_TRUNCATED), f->options.json);
  size_t bytes = f->lineages[1].frame_bytes;
  uint32_t fitted = wp_tree_intern(&f->fitted, 0, f->tree->nodes[1].name);
  bool cutting = false;
  for (uint32_t depth = 1; fitted != 0 && depth <= last; depth++) {
    uint32_t node = f->path[depth];
    bool cut = !is_kept(f, &kept, node, depth);
    if (cut && cutting) continue;
    cutting = cut;
    fitted =
        wp_tree_intern(&f->fitted, fitted, cut ? f->options.truncated : f->tree->nodes[node].name);
    bytes += cut ? cut_bytes : f->lineages[node].frame_bytes;
  }

  bool* has_line =
      wp_grow(NULL, f->has_line, &f->has_line_capacity, (size_t)fitted + 1, sizeof(bool));
  if (has_line != NULL) f->has_line = has_line;
  if (fitted == 0 || has_line == NULL) {
    f->status = WP_ENOMEM;
    return 0;
  }
  f->nodes[from->leaf].fitted = fitted;
  if (has_line[fitted]) return 0;
  has_line[fitted] = true;
  /* More weight may join the line, but never more than there is. */
  return line_bytes(f, bytes, f->total_ms);
}

/* Builds the fitted tree afresh, and gives up as soon as it is too large. */
static bool fits(fitting* f, allowance allowed, size_t max_bytes) {
  wp_tree_destroy(&f->fitted);
  if (f->has_line != NULL) memset(f->has_line, 0, f->has_line_capacity * sizeof(bool));
  size_t bytes = 0;
  for (size_t i = 0; f->status == 0 && bytes <= max_bytes && i < f->stack_count; i++) {
    bytes += add_stack(f, &f->stacks[i], allowed);
  }
  return bytes <= max_bytes;
}

/* Raises `*knob`, a field of `*allowed`, towards `most` for as long as the lines fit. */
static void raise_while_fitting(fitting* f, allowance* allowed, uint32_t* knob, uint32_t most,
                                size_t max_bytes) {
  uint32_t fitted = *knob;
  for (*knob = most; fitted < most; *knob = most - (most - fitted) / 2) {
    if (fits(f, *allowed, max_bytes)) {
      fitted = *knob;
    } else {
      most = *knob - 1;
    }
  }
  *knob = fitted;
}

static void shorten(fitting* f) {
  size_t max_bytes = f->options.max_bytes;
  allowance allowed = {.groups = f->group_count};
  if (!fits(f, allowed, max_bytes)) {
    /* Some stacks will not name what was running. A little room is kept to say who called it. */
    allowed.groups = 0;
    raise_while_fitting(f, &allowed, &allowed.groups, f->group_count, max_bytes - max_bytes / 8);
  }
  raise_while_fitting(f, &allowed, &allowed.generosity, MAX_GENEROSITY, max_bytes);
  raise_while_fitting(f, &allowed, &allowed.groups, f->group_count, max_bytes);
  (void)fits(f, allowed, SIZE_MAX);
}

int wp_fit(wp_tree* tree, wp_fit_node* nodes, wp_fit_options options) {
  size_t count = (size_t)tree->index.last_id + 1;
  fitting f = {.tree = tree, .nodes = nodes, .options = options};
  f.lineages = calloc(count, sizeof(*f.lineages));
  f.path = calloc(count, sizeof(*f.path));
  if (f.lineages == NULL || f.path == NULL) {
    f.status = WP_ENOMEM;
  } else if (measure(&f) <= options.max_bytes) {
    for (uint32_t id = 1; id < count; id++) nodes[id].fitted = id;
  } else {
    rank_groups(&f);
    if (f.status == 0) shorten(&f);
    if (f.status == 0) {
      wp_tree whole = *tree;
      *tree = f.fitted;
      f.fitted = whole;
    }
  }
  wp_tree_destroy(&f.fitted);
  free(f.lineages);
  free(f.path);
  free(f.stacks);
  free(f.ranks);
  free(f.has_line);
  return f.status;
}
