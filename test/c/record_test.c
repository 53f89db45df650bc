/* The history's bounds, and the text of records. */

#include "faults.h"
#include "made_up.h"

static wp_history history;

static void add_generated_code(int ticks) {
  for (int i = 0; i < ticks; i++) {
    char stack[128];
    snprintf(stack, sizeof(stack), "main;%s;generated%d (gen.js:1:1)", i % 2 ? "odd" : "even", i);
    add_tick(&history, i * 10 + 5, stack);
    CHECK(history.budget.used <= history.budget.limit);
  }
  add_turn(&history, 0, ticks * 10);
}

static void a_record_is_spelled_as_the_format_says(void) {
  begin_history(&history, 1 << 20);
  add_mixed(&history, 0, 60, 0);
  add_ticks(&history, 60, 100, "a (a.js:1:2);\"b\"");
  add_sample(&history, (wp_tick){.time = MS(105), .weight = WP_WHOLE_TICK, .kind = WP_GC},
             "(garbage collector)");
  add_ticks(&history, 110, 150, "a (a.js:1:2);\"b\"");
  add_turn(&history, 60, 150);
  wp_source source = source_of(&history);
  wp_subject subject = {WP_SLOW,           MS(-5),          MS(150),
                        .label = "GET /;", .label_size = 6, .details = "{\"label\":\"GET /;\"}"};
  wp_record record = checked_record(&source, subject);
  CHECK_TEXT(
      record.collapsed.bytes,
      "#{\"windowprof\":1,\"id\":\"run-1\",\"start\":\"1970-01-01T00:00:00.000Z\",\"since\":0,"
      "\"ms\":150,\"trigger\":\"slow\",\"label\":\"GET\\u0020/\\u003b\",\"clipped\":true,"
      "\"spent\":{\"js\":80,\"gc\":10,\"native\":0,\"compile\":0,\"idle\":60,\"unsampled\":0}}\n"
      "[GET /,];a (a.js:1:2);\"b\" 80\n"
      "[GET /,];(idle) 60\n"
      "[GET /,];(garbage collector) 10\n"
      "#{\"end\":\"run-1\",\"timeline\":[1,60,0,40,2,10,0,40]}\n");
  CHECK(
      strstr(record.json.bytes,
             "\"stacks\":[{\"frames\":[\"[GET /,]\",\"a (a.js:1:2)\",\"\\\"b\\\"\"],\"ms\":80},"));
  wp_record_destroy(&record);
  end_history(&history);
}

static void ever_new_names_push_out_the_oldest_history(void) {
  begin_history(&history, 128 * 1024);
  add_generated_code(50000);
  CHECK(history.start > MS(480000) && history.start < MS(497000));
  wp_record record = record_of(&history, 0, 500000);
  CHECK(strstr(record.header.bytes, "\"clipped\":true") != NULL);
  CHECK_INT(weight_of(&record, "generated49999 "), 10);
  wp_record_destroy(&record);
  end_history(&history);
}

static void the_lightest_stacks_merge_into_their_callers(void) {
  begin_history(&history, 1 << 20);
  add_generated_code(2000);
  add_ticks(&history, 20000, 20500, "main;odd;heavy");
  add_turn(&history, 20000, 20500);
  add_mixed(&history, 20500, 20502, 0);
  wp_source source = source_of(&history);
  source.max_bytes = 4096;
  wp_record record = checked_record(&source, (wp_subject){.until = MS(20502)});
  CHECK(record.collapsed.size <= 4096 && record.collapsed.size > 3000);
  CHECK_INT(weight_of(&record, "heavy"), 500);
  CHECK_INT(weight_of(&record, "(idle)"), 2);
  CHECK_INT(weight_of(&record, "main;even;"), 10000);
  CHECK(weight_of(&record, "main;even;(truncated) ") > 9000);
  wp_record_destroy(&record);
  end_history(&history);
}

static void a_timeline_of_very_many_stacks_stays_on_one_short_line(void) {
  begin_history(&history, 16 << 20);
  add_generated_code(30000);
  wp_source source = source_of(&history);
  source.max_bytes = 8 << 20;
  wp_record record = checked_record(&source, (wp_subject){.until = MS(300000)});
  CHECK_INT(weight_of(&record, "(truncated)"), 0);
  wp_record_destroy(&record);
  end_history(&history);
}

