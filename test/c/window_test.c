/* Who gets the time, and which turns are stalls and hangs. */

#include "core/history/window.h"
#include "core/record/turns.h"
#include "made_up.h"

static wp_history history;

static int64_t weight(double from, double until, const char* text) {
  wp_record record = record_of(&history, from, until);
  int64_t total = weight_of(&record, text);
  wp_record_destroy(&record);
  return total;
}

static void a_window_holds_only_its_own_phase(void) {
  add_ticks(&history, 0, 300, "main;first");
  add_ticks(&history, 300, 600, "main;second");
  add_ticks(&history, 600, 900, "main;third");
  add_turn(&history, 0, 900);
  CHECK_INT(weight(300, 600, "second"), 300);
  CHECK_INT(weight(250, 700, "first"), 50);
  CHECK_INT(weight(250, 700, "third"), 100);
  CHECK_INT(weight(306, 309, "second"), 3);
}

static void a_window_reads_the_same_after_its_turn_goes_on(void) {
  add_ticks(&history, 0, 100, "first");
  wp_history_add_span(&history, &(wp_span){0, MS(104), MS(104), 1, true});
  wp_record early = record_of(&history, 13, 104);
  add_ticks(&history, 100, 200, "second");
  add_turn(&history, 104, 200);
  wp_record late = record_of(&history, 13, 104);
  CHECK_INT(history.spans.count, 1);
  CHECK_TEXT(late.collapsed.bytes, early.collapsed.bytes);
  wp_record_destroy(&early);
  wp_record_destroy(&late);
}

static void short_turns_weigh_their_true_time_however_few_ticks_hit_them(void) {
  for (int i = 0; i < 100; i++) {
    add_idle_tick(&history, i * 20 + 18.6);
    if (i % 25 == 0) add_tick(&history, i * 20 + 19, i == 0 ? "rare" : "burst");
    add_mixed(&history, i * 20, i * 20 + 18.5, 0);
    add_mixed(&history, i * 20 + 18.5, i * 20 + 20, 1.5);
  }
  CHECK(llabs(weight(0, 2000, "burst") - 112) <= 1);
  CHECK(llabs(weight(0, 2000, "rare") - 38) <= 1);
  CHECK_INT(weight(0, 2000, "(idle)"), 1850);
  CHECK_INT(weight(100, 380, "(unsampled)"), 21); /* Busy, but no tick says with what. */
}

static void extra_samples_do_not_inflate_a_weight(void) {
  for (int ms = 0; ms < 200; ms++) {
    if (ms / 10 % 2 == 0 && ms % 10 == 5) add_tick(&history, ms, "calm");
    if (ms / 10 % 2 == 1)
      add_sample(&history, (wp_tick){.time = MS(ms + 0.5), .weight = 410}, "storm");
  }
  add_turn(&history, 0, 200);
  CHECK(llabs(weight(0, 200, "storm") - 100) <= 5);
}

static void a_frozen_stretch_is_nobodys_fault(void) {
  add_ticks(&history, 0, 100, "work");
  add_ticks(&history, 600, 700, "work");
  add_turn(&history, 0, 700);
  CHECK_INT(weight(0, 700, "work"), 200);
  CHECK_INT(weight(0, 700, "(unsampled)"), 500);
  CHECK_INT(weight(200, 300, "(unsampled)"), 100);
}

static void a_wait_that_libuv_lost_is_idle(void) {
  add_idle_tick(&history, 500);
  add_ticks(&history, 500, 550, "handler");
  add_turn(&history, 0, 550);
  CHECK_INT(weight(0, 550, "(idle)"), 500);
  CHECK_INT(weight(0, 200, "(idle)"), 200);
  CHECK_INT(weight(0, 550, "handler"), 50);
  CHECK_INT(wp_window_turn_start(&history, wp_history_span(&history, 0)), MS(500));
  CHECK_INT(wp_window_lag(&history, MS(520)), MS(20));
}

static void time_outside_callbacks_in_a_busy_loop_is_not_idle(void) {
  add_tick(&history, 5, "handler");
  add_idle_tick(&history, 15);
  add_mixed(&history, 0, 10, 10);
  add_mixed(&history, 10, 20, 10);
  CHECK_INT(weight(0, 20, "(program)"), 10);
}

static void paused_time_is_unsampled(void) {
  add_mixed(&history, 0, 100, 0);
  add_mixed(&history, 300, 400, 0);
  CHECK_INT(weight(50, 450, "(unsampled)"), 250);
}

