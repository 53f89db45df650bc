#include "core/record/turns.h"

#include "core/history/window.h"

static void follow(wp_turns* turns, uint32_t turn) {
  if (turns->turn == turn) return;
  *turns = (wp_turns){turns->stall, turns->hang, .turn = turn, .next_hang = turns->hang,
                      .next_blocked = turns->hang};
}

static wp_time double_past(wp_time limit, wp_time length) {
  while (limit <= length) limit *= 2;
  return limit;
}

static const wp_span* latest_turn(const wp_history* history) {
  if (history->spans.count == 0) return NULL;
  const wp_span* span = wp_history_span(history, history->spans.count - 1);
  return span->turn == 0 ? NULL : span;
}

bool wp_turns_check(wp_turns* turns, const wp_history* history, wp_subject* subject) {
  const wp_span* span = latest_turn(history);
  if (span == NULL) return false;
  follow(turns, span->turn);
  if (turns->start == 0 || turns->start < span->start) {
    wp_time start = wp_window_turn_start(history, span);
    turns->start = start < span->end ? start : 0;
    if (turns->start == 0) return false;
  }

  wp_time length = span->end - turns->start;
  bool stall = !span->open && length >= turns->stall;
  if (!stall && length < (span->open ? turns->next_hang : turns->hang)) return false;
  *subject = (wp_subject){.trigger = stall ? WP_STALL : WP_HANG,
                          .from = WP_MAX(turns->start, turns->logged_until),
                          .until = span->end,
                          .turn = span->turn,
                          .turn_length = length};
  turns->logged_until = span->end;
  turns->next_hang = double_past(turns->next_hang, length);
  return true;
}

wp_time wp_turns_hang_due(const wp_turns* turns, const wp_history* history) {
  const wp_span* span = latest_turn(history);
  bool running = span != NULL && span->open && span->turn == turns->turn && turns->start != 0;
  return running ? WP_MIN(turns->start + turns->next_hang, WP_NEVER) : WP_NEVER;
}

bool wp_turns_check_blocked(wp_turns* turns, uint32_t turn, wp_time start, wp_time now,
                            wp_subject* subject, wp_time* due) {
  follow(turns, turn);
  if (turns->start != 0) start = turns->start;
  wp_time limit = WP_MAX(turns->next_hang, turns->next_blocked);
  bool blocked = now - start >= limit;
  if (blocked) {
    *subject = (wp_subject){.trigger = WP_HANG,
                            .from = now,
                            .until = now,
                            .turn = turn,
                            .turn_length = now - start,
                            .blocked = true};
    limit = turns->next_blocked = double_past(limit, now - start);
  }
  *due = WP_MIN(start + limit, WP_NEVER);
  return blocked;
}
