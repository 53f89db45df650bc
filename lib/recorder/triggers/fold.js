// Decides which of the held triggers share a cause, and so one record. Overlap alone is no cause.

/** @import { Folded } from '../../index' */
/** @import { LongTurn, Stall } from '../engine/native' */
/** @import { Slow } from '../requests/workload' */

/**
 * One record to be.
 * @typedef {object} Group
 * @property {Slow | Stall} leader
 * @property {string} cause The same for records of one problem, as far as can be told here.
 * @property {{ slow: Slow, relation: Folded['relation'] }[]} folded
 * @property {Stall[]} stalls Those that the leader's record covers.
 * @property {LongTurn} [turn] The one that took most of the leader.
 * @property {number[]} held The turns in which the leader's record shows who held the loop: itself.
 * @property {'held' | 'blocked'} [role] The leader held that turn, or was kept waiting by it.
 */

/** @typedef {{ since: number, until: number }} Stretch */
/** @typedef {Pick<Group, 'role' | 'held' | 'stalls'> & { leader: Stretch }} Cover */

/** @param {Stretch} stretch */
const lengthOf = ({ since, until }) => until - since;

/** @param {Stretch} a @param {Stretch} b */
const overlapOf = (a, b) => Math.min(a.until, b.until) - Math.max(a.since, b.since);

/** @param {Stretch} a @param {Stretch} b */
const longestFirst = (a, b) => lengthOf(b) - lengthOf(a);

/** Whether `ms` is all of a stretch, give or take what a turn does around a request. @param {number} ms @param {Stretch} whole */
const isNearlyAll = (ms, whole) => ms >= lengthOf(whole) - Math.max(30, lengthOf(whole) / 20);

/** @param {Slow | Stall} leader @returns {leader is Slow} */
const isSlow = (leader) => 'label' in leader;

/** @param {Stretch} stretch @param {LongTurn[]} turns */
function longestTurnIn(stretch, turns) {
  let best;
  for (const turn of turns) {
    if (overlapOf(stretch, turn) > (best ? overlapOf(stretch, best) : 0)) best = turn;
  }
  return best;
}

/**
 * The numbers of the long turns that a request's own running accounts for: all that it overlaps, the
 * longest, or none.
 * @param {Slow} slow @param {number} ranMs @param {LongTurn | undefined} longest @param {LongTurn[]} turns
 */
function turnsHeld(slow, ranMs, longest, turns) {
  const all = turns.filter((turn) => overlapOf(slow, turn) > 0);
  const held = [all, longest ? [longest] : []].find(
    (some) => ranMs >= 0.75 * some.reduce((ms, turn) => ms + overlapOf(slow, turn), 0),
  );
  return held?.map(({ turn }) => turn) ?? [];
}

/** What held one request. @param {Slow} slow @param {LongTurn[]} turns @returns {Group & { shared?: Folded['relation'] }} */
function judge(slow, turns) {
  const half = lengthOf(slow) / 2;
  const turn = longestTurnIn(slow, turns);
  const group = { leader: slow, folded: [], stalls: [], turn, held: [] };
  const ranMs = slow.ran?.().ms;
  const inTurn = turn !== undefined && overlapOf(slow, turn) >= half;
  const held = turnsHeld(slow, ranMs ?? 0, turn, turns);
  if (ranMs !== undefined && (ranMs >= half || (inTurn && held.length > 0))) {
    return { ...group, held, cause: `own\n${slow.label}`, role: 'held' };
  }

  const story = slow.story?.();
  const place = story?.places[0];
  if (story && story.waitedMs >= half && (place?.what || place?.site)) {
    return {
      ...group,
      held,
      cause: `wait\n${slow.label}\n${place.what}\n${place.site}`,
      shared: 'wait',
    };
  }
  if (inTurn && !(story && story.waitedMs >= half))
    return { ...group, cause: `turn\n${slow.label}`, role: 'blocked' };
  return { ...group, cause: `unknown\n${slow.label}`, shared: 'alike' };
}

/**
 * Without attribution, a request that lies within one turn is taken to have held it. Of several
 * that overlap there it is the last to begin, since nothing begins while the loop is held.
 * @param {Group[]} groups
 */
function guessHolders(groups) {
  let free = Infinity;
  for (const group of groups.toSorted((a, b) => b.leader.since - a.leader.since)) {
    const { leader, turn, role } = group;
    if (role !== 'blocked' || !turn || !isSlow(leader) || leader.ran) continue;
    const within = leader.since >= turn.since && isNearlyAll(overlapOf(leader, turn), leader);
    if (!within || !isNearlyAll(Math.min(leader.until, free) - leader.since, leader)) continue;
    Object.assign(group, { role: 'held', held: [turn.turn], cause: `own\n${leader.label}` });
    free = leader.since;
  }
}

/** @param {Group} group @param {Group} into @param {Folded['relation']} relation */
function merge(group, into, relation) {
  if (isSlow(group.leader)) into.folded.push({ slow: group.leader, relation });
  for (const { slow } of group.folded) into.folded.push({ slow, relation });
}

