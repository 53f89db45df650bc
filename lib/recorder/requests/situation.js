// What records say of the open requests: their labels in `inFlight`, `stuck`, and `holders`. The
// recorder's thread gets it ready-made, since it may have to write while JavaScript cannot run.

const { cut } = require('../arguments');
const { addon } = require('../engine/binary');

/** @import { Work } from './work' */
/** @typedef {{ label: string, what?: string, site?: string, from?: string, waiting?: string, ended?: boolean, count: number, since: number }} Group */

/** @typedef {Omit<Group, 'count' | 'since'>} Place */
/** Where one open work was last seen to be. @typedef {{ place: Place, at: number, pool?: import('./waits/call').Call }} Row */

const MAX_GROUPS = 20;
/** Working out this many rows blocks the loop for a few milliseconds. The rest keep those that the sweeps gave them. */
const MAX_FRESH_ROWS = 100;
const UNNAMED = '(other)';
/** @type {Place} */
const NOWHERE = { label: UNNAMED };

/** @param {Place} place */
const keyOf = ({ label, what, site, waiting, ended }) =>
  `${label}\n${what}\n${site}\n${waiting}\n${ended}`;

/** Adds up those that are alike, largest first. @param {Iterable<Place & { since: number, count?: number }>} members */
function grouped(members) {
  /** @type {Map<string, Group>} */
  const groups = new Map();
  for (const member of members) {
    const group = groups.get(keyOf(member)) ?? { ...member, count: 0 };
    groups.set(keyOf(member), group);
    group.count += member.count ?? 1;
    group.since = Math.min(group.since, member.since);
  }
  return [...groups.values()].sort((a, b) => b.count - a.count || a.since - b.since);
}

/** In the form of `situation` in src/core/record/subject.h. @param {string} key @param {Group[]} groups */
function member(key, groups) {
  if (groups.length === 0) return '';
  const rest = groups.slice(MAX_GROUPS - 1);
  const count = rest.reduce((sum, group) => sum + group.count, 0);
  const since = rest.reduce((least, group) => Math.min(least, group.since), Infinity);
  const listed =
    rest.length > 1
      ? [...groups.slice(0, MAX_GROUPS - 1), { label: UNNAMED, count, since }]
      : groups;
  const entries = listed.map(
    ({ since, ...keys }) =>
      `${JSON.stringify(keys).slice(0, -1)},"oldestMs":\x01${Math.round(since)}}`,
  );
  return `,"${key}":[${entries}]`;
}

class Situation {
  #recorder;
  #published = '';
  /** A crowd shares one object for its place. @type {Map<string, Place>} */
  #places = new Map();

  /** @param {import('../engine/recorder').Recorder} recorder */
  constructor(recorder) {
    this.#recorder = recorder;
  }

  /** @param {Work} work @param {import('./waits').Waits | null} waits @param {number} at @returns {Row} */
  rowOf(work, waits, at) {
    const label = cut(work.name());
    if (label !== work.age?.row?.place.label) this.#recorder.requests.rename(work.slot, label);
    const { pool, ...where } = waits?.placeOf(work, label) ?? {};
    const key = keyOf({ label, ...where });
    const place = this.#places.get(key) ?? { label, ...where };
    this.#places.set(key, place);
    const row = { place, at, pool };
    if (work.age) work.age.row = row;
    return row;
  }

  /** @param {Work[]} open @param {import('./waits').Waits | null} waits @param {number} time */
  publish(open, waits, time) {
    /** @type {Map<Place, Group>} */
    const groups = new Map();
    /** @type {Map<unknown, import('./waits/call').Call>} */
    const pools = new Map();
    // The latest come first, since those that are traced tell where the others are.
    for (let i = open.length - 1, fresh = MAX_FRESH_ROWS; i >= 0; i--) {
      const work = open[i];
      if (work.parent) continue;
      const row = fresh-- > 0 ? this.rowOf(work, waits, time) : work.age?.row;
      const place = row?.place ?? NOWHERE;
      const group = groups.get(place) ?? { ...place, count: 0, since: Infinity };
      if (group.count++ === 0) groups.set(place, group);
      if (work.start < group.since) group.since = work.start;
      if (row?.pool && !pools.has(place.what)) pools.set(place.what, row.pool);
    }
    this.#places.clear();
    const stuck = grouped(groups.values());
    const holders = [...pools.values()].flatMap((call) => waits?.holdersFor(call, time) ?? []);
    const text = member('stuck', stuck) + member('holders', holders);
    if (text !== this.#published) addon.declareSituation(this.#recorder.handle, text);
    this.#published = text;
  }
}

module.exports = { Situation, grouped };
