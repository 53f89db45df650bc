/* Node-API glue for the reader. lib/tools/reader/tree.js is its only caller. */
#include <node_api.h>

#include "reader/scan.h"

/* Leaves the calling function, with an exception pending, unless `call` succeeds. */
#define TRY(call)                                                      \
  do {                                                                 \
    if ((call) != napi_ok) return fail(env, "bad call to the reader"); \
  } while (0)

/* What scan() reports, as indexes into an array of doubles. */
enum {
  REPORT_COUNT,
  REPORT_CONSUMED,
  REPORT_LINES,
  REPORT_UNREADABLE,
  REPORT_FIRST_UNREADABLE,
  REPORT_MARKED_START,
  REPORT_MARKED_SIZE,
  REPORT_NODES,
  REPORT_SIZE,
};

typedef struct {
  wp_budget budget;
  wp_stacks stacks;
} reader;

static napi_value fail(napi_env env, const char* message) {
  /* This fails only when an exception is pending already, which serves as well. */
  (void)napi_throw_error(env, NULL, message);
  return NULL;
}

static napi_value number(napi_env env, double value) {
  napi_value result;
  TRY(napi_create_double(env, value, &result));
  return result;
}

/* Gets `count` arguments, of which the first is a reader. */
static napi_status get_arguments(napi_env env, napi_callback_info info, size_t count,
                                 napi_value* values, reader** self) {
  napi_status status = napi_get_cb_info(env, info, &count, values, NULL, NULL);
  void* data = NULL;
  if (status == napi_ok) status = napi_get_value_external(env, values[0], &data);
  *self = data;
  return status;
}

typedef struct {
  void* data;
  size_t length;
} array;

static napi_status get_array(napi_env env, napi_value value, napi_typedarray_type wanted,
                             array* result) {
  napi_typedarray_type type;
  napi_status status =
      napi_get_typedarray_info(env, value, &type, &result->length, &result->data, NULL, NULL);
  return status == napi_ok && type != wanted ? napi_invalid_arg : status;
}

static void finalize(napi_env env, void* data, void* hint) {
  (void)env;
  (void)hint;
  reader* self = data;
  wp_stacks_destroy(&self->stacks);
  wp_free(NULL, self, sizeof(*self));
}

/* create(maxBytes) */
static napi_value create(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value argument;
  int64_t limit;
  TRY(napi_get_cb_info(env, info, &count, &argument, NULL, NULL));
  TRY(napi_get_value_int64(env, argument, &limit));

  reader* self = wp_alloc(NULL, sizeof(*self));
  if (self == NULL) return fail(env, "out of memory");
  self->budget.limit = (size_t)WP_MIN((uint64_t)limit, SIZE_MAX);
  wp_stacks_init(&self->stacks, &self->budget);
  napi_value result;
  if (napi_create_external(env, self, finalize, NULL, &result) == napi_ok) return result;
  finalize(env, self, NULL);
  return fail(env, "out of memory");
}

/* clear(reader) */
static napi_value clear(napi_env env, napi_callback_info info) {
  napi_value argument;
  reader* self;
  TRY(get_arguments(env, info, 1, &argument, &self));
  wp_stacks_destroy(&self->stacks);
  return NULL;
}

/* scan(reader, bytes, start, nodes, weights, report): a status */
static napi_value scan(napi_env env, napi_callback_info info) {
  napi_value arguments[6];
  reader* self;
  uint32_t start;
  array bytes, nodes, weights, report;
  TRY(get_arguments(env, info, 6, arguments, &self));
  TRY(get_array(env, arguments[1], napi_uint8_array, &bytes));
  TRY(napi_get_value_uint32(env, arguments[2], &start));
  TRY(get_array(env, arguments[3], napi_uint32_array, &nodes));
  TRY(get_array(env, arguments[4], napi_float64_array, &weights));
  TRY(get_array(env, arguments[5], napi_float64_array, &report));
  if (start >= bytes.length || report.length < REPORT_SIZE) return fail(env, "out of range");

  wp_scan run = {.nodes = nodes.data,
                 .weights = weights.data,
                 .capacity = WP_MIN(nodes.length, weights.length)};
  int status =
      wp_scan_lines(&run, &self->stacks, (const char*)bytes.data + start, bytes.length - start);
  double* fields = report.data;
  fields[REPORT_COUNT] = (double)run.count;
  fields[REPORT_CONSUMED] = (double)run.consumed;
  fields[REPORT_LINES] = (double)run.lines;
  fields[REPORT_UNREADABLE] = (double)run.unreadable;
  fields[REPORT_FIRST_UNREADABLE] = (double)run.first_unreadable;
  fields[REPORT_MARKED_START] = (double)run.marked_start;
  fields[REPORT_MARKED_SIZE] = (double)run.marked_size;
  fields[REPORT_NODES] = self->stacks.tree.index.last_id;
  return number(env, status);
}