/** Folds tracked calls into what they are inside, and requests that waited alike. @param {Slow[]} slows @param {LongTurn[]} turns */
function groupRequests(slows, turns) {
  /** @type {Group[]} */
  const groups = [];
  /** @type {Map<object | null, { slow: Slow, group: Group }>} */
  const byWork = new Map();
  /** @type {Map<string, Group[]>} */
  const byCause = new Map();
  for (const slow of slows.toSorted(longestFirst)) {
    const outer = byWork.get(slow.parent);
    let group;
    if (outer && (outer.slow.label === slow.label || lengthOf(slow) >= lengthOf(outer.slow) / 2)) {
      group = outer.group;
      group.folded.push({ slow, relation: 'inside' });
    } else {
      const own = judge(slow, turns);
      const alike = byCause.get(own.cause) ?? [];
      group = own.shared && alike.find(({ leader }) => overlapOf(leader, slow) > 0);
      if (group && own.shared) {
        merge(own, group, own.shared);
      } else {
        group = own;
        groups.push(own);
        if (own.shared) byCause.set(own.cause, [...alike.slice(-8), own]);
      }
    }
    byWork.set(slow.work, { slow, group });
  }
  return groups;
}

/**
 * All whom one turn kept waiting share a record. It is that of the request that held the turn, if
 * that is as long as they are or has their label.
 * @param {Group[]} groups Longest first.
 */
function groupBlocked(groups) {
  const holders = groups.filter(({ role }) => role === 'held');
  /** @type {Map<LongTurn | undefined, Group>} */
  const byTurn = new Map();
  return groups.filter((group) => {
    if (group.role !== 'blocked') return true;
    const { leader, turn } = group;
    const holder = holders.find((held) => held.turn === turn && overlapOf(held.leader, leader) > 0);
    const sameLabel =
      holder && isSlow(holder.leader) && isSlow(leader) && holder.leader.label === leader.label;
    const asLong = holder && !byTurn.has(turn) && isNearlyAll(lengthOf(holder.leader), leader);
    const into = sameLabel || asLong ? holder : byTurn.get(turn);
    if (into) merge(group, into, 'turn');
    else byTurn.set(turn, group);
    return !into;
  });
}

/** The longest part of a stall that lies in none of `covered`. @param {Stall} stall @param {Stretch[]} covered */
function remainderOf(stall, covered) {
  let longest = { ...stall, until: stall.since };
  let since = stall.since;
  for (const next of [
    ...covered.toSorted((a, b) => a.since - b.since),
    { since: stall.until, until: stall.until },
  ]) {
    const until = Math.min(next.since, stall.until);
    if (until - since > lengthOf(longest)) longest = { ...stall, since, until };
    since = Math.max(since, next.until);
  }
  return longest;
}

/**
 * @param {object} held
 * @param {Slow[]} held.slows
 * @param {Stall[]} held.stalls
 * @param {LongTurn[]} held.turns
 * @param {Cover[]} held.earlier Records that went out a moment ago. A stall is confirmed late.
 * @param {number} held.stallMs
 * @returns {{ groups: Group[], covered: number }} In time order, and how many stalls `earlier` covers.
 */
function fold({ slows, stalls, turns, earlier, stallMs }) {
  const judged = groupRequests(slows, turns);
  guessHolders(judged);
  let groups = groupBlocked(judged);
  let covered = 0;
  for (const stall of stalls) {
    const beside = [...groups, ...earlier].filter(({ leader }) => overlapOf(leader, stall) > 0);
    const holders = beside.filter(({ held }) => held.includes(stall.turn));
    const rest = remainderOf(
      stall,
      holders.map(({ leader }) => leader),
    );
    const blocked = beside.filter(
      ({ role, leader }) => role === 'blocked' && overlapOf(leader, rest) > 0,
    );
    const cover =
      holders.length > 0 && lengthOf(rest) < stallMs
        ? holders[0]
        : blocked.find(({ leader }) => isNearlyAll(overlapOf(leader, rest), rest));
    if (cover && earlier.includes(cover)) {
      covered++;
    } else if (cover) {
      cover.stalls.push(stall);
    } else {
      const turn = turns.find((long) => long.turn === stall.turn);
      /** @type {Group} */
      const group = { leader: rest, cause: 'stall', folded: [], stalls: [], turn, held: [] };
      const victims = groups.filter(
        (one) =>
          blocked.includes(one) && one.turn === turn && lengthOf(one.leader) <= lengthOf(rest),
      );
      for (const victim of victims) merge(victim, group, 'turn');
      groups = [...groups.filter((one) => !victims.includes(one)), group];
    }
  }
  return { groups: groups.sort((a, b) => a.leader.since - b.leader.since), covered };
}

module.exports = { fold, isSlow, lengthOf, longestFirst, overlapOf };