static int64_t weight_of_lost_root(size_t depth, size_t name_size, bool recursive) {
  wp_text stack = {0};
  for (size_t i = 0; i < depth; i++) {
    for (size_t k = 0; k < name_size; k++) wp_text_put(&stack, "f");
    wp_text_number(&stack, recursive ? 0 : (int64_t)i);
    wp_text_put(&stack, ";");
  }
  wp_text_put(&stack, "leaf");
  begin_history(&history, 1 << 20);
  add_ticks(&history, 0, 50, stack.bytes);
  add_turn(&history, 0, 50);
  wp_record record = record_of(&history, 0, 50);
  int64_t lost = weight_of(&record, "[manual];(truncated);f");
  CHECK_INT(weight_of(&record, ";leaf "), 50);
  wp_record_destroy(&record);
  wp_text_destroy(&stack);
  end_history(&history);
  return lost;
}

static void a_lost_root_is_marked(void) {
  CHECK_INT(weight_of_lost_root(200, 1, false), 0);
  CHECK_INT(weight_of_lost_root(20, 1, true), 0);
  CHECK_INT(weight_of_lost_root(254, 1, false), 50);
  CHECK_INT(weight_of_lost_root(127, 1, true), 50);
  CHECK_INT(weight_of_lost_root(100, 900, false), 50);
}

static void owners_split_the_stacks_and_the_blame(void) {
  begin_history(&history, 1 << 20);
  for (uint32_t i = 0; i < 10; i++) {
    uint32_t owner = i < 2 ? 1 : i < 7 ? 2 : 0;
    add_sample(&history, (wp_tick){.time = MS(i * 10 + 5), .owner = owner, .weight = WP_WHOLE_TICK},
               "f");
  }
  add_turn(&history, 0, 100);
  wp_activity request = {.version = 1, .start = 1, .owner = 2, .label = {11, 1, "POST /pdf/7"}};
  wp_activity waits[] = {
      {.version = 1, .start = 30, .owner = 1, .label = {8, 0, "http://a"}},
      {.version = 1, .start = 10, .end = 90, .owner = 2, .label = {8, 0, "http://b"}}};
  uint32_t own = 1;
  wp_source source = source_of(&history);
  source.attribute = true;
  source.requests = (wp_activities){&request, 1, 0};
  source.calls = (wp_activities){waits, 2, 0};
  wp_record record =
      checked_record(&source, (wp_subject){WP_SLOW, 0, MS(100), .own = &own, .own_count = 1});
  CHECK_INT(weight_of(&record, "[slow];[own];f"), 20);
  CHECK_INT(weight_of(&record, "[slow];[other POST /pdf/:id];f"), 50);
  CHECK_INT(weight_of(&record, "[slow];[no request];f"), 30);
  CHECK(strstr(record.header.bytes,
               "\"blame\":{\"own\":20,\"others\":[{\"label\":\"POST /pdf/:id\",\"ms\":50}]},"
               "\"waits\":[{\"target\":\"http://a\",\"at\":30,\"ms\":70,\"own\":true}]}"));
  wp_record_destroy(&record);
  end_history(&history);
}

/* 0-20 it runs; 20-300 it waits, beside a neighbour's long turn; from 250 it is ready; 300-400 is
 * unknown. */
static void a_story_shows_only_what_held_the_request(void) {
  begin_history(&history, 1 << 20);
  for (uint32_t ms = 5; ms < 300; ms += 10) {
    wp_tick tick = {.time = MS(ms), .owner = ms < 20 ? 1 : 2, .weight = WP_WHOLE_TICK};
    add_sample(&history, tick, ms < 20 ? "mine" : "theirs");
  }
  add_turn(&history, 0, 300);
  for (uint32_t ms = 300; ms < 400; ms += 10) {
    add_sample(&history, (wp_tick){.time = MS(ms + 5), .owner = 2, .weight = WP_WHOLE_TICK},
               "brief");
    add_mixed(&history, ms, ms + 10, 7);
  }
  wp_activity neighbour = {.version = 1, .start = 1, .owner = 2, .label = {5, 0, "GET /"}};
  wp_source source = source_of(&history);
  source.attribute = true;
  source.requests = (wp_activities){&neighbour, 1, 0};
  wp_wait waits[] = {{MS(20), MS(100), MS(100), 0}, {MS(100), MS(250), MS(300), 1}};
  wp_place places[] = {{"a;list", "db x", "list (a.js:3:1)", false, false, false, 2},
                       {"b;list", "db x", "list (a.js:3:1)", false, false, false, 1}};
  uint32_t own = 1;
  wp_subject subject = {WP_SLOW,        0,
                        MS(400),        .own = &own,
                        .own_count = 1, .story = &(wp_story){waits, 2, places, 2, MS(230)}};
  wp_record record = checked_record(&source, subject);
  CHECK_INT(weight_of(&record, "[slow];[own];mine "), 20);
  CHECK_INT(weight_of(&record, "[slow];[waiting];a;list;[db x];(idle) "), 80);
  CHECK_INT(weight_of(&record, "[slow];[waiting];b;list;[db x];(idle) "), 150);
  CHECK_INT(weight_of(&record, "[slow];[other GET /];theirs "), 50);
  CHECK_INT(weight_of(&record, "[slow];[waiting];(idle) "), 100);
  CHECK(
      strstr(record.header.bytes,
             "\"awaits\":[{\"what\":\"db x\",\"site\":\"list (a.js:3:1)\",\"count\":3,\"ms\":230}],"
             "\"blame\":{\"own\":20,\"others\":[{\"label\":\"GET /\",\"ms\":350}]}"));
  wp_record_destroy(&record);

  /* With no wait known, a long turn may have held it, and short ones did not. */
  subject.story = &(wp_story){0};
  record = checked_record(&source, subject);
  CHECK_INT(weight_of(&record, "theirs"), 280);
  CHECK_INT(weight_of(&record, "brief"), 0);
  wp_record_destroy(&record);
  end_history(&history);
}