/* intern(reader, bytes): a node, or a negative status */
static napi_value intern(napi_env env, napi_callback_info info) {
  napi_value arguments[2];
  reader* self;
  array text;
  TRY(get_arguments(env, info, 2, arguments, &self));
  TRY(get_array(env, arguments[1], napi_uint8_array, &text));
  if (text.length == 0) return number(env, 0);

  uint32_t node = 0;
  int status = wp_stacks_intern(&self->stacks, text.data, text.length, &node);
  return number(env, status != 0 ? (double)status : (double)node);
}

/* child(reader, parent, bytes): a node, or a negative status */
static napi_value child(napi_env env, napi_callback_info info) {
  napi_value arguments[3];
  reader* self;
  uint32_t parent;
  array name;
  TRY(get_arguments(env, info, 3, arguments, &self));
  TRY(napi_get_value_uint32(env, arguments[1], &parent));
  TRY(get_array(env, arguments[2], napi_uint8_array, &name));
  if (parent > self->stacks.tree.index.last_id || name.length == 0) {
    return fail(env, "out of range");
  }

  uint32_t node = wp_stacks_child(&self->stacks, parent, name.data, name.length);
  return number(env, node == 0 ? (double)WP_ENOMEM : (double)node);
}

/* copyNodes(reader, first, parents, frames): the highest frame id */
static napi_value copy_nodes(napi_env env, napi_callback_info info) {
  napi_value arguments[4];
  reader* self;
  uint32_t first;
  array parents, frames;
  TRY(get_arguments(env, info, 4, arguments, &self));
  TRY(napi_get_value_uint32(env, arguments[1], &first));
  TRY(get_array(env, arguments[2], napi_uint32_array, &parents));
  TRY(get_array(env, arguments[3], napi_uint32_array, &frames));
  const wp_tree* tree = &self->stacks.tree;
  if (first == 0 || tree->index.last_id >= WP_MIN(parents.length, frames.length)) {
    return fail(env, "out of range");
  }

  for (uint32_t id = first; id <= tree->index.last_id; id++) {
    ((uint32_t*)parents.data)[id] = tree->nodes[id].parent;
    ((uint32_t*)frames.data)[id] = tree->nodes[id].name;
  }
  return number(env, self->stacks.frames.index.last_id);
}

/* frameText(reader, id) */
static napi_value frame_text(napi_env env, napi_callback_info info) {
  napi_value arguments[2];
  reader* self;
  uint32_t id;
  TRY(get_arguments(env, info, 2, arguments, &self));
  TRY(napi_get_value_uint32(env, arguments[1], &id));
  if (id == 0 || id > self->stacks.frames.index.last_id) return fail(env, "out of range");

  const wp_name* name = wp_names_get(&self->stacks.frames, id);
  napi_value text;
  TRY(napi_create_string_utf8(env, name->bytes, name->size, &text));
  return text;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor properties[] = {
      {.utf8name = "create", .method = create},
      {.utf8name = "clear", .method = clear},
      {.utf8name = "scan", .method = scan},
      {.utf8name = "intern", .method = intern},
      {.utf8name = "child", .method = child},
      {.utf8name = "copyNodes", .method = copy_nodes},
      {.utf8name = "frameText", .method = frame_text},
  };
  TRY(napi_define_properties(env, exports, sizeof(properties) / sizeof(*properties), properties));
  return exports;
}
