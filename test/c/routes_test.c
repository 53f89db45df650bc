/* Raw labels against declared routes. */
#include "check.h"
#include "core/memory.h"
#include "core/record/label.h"

static const char* const ROUTES =
    "GET /\n"
    "GET /customers/new\n"
    "GET /customers/:name/orders\n"
    "POST /customers/:name\n"
    "* /blog/:\t/blog/[slug]\n"
    "GET /flights/:from-:to.json\n"
    "GET /files/*path/edit\n"
    "GET /files/*";

static wp_frame spelled;

static const char* spell(const char* routes, const char* text) {
  wp_label label = {.size = (uint16_t)WP_MIN(strlen(text), WP_LABEL_MAX), .raw = 1};
  memcpy(label.text, text, label.size);
  wp_label_spell(&label, routes, &spelled);
  return spelled.bytes;
}

static void the_first_route_that_matches_gives_the_template(void) {
  CHECK_TEXT(spell(ROUTES, "GET /"), "GET /");
  CHECK_TEXT(spell(ROUTES, "GET /customers/new"), "GET /customers/new");
  CHECK_TEXT(spell(ROUTES, "GET /Customers/NEW"), "GET /customers/new");
  CHECK_TEXT(spell(ROUTES, "POST /customers/new"), "POST /customers/:name");
  CHECK_TEXT(spell(ROUTES, "HEAD /customers/ada/orders/?a=b"), "HEAD /customers/:name/orders");
  CHECK_TEXT(spell(ROUTES, "PUT http://example.org/blog/hello"), "PUT /blog/[slug]");
  CHECK_TEXT(spell(ROUTES, "GET /flights/a-b-c.json"), "GET /flights/:from-:to.json");
  CHECK_TEXT(spell(ROUTES, "GET /files/ada/edit/notes/edit"), "GET /files/*path/edit");
  CHECK_TEXT(spell(ROUTES, "GET /files/ada/notes"), "GET /files/*");
  CHECK_TEXT(spell(ROUTES, "GET /files/"), "GET /files/*");
}

static void a_path_with_no_route_shows_only_the_routes_own_words(void) {
  CHECK_TEXT(spell(ROUTES, "GET /en/customers/ada/orders"), "GET /:id/customers/:id/orders");
  CHECK_TEXT(spell(ROUTES, "GET /customers/ada"), "GET /customers/:id");
  CHECK_TEXT(spell(ROUTES, "GET /customers//orders"), "GET /customers//orders");
  CHECK_TEXT(spell(ROUTES, "GET /blog/ada/hello"), "GET /blog/:id/:id");
  CHECK_TEXT(spell(ROUTES, "GET /flights/ada.json"), "GET /flights/:id");
  CHECK_TEXT(spell("", "GET /customers/ada/17"), "GET /customers/:id/:id");
}

static void a_path_that_was_cut_short_matches_nothing(void) {
  char text[400] = "POST /customers/";
  memset(text + strlen(text), 'a', 300);
  CHECK_TEXT(spell(ROUTES, text), "POST /customers/:id");
  text[20] = '?';
  CHECK_TEXT(spell(ROUTES, text), "POST /customers/:name");
}

static void a_label_that_is_not_raw_is_left_alone(void) {
  wp_label_spell(&(wp_label){11, 0, "GET /blog/x"}, ROUTES, &spelled);
  CHECK_TEXT(spelled.bytes, "GET /blog/x");
}

static void any_routes_and_any_label_give_a_clean_name(void) {
  static const char BYTES[] = "////::**aG ?;\t\n";
  uint64_t seed = 1;
  for (int round = 0; round < 50000; round++) {
    /* On the heap and no longer than the text, so that the sanitizer sees any read beyond it. */
    char* texts[2];
    for (int i = 0; i < 2; i++) {
      uint32_t size = random_below(&seed, round % 50 == 0 ? 600 : 12);
      texts[i] = calloc(size + 3, 1);
      CHECK(texts[i] != NULL);
      memcpy(texts[i], "* ", round % 3 == 0 ? 0 : 2);
      for (size_t at = strlen(texts[i]); at < size + 2; at++) {
        texts[i][at] = BYTES[random_below(&seed, sizeof(BYTES) - 1)];
      }
    }
    CHECK(strpbrk(spell(texts[0], texts[1]), ";\t\n") == NULL);
    free(texts[0]);
    free(texts[1]);
  }
}

int main(void) {
  RUN(the_first_route_that_matches_gives_the_template);
  RUN(a_path_with_no_route_shows_only_the_routes_own_words);
  RUN(a_path_that_was_cut_short_matches_nothing);
  RUN(a_label_that_is_not_raw_is_left_alone);
  RUN(any_routes_and_any_label_give_a_clean_name);
  return 0;
}