/* Of 800 ms the loop is busy for 560, and only two ticks find it so. One is the request's. */
static void a_few_heavy_samples_do_not_shorten_a_timed_wait(void) {
  begin_history(&history, 1 << 20);
  add_sample(&history, (wp_tick){.time = MS(1), .owner = 1, .weight = WP_WHOLE_TICK}, "mine");
  add_sample(&history, (wp_tick){.time = MS(401), .owner = 2, .weight = WP_WHOLE_TICK}, "theirs");
  add_mixed(&history, 0, 800, 560);
  wp_source source = source_of(&history);
  source.attribute = true;
  uint32_t own = 1;
  wp_wait wait = {MS(2), MS(800), MS(800), 0};
  wp_place place = {.what = "timer", .count = 1};
  const int waited_and_own[][2] = {{798, 20}, {700, 100}, {240, 280}};
  for (size_t i = 0; i < 3; i++) {
    wp_story story = {&wait, 1, &place, 1, MS(waited_and_own[i][0])};
    wp_subject subject = {WP_SLOW, 0, MS(800), .own = &own, .own_count = 1, .story = &story};
    wp_record record = checked_record(&source, subject);
    CHECK_INT(weight_of(&record, "[own];mine"), waited_and_own[i][1]);
    CHECK_INT(weight_of(&record, "[timer]"), 800 - waited_and_own[i][1]);
    wp_record_destroy(&record);
  }
  end_history(&history);
}

static void a_slot_that_is_being_written_is_not_read(void) {
  wp_activity slot = {.version = 2, .start = 1, .owner = 2};
  wp_label label;
  CHECK(!wp_activity_label(&(wp_activities){&slot, 1, 0}, 2, &label));
  slot.version++;
  CHECK(wp_activity_label(&(wp_activities){&slot, 1, 0}, 2, &label));
}

static void any_failed_allocation_fails_the_record_cleanly(void) {
  begin_history(&history, 1 << 20);
  add_generated_code(100);
  CHECK_INT(wp_history_add_deopt(&history, MS(5), history.tree.nodes[1].name, "why"), 0);
  wp_source source = source_of(&history);
  source.attribute = true;
  source.max_bytes = 2048;
  bool failed = true;
  for (long skip = 0; failed; skip++) {
    wp_record record;
    fail_allocations(skip, 1);
    int status = wp_record_build(&record, &source, (wp_subject){.until = MS(1000)}, 1, 0, 3);
    failed = stop_failing();
    CHECK_INT(status, failed ? WP_ENOMEM : 0);
    CHECK(failed || skip > 20);
    wp_record_destroy(&record);
  }
  end_history(&history);
}

static void any_samples_and_any_window_give_a_sound_record(void) {
  static uint8_t bytes[6000];
  for (uint64_t round = 1; round <= 1500; round++) {
    uint64_t seed = round;
    size_t size = random_below(&seed, sizeof(bytes));
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)random_below(&seed, 256);
    wp_record record = record_from_bytes(bytes, size);
    wp_record_destroy(&record);
  }
}

int main(void) {
  RUN(a_record_is_spelled_as_the_format_says);
  RUN(ever_new_names_push_out_the_oldest_history);
  RUN(the_lightest_stacks_merge_into_their_callers);
  RUN(a_timeline_of_very_many_stacks_stays_on_one_short_line);
  RUN(a_lost_root_is_marked);
  RUN(owners_split_the_stacks_and_the_blame);
  RUN(a_story_shows_only_what_held_the_request);
  RUN(a_few_heavy_samples_do_not_shorten_a_timed_wait);
  RUN(a_slot_that_is_being_written_is_not_read);
  RUN(any_failed_allocation_fails_the_record_cleanly);
  RUN(any_samples_and_any_window_give_a_sound_record);
}
