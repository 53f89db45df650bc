/** @import { Incident, Report, Running, Selection, Stacks, State } from '../types' */
const { splitId } = require('../../../format/ids');
const { Delays } = require('../../../analysis/delays');
const { Once } = require('../../../analysis/once');
const { problemKey } = require('../../../analysis/problems');
const { findId, requestsOf } = require('../../../analysis/requests');

/**
 * The incidents that explain a label's requests: its own, and those that they were folded into.
 * @param {Incident[]} incidents
 * @param {string} label
 */
function withLabel(incidents, label) {
  return incidents.filter(
    (incident) =>
      incident.label === label ||
      requestsOf(incident.header).some((one) => one.label === label && one.relation !== 'limit'),
  );
}

/**
 * What the first of some ids names in an incident.
 * @param {Incident} incident
 * @param {string[]} ids
 */
function matchIn({ parts }, ids) {
  return ids.flatMap((id) => parts.flatMap(({ header }) => findId(header, id) ?? []))[0];
}

/**
 * Each incident's stacks, less the time that another shows. They count in the order of the log.
 * @param {Report} report @param {Incident[]} incidents
 * @returns {Map<Incident, Stacks>}
 */
function countedOnce({ frames, nodeFrames }, incidents) {
  const once = new Once();
  const placeOf = (/** @type {Incident} */ { parts }) => splitId(parts[0].header.id).number;
  return new Map(
    incidents
      .toSorted((a, b) => placeOf(a) - placeOf(b))
      .map((incident) => {
        const { nodes, timeline } = incident;
        const weights = once.weightsOf(
          incident,
          (stack) => frames[nodeFrames[nodes[stack]]].kind === 'idle',
        );
        return [incident, weights === incident.weights ? incident : { nodes, weights, timeline }];
      }),
  );
}

/** @param {Report} report @param {Map<Incident, Stacks>} counted @returns {Running} */
function runningOf({ parents, nodeFrames, texts }, counted) {
  /** @type {Running} */
  const running = { ran: new Map(), delay: [] };
  /** @type {Delays<Incident>} */
  const delays = new Delays((incident, weights, delayed) => {
    const { nodes, timeline } = incident;
    running.ran.set(incident, { nodes, weights, timeline });
    if (delayed.length > 0) running.delay.push({ nodes, weights: delayed });
  });
  const tree = { parent: parents, frame: nodeFrames, frames: texts };
  for (const [incident, { weights }] of [...counted].sort(([a], [b]) => a.at - b.at))
    delays.add(incident, weights, tree);
  delays.finish();
  return running;
}

/** @param {Pick<Stacks, 'weights'>} stacks */
const totalOf = ({ weights }) => weights.reduce((sum, weight) => sum + weight, 0);

/**
 * @param {Report} report
 * @param {{ filtered: Incident[], ids: string[] }} found By the filter, within the time range.
 * @param {State} state
 * @param {string[]} keys The chosen problem's.
 * @returns {Selection}
 */
function select(report, { filtered, ids }, state, keys) {
  const { records, plain, filters } = report;
  const { filter, range, record: id } = state;
  // An id finds its request, whatever else was chosen.
  const { label, problem } = ids.length > 0 ? { label: '', problem: '' } : state;
  let listed = label ? withLabel(filtered, label) : filtered;
  if (problem)
    listed = listed.filter(({ parts }) =>
      parts.some((one) => keys.includes(problemKey(one) ?? '')),
    );
  const chosen = id
    ? records.filter(({ parts }) => parts.some(({ header }) => header.id === id)).slice(0, 1)
    : listed;

  const narrowed = Boolean(filter.trim() || range.length || label || problem || id);
  const counted = countedOnce(report, chosen);
  const stacks = [...counted.values(), ...(narrowed ? [] : plain)];
  const shares = new Map(
    Array.from(counted, ([incident, own]) => [
      incident,
      own === incident ? 1 : totalOf(own) / (totalOf(incident) || 1),
    ]),
  );
  const alone = stacks.length === 1;
  const timed = alone && stacks[0].timeline.length > 0 ? stacks[0] : undefined;
  const single = alone ? chosen[0] : undefined;
  const match = single && matchIn(single, [...ids, ...(filters.ids ?? [])]);
  /** @type {Running | undefined} */
  let known;
  const running = () => {
    known ??= runningOf(report, counted);
    return known;
  };
  return { filtered, listed, chosen, narrowed, stacks, shares, running, timed, single, match };
}

module.exports = { countedOnce, runningOf, select, totalOf, withLabel };
