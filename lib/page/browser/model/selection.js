/** @import { Incident, Report, Selection, State } from '../types' */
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
 * @param {Report} report
 * @param {{ filtered: Incident[], ids: string[] }} found By the filter, within the time range.
 * @param {State} state
 * @returns {Selection}
 */
function select({ records, plain, filters }, { filtered, ids }, state) {
  const { filter, range, label, problem, record: id } = state;
  let listed = label ? withLabel(filtered, label) : filtered;
  if (problem)
    listed = listed.filter(({ parts }) => parts.some((one) => problemKey(one) === problem));
  const chosen = id
    ? records.filter(({ parts }) => parts.some(({ header }) => header.id === id)).slice(0, 1)
    : listed;

  const narrowed = Boolean(filter.trim() || range.length || label || problem || id);
  const shown = narrowed ? chosen : [...chosen, ...plain];
  const alone = shown.length === 1;
  // A sum holds every record of the log, as the commands' sums do.
  const stacks = alone ? shown : [...shown, ...chosen.flatMap(({ hang }) => hang ?? [])];
  const timed = alone && stacks[0].timeline.length > 0 ? stacks[0] : undefined;
  const single = alone ? chosen[0] : undefined;
  const match = single && matchIn(single, [...ids, ...(filters.ids ?? [])]);
  return { filtered, listed, chosen, narrowed, stacks, timed, single, match };
}

module.exports = { select, withLabel };
