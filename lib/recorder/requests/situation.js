// What records say of the open requests: their labels in `inFlight`, `stuck`, and `holders`. The
// recorder's thread gets it ready-made, since it may have to write while JavaScript cannot run.

const { cut } = require('../arguments');
const { addon } = require('../engine/binary');

/** @import { Work } from './work' */
/** @typedef {{ label: string, what?: string, site?: string, from?: string, waiting?: string, ended?: boolean, count: number, since: number }} Group */

/** Where one open work was last seen to be. @typedef {{ place: Omit<Group, 'count'>, key: string, at: number, pool?: import('./waits/call').Call }} Row */

const MAX_GROUPS = 20;
/** Working out this many rows blocks the loop for a few milliseconds. The rest keep those that the sweeps gave them. */
const MAX_FRESH_ROWS = 500;
const UNNAMED = '(other)';

/** @param {Omit<Group, 'count' | 'since'>} place */
const keyOf = ({ label, what, site, waiting, ended }) =>
  `${label}\n${what}\n${site}\n${waiting}\n${ended}`;

/** Adds up those that are alike, largest first. @param {Omit<Group, 'count'>[]} members @param {string[]} [keys] @returns {Group[]} */
function grouped(members, keys = members.map(keyOf)) {
  /** @type {Map<string, Group>} */
  const groups = new Map();
  members.forEach((member, i) => {
    const group = groups.get(keys[i]) ?? { ...member, count: 0 };
    groups.set(keys[i], group);
    group.count++;
    group.since = Math.min(group.since, member.since);
  });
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

  /** @param {import('../engine/recorder').Recorder} recorder */
  constructor(recorder) {
    this.#recorder = recorder;
  }

  /** @param {Work} work @param {import('./waits').Waits | null} waits @param {number} at @returns {Row} */
  rowOf(work, waits, at) {
    const label = cut(work.name());
    if (label !== work.age?.row?.place.label) this.#recorder.requests.rename(work.slot, label);
    const { pool, ...where } = waits?.placeOf(work, label) ?? {};
    const place = { label, ...where, since: work.start };
    const row = { place, key: keyOf(place), at, pool };
    if (work.age) work.age.row = row;
    return row;
  }

  /** @param {Work[]} open @param {import('./waits').Waits | null} waits @param {number} time */
  publish(open, waits, time) {
    // The latest come first, since those that are traced tell where the others are.
    const rows = open
      .filter((work) => !work.parent)
      .reverse()
      .map((work, i) =>
        i < MAX_FRESH_ROWS
          ? this.rowOf(work, waits, time)
          : (work.age?.row ?? {
              place: { label: UNNAMED, since: work.start },
              key: '',
              pool: undefined,
            }),
      );
    const stuck = grouped(
      rows.map(({ place }) => place),
      rows.map(({ key }) => key),
    );
    const pools = new Map(rows.flatMap(({ pool }) => (pool ? [[pool.subject, pool]] : [])));
    const holders = [...pools.values()].flatMap((call) => waits?.holdersFor(call, time) ?? []);
    const text = member('stuck', stuck) + member('holders', holders);
    if (text !== this.#published) addon.declareSituation(this.#recorder.handle, text);
    this.#published = text;
  }
}

module.exports = { Situation, grouped };
