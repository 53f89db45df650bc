// What records say of the open requests: their labels in `inFlight`, `stuck`, and `holders`. The
// recorder's thread gets it ready-made, since it may have to write while JavaScript cannot run.

const { cut } = require('../arguments');
const { addon } = require('../engine/binary');

/** @import { Work } from './work' */
/** @typedef {{ label: string, what?: string, site?: string, from?: string, ended?: boolean, count: number, since: number }} Group */

const MAX_GROUPS = 20;
/** Naming this many blocks the loop for a few milliseconds. The rest wait for the next time. */
const MAX_NAMINGS = 1000;
const UNNAMED = '(other)';

/** Adds up those that are alike, largest first. @param {Omit<Group, 'count'>[]} members @returns {Group[]} */
function grouped(members) {
  /** @type {Map<string, Group>} */
  const groups = new Map();
  const keyOf = (/** @type {Omit<Group, 'count'>} */ { label, what, ended }) =>
    `${label}\n${what}\n${ended}`;
  // Where all that were read of one label and wait agree, they stand for those that were not.
  /** @type {Map<string, Omit<Group, 'count'> | null>} */
  const examples = new Map();
  for (const member of members.filter(({ site }) => site)) {
    const known = examples.get(keyOf(member));
    examples.set(keyOf(member), known === undefined || known?.site === member.site ? member : null);
  }
  for (const member of members) {
    const { site, from } = member.site ? member : (examples.get(keyOf(member)) ?? member);
    const key = `${keyOf(member)}\n${site}`;
    const group = groups.get(key) ?? { ...member, site, from, count: 0 };
    groups.set(key, group);
    group.count++;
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

  /** @param {import('../engine/recorder').Recorder} recorder */
  constructor(recorder) {
    this.#recorder = recorder;
  }

  /** @param {Work[]} open @param {import('./waits').Waits | null} waits @param {number} time */
  publish(open, waits, time) {
    const { requests, handle } = this.#recorder;
    let namings = 0;
    /** A route may be known only a while after the start, so it is asked again as the age grows. @param {Work} work */
    const labelOf = (work) => {
      const { age, start } = work;
      if (work.label !== undefined) return work.label;
      if (age?.namedAt && time - start < 4 * (age.namedAt - start)) return age.label;
      if (++namings > MAX_NAMINGS) return age?.label || UNNAMED;
      const label = cut(work.name());
      requests.rename(work.slot, label);
      if (age) Object.assign(age, { label, namedAt: time });
      return label;
    };
    const outermost = open.filter((work) => !work.parent);
    const stuck = outermost.map((work) => {
      const label = labelOf(work);
      return { label, ...waits?.placeOf(work, label, time), since: work.start };
    });
    const text =
      member('stuck', grouped(stuck)) + member('holders', waits?.holdersFor(outermost) ?? []);
    if (text !== this.#published) addon.declareSituation(handle, text);
    this.#published = text;
  }
}

module.exports = { Situation, grouped };
