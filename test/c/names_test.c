/* Frames and labels as they are spelled. */

#include "check.h"
#include "core/record/labelbook.h"

static wp_frame spelled;

static const char* frame(const char* name, const char* url, const char* cwd) {
  wp_frame_of_site(&spelled, &(wp_site){name, url, 12, 16}, cwd);
  return spelled.bytes;
}

static wp_label label_of(const char* text, uint16_t raw) {
  wp_label label = {.size = (uint16_t)WP_MIN(strlen(text), WP_LABEL_MAX), .raw = raw};
  memcpy(label.text, text, label.size);
  return label;
}

static const char* masked(const char* text) {
  wp_label label = label_of(text, 1);
  wp_label_spell(&label, NULL, &spelled);
  return spelled.bytes;
}

static void paths_are_relative_to_the_working_folder(void) {
  CHECK_TEXT(frame("f", "/srv/app/lib/a.js", "/srv/app"), "f (lib/a.js:12:16)");
  CHECK_TEXT(frame("f", "/srv/apple/a.js", "/srv/app"), "f (../apple/a.js:12:16)");
  CHECK_TEXT(frame("f", "/opt/a.js", "/srv/app"), "f (../../opt/a.js:12:16)");
  CHECK_TEXT(frame("f", "/srv/a.js", "/"), "f (srv/a.js:12:16)");
  CHECK_TEXT(frame("f", "file:///srv/app/a%20b.mjs?v=1", "/srv/app"), "f (a b.mjs:12:16)");
  CHECK_TEXT(frame("f", "C:\\app\\lib\\a.js", "C:/app"), "f (lib/a.js:12:16)");
  CHECK_TEXT(frame("f", "file:///D:/a.js", "C:/app"), "f (D:/a.js:12:16)");
  CHECK_TEXT(frame("f", "node:fs", "/srv"), "f (node:fs:12:16)");
  CHECK_TEXT(frame("f", "data:text/javascript,secret", "/srv"), "f (data::12:16)");
}

static void a_name_cannot_break_a_line(void) {
  CHECK_TEXT(frame("", "", "/"), "(anonymous)");
  CHECK_TEXT(frame("a;b\n\xe2\x80\xa8\xc2\x85", "", "/"), "a,b\uFFFD\uFFFD\uFFFD");
  CHECK_TEXT(frame("\xed\xa0\x80 \xff \u00e9\U0001F525", "", "/"),
             "\uFFFD \uFFFD \u00e9\U0001F525");
  CHECK_TEXT(frame("step a 1.5 ", "", "/"), "step a_1.5");
}

static void a_regular_expression_keeps_its_shape_and_no_literal_text(void) {
  CHECK_TEXT(frame("RegExp: ^(\\w+\\s?)+$", "", "/"), "RegExp: ^(\\w+\\s?)+$");
  CHECK_TEXT(frame("RegExp: sk_live_51Hx|hunter2", "", "/"), "RegExp: \u2026|\u2026");
  CHECK_TEXT(frame("RegExp: \\x61lice\\.smith\\x40a\\", "", "/"), "RegExp: \u2026");
  CHECK_TEXT(frame("RegExp: (?:[^a-z_.*\\]0-9]{2,10})*?x{123456}", "", "/"),
             "RegExp: (?:[^a-z\u20260-9]{2,10})*?\u2026");
}

static void a_long_frame_keeps_its_file_name_and_position(void) {
  char name[2000] = {0};
  char url[3000] = {0};
  memset(name, 'n', sizeof(name) - 1);
  memset(url, '\t', 2900);
  memset(url + 2000, 'd', 900);
  snprintf(url + 2900, 100, "/last.js");
  CHECK(strstr(frame(name, url, "/"), "d/last.js:12:16)") != NULL);
}

static void ids_in_a_path_are_masked(void) {
  CHECK_TEXT(masked("GET /users/alice/kXq9/7/"), "GET /users/:id/:id/:id/");
  CHECK_TEXT(masked("GET /api/v2/reset/token"), "GET /api/v2/reset/:id");
  CHECK_TEXT(masked("GET /550e8400-e29b-41d4-a716-446655440000"), "GET /:id");
  CHECK_TEXT(masked("GET /deadbeefdeadbeef"), "GET /:id");
  CHECK_TEXT(masked("GET /ada@example.org"), "GET /:id");
  CHECK_TEXT(masked("GET /ada%40example.org"), "GET /:id");
  CHECK_TEXT(masked("GET /eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ4In0.abc"), "GET /:id");
  CHECK_TEXT(masked("GET /kQzXwPnRtYbLmVcD"), "GET /:id");
  CHECK_TEXT(masked("GET /order-17"), "GET /:id");
}

static void words_in_a_path_are_kept(void) {
  CHECK_TEXT(masked("GET /oauth2"), "GET /oauth2");
  CHECK_TEXT(masked("GET /api/getUserProfileSettings"), "GET /api/getUserProfileSettings");
  CHECK_TEXT(masked("GET /v1/password-reset-requests"), "GET /v1/password-reset-requests");
  CHECK_TEXT(masked("OPTIONS *"), "OPTIONS *");
}

static void only_the_path_is_kept(void) {
  CHECK_TEXT(masked("GET /a?token=secret"), "GET /a");
  CHECK_TEXT(masked("GET /a;jsessionid=secret/b#secret"), "GET /a/:id");
  CHECK_TEXT(masked("GET http://me:secret@example.org/a/1"), "GET /a/:id");

  char text[400] = "GET ";
  for (size_t i = 4; i < 228; i += 2) memcpy(text + i, "/x", 3);
  snprintf(text + 228, 100, "/adalovelace@example.org");
  CHECK(strstr(masked(text), "ada") == NULL);
}

static void the_label_book_forgets_rather_than_confuses(void) {
  wp_labelbook book;
  CHECK_INT(wp_labelbook_init(&book, 8192), 0);
  char text[64];
  for (uint32_t owner = 1; owner <= 5000; owner++) {
    snprintf(text, sizeof(text), "%0*u", (int)(owner % 60), owner);
    wp_label label = label_of(text, 0);
    wp_labelbook_put(&book, owner, &label);
  }
  size_t remembered = 0;
  for (uint32_t owner = 1; owner <= 6000; owner++) {
    wp_label label;
    if (!wp_labelbook_get(&book, owner, &label)) continue;
    wp_label_spell(&label, NULL, &spelled);
    CHECK_INT(strtol(spelled.bytes, NULL, 10), owner);
    remembered++;
  }
  CHECK(remembered > 100);
  wp_labelbook_destroy(&book);
}

int main(void) {
  RUN(paths_are_relative_to_the_working_folder);
  RUN(a_name_cannot_break_a_line);
  RUN(a_regular_expression_keeps_its_shape_and_no_literal_text);
  RUN(a_long_frame_keeps_its_file_name_and_position);
  RUN(ids_in_a_path_are_masked);
  RUN(words_in_a_path_are_kept);
  RUN(only_the_path_is_kept);
  RUN(the_label_book_forgets_rather_than_confuses);
}
