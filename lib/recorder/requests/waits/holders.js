// Who is in a waiting call's way: those who have its pool's connections, or the call ahead of it on one.

const { cut } = require('../../arguments');
const { grouped } = require('../situation');
const { Wait } = require('./call');
const { holding } = require('./unfinished');

/** @import { Group } from '../situation' */
/** @import { Call } from './call' */

/** The holders that a wait has met most, when they were seen, and by how much time they lead. @typedef {{ groups: Group[], at: number, ms: number }} Lead */

/** Naming a pool's holders takes some microseconds each, so its waiters share one look for this long. */
const FRESH_MS = 60;
const NOBODY = '(no request)';

class Holders {
  /** By pool or connection. @type {Map<unknown, Group[]>} */
  #seen = new Map();
  #seenAt = 0;
  #calls;
  #sites;

  /** @param {import('./calls').Calls} calls @param {import('./sites').Sites} sites */
  constructor(calls, sites) {
    this.#calls = calls;
    this.#sites = sites;
  }

  /** Largest group first. @param {Call} call Open. @param {number} time */
  of({ kind, subject, detail, line, number }, time) {
    const ahead = kind.role === 'call' && line?.head;
    if (ahead ? ahead.number >= number : !kind.inUse) return [];
    if (time - this.#seenAt > FRESH_MS) {
      this.#seen.clear();
      this.#seenAt = time;
    }
    const key = ahead || (typeof detail === 'string' ? detail : subject);
    const groups =
      this.#seen.get(key) ??
      grouped(
        ahead
          ? [this.#describe(ahead, ahead.start, ahead)]
          : Array.from(kind.inUse?.(subject, detail) ?? [], (connection) =>
              this.#calls.lineOf(connection),
            ).flatMap(({ taker, takenAt, head }) =>
              taker ? this.#describe(taker, takenAt, head) : [],
            ),
      );
    this.#seen.set(key, groups);
    return groups;
  }

  /**
   * Keeps on a wait the holders that were first for most of its time, by a running majority vote.
   * @param {Call} call Open. @param {number} time @param {number} ms Since the last look.
   */
  vote(call, time, ms) {
    const groups = this.of(call, time);
    const wait = Wait.of(call);
    const { lead } = wait;
    if (!lead) wait.lead = groups.length > 0 ? { groups, at: time, ms } : undefined;
    else if (lead.groups[0].label === groups[0]?.label)
      wait.lead = { groups, at: time, ms: lead.ms + ms };
    else wait.lead = lead.ms > ms ? { ...lead, ms: lead.ms - ms } : undefined;
  }

  /** @param {Call} call With which it got in the way. @param {number} since @param {Call | undefined} running What its connection is doing. */
  #describe(call, since, running) {
    const { work } = call;
    if (!work) return { label: NOBODY, waiting: running?.what, since };
    const ended = work.index < 0;
    // It is asked again and again, and an ended request's will not change.
    if (ended) work.label ??= cut(work.name());
    const label = cut(work.name());
    const current = running
      ? running.wait
      : holding(work.family?.calls.flatMap(({ wait }) => wait ?? []) ?? []);
    // Where a label takes a connection may not be where it waits for one.
    const taking = `holder of ${call.what}`;
    const own = call.wait?.stack ?? call.caller ?? undefined;
    this.#sites.learn(label, taking, own);
    const stack = own ?? running?.wait?.stack ?? this.#sites.get(label, taking);
    if (!stack) this.#sites.want(work, label, false);
    return {
      label,
      site: stack?.site,
      waiting: (running ?? current)?.what,
      ended: (ended && !running) || undefined,
      since,
    };
  }
}

module.exports = { Holders };