static void lag_reaches_back_through_the_turn_that_a_request_queued_behind(void) {
  wp_span storage[16];
  wp_spans spans = {.items = storage, .capacity = 16, .interval = MS(10)};
  add_ticks(&history, 100, 800, "block");
  wp_spans_add_wait(&spans, 0, MS(100));
  wp_spans_add_turn(&spans, MS(100), MS(800), 1);
  wp_spans_add_turn(&spans, MS(800), MS(802), 2);
  wp_spans_add_wait(&spans, MS(802), MS(804));
  wp_spans_add_turn(&spans, MS(804), MS(806), 3);
  for (size_t i = 0; i < spans.count; i++) wp_history_add_span(&history, &storage[i]);
  CHECK_INT(wp_window_lag(&history, MS(801)), MS(701));
  CHECK_INT(wp_window_lag(&history, MS(805)), 0);
}

static void many_short_turns_make_few_spans_and_lose_no_time(void) {
  for (size_t capacity = 50; capacity <= 300; capacity += 250) {
    wp_span storage[300];
    wp_spans spans = {.items = storage, .capacity = capacity, .interval = MS(10)};
    for (wp_time at = 0; at < MS(1000); at += 40 * WP_US) {
      wp_spans_add_wait(&spans, at, at + 10 * WP_US);
      wp_spans_add_turn(&spans, at + 10 * WP_US, at + 40 * WP_US, 1);
    }
    wp_time busy = 0;
    for (size_t i = 0; i < spans.count; i++) busy += storage[i].busy;
    CHECK(spans.count <= WP_MIN(capacity, 100));
    CHECK_INT(busy, MS(750));
  }
}

static bool turn_goes_on(wp_turns* turns, int from, int until, bool open, wp_subject* subject) {
  add_ticks(&history, from, until, "spin");
  wp_history_add_span(&history, &(wp_span){MS(from), MS(until), MS(until - from), 7, open});
  return wp_turns_check(turns, &history, subject);
}

static void a_hang_is_logged_at_doubling_lengths_and_no_part_twice(void) {
  wp_turns turns = {.stall = MS(200), .hang = MS(1000)};
  wp_subject subject;
  CHECK(!turn_goes_on(&turns, 100, 600, true, &subject));
  CHECK_INT(wp_turns_hang_due(&turns, &history), MS(1100));
  CHECK(turn_goes_on(&turns, 600, 1100, true, &subject));
  CHECK(subject.trigger == WP_HANG && subject.from == MS(100) && subject.until == MS(1100));
  CHECK(!turn_goes_on(&turns, 1100, 2000, true, &subject));
  CHECK(turn_goes_on(&turns, 2000, 2100, true, &subject));
  CHECK(subject.from == MS(1100) && subject.turn == 7 && subject.turn_length == MS(2000));
  CHECK(turn_goes_on(&turns, 2100, 2150, false, &subject));
  CHECK(subject.trigger == WP_STALL && subject.from == MS(2100) && subject.turn_length == MS(2050));
}

static void a_blocked_record_leaves_the_stacks_for_the_next(void) {
  wp_turns turns = {.stall = WP_NEVER, .hang = MS(1000)};
  wp_subject subject;
  wp_time due;
  CHECK(!wp_turns_check_blocked(&turns, 7, MS(100), MS(700), &subject, &due));
  CHECK(wp_turns_check_blocked(&turns, 7, MS(100), due, &subject, &due));
  CHECK(subject.blocked && subject.from == subject.until && due == MS(2100));
  CHECK(turn_goes_on(&turns, 100, 1500, false, &subject));
  CHECK(subject.trigger == WP_HANG && subject.from == MS(100) && !subject.blocked);
}

static void a_long_turn_that_no_tick_proves_is_no_stall(void) {
  wp_turns turns = {.stall = MS(200), .hang = MS(1000)};
  wp_subject subject;
  add_tick(&history, 3001, "timer");
  add_turn(&history, 1, 3002);
  CHECK(!wp_turns_check(&turns, &history, &subject));
}

#define RUN_FRESH(test) (begin_history(&history, 1 << 20), RUN(test), end_history(&history))

int main(void) {
  RUN_FRESH(a_window_holds_only_its_own_phase);
  RUN_FRESH(a_window_reads_the_same_after_its_turn_goes_on);
  RUN_FRESH(short_turns_weigh_their_true_time_however_few_ticks_hit_them);
  RUN_FRESH(extra_samples_do_not_inflate_a_weight);
  RUN_FRESH(a_frozen_stretch_is_nobodys_fault);
  RUN_FRESH(a_wait_that_libuv_lost_is_idle);
  RUN_FRESH(time_outside_callbacks_in_a_busy_loop_is_not_idle);
  RUN_FRESH(paused_time_is_unsampled);
  RUN_FRESH(lag_reaches_back_through_the_turn_that_a_request_queued_behind);
  RUN_FRESH(many_short_turns_make_few_spans_and_lose_no_time);
  RUN_FRESH(a_hang_is_logged_at_doubling_lengths_and_no_part_twice);
  RUN_FRESH(a_blocked_record_leaves_the_stacks_for_the_next);
  RUN_FRESH(a_long_turn_that_no_tick_proves_is_no_stall);
}
