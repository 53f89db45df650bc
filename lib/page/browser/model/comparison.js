// Chooses the other side of a comparison. The arithmetic is lib/analysis/compare.js's.

/** @import { Comparison, Incident, Report, Selection, Stacks, State } from '../types' */
const { Side, rates } = require('../../../analysis/compare');
const { withLabel } = require('./selection');

/** @param {Incident} incident */
const runAndLabel = ({ header: { id }, label }) => `${id.slice(0, id.lastIndexOf('-'))} ${label}`;

/**
 * A label's traffic is known for a whole run, so it says nothing about a few of that run's records.
 * @param {Incident[]} records
 * @param {Incident[]} chosen
 */
function splitsTraffic(records, chosen) {
  const series = new Set(chosen.map(runAndLabel));
  return records.filter((record) => series.has(runAndLabel(record))).length > chosen.length;
}

/**
 * An incident as the log's records, which is how the commands count it.
 * @param {Incident} incident
 */
function asLogged(incident) {
  const { parts, hang } = incident;
  return parts.map(({ header }, i) => {
    const stacks = i === parts.length - 1 ? incident : i === 0 && hang;
    return { nodes: [], weights: [], ...stacks, header };
  });
}

/**
 * @param {(Incident | Stacks)[]} sources
 * @param {{ gaps?: boolean, perRequest: boolean, perIncident: boolean }} options
 */
function sideOf(sources, { gaps, perRequest, perIncident }) {
  const side = new Side({ gaps });
  for (const source of sources) {
    const entries = 'parts' in source && !perIncident ? asLogged(source) : [source];
    for (const entry of entries) side.add(entry);
  }
  side.hasRoutes &&= perRequest;
  return side;
}

/**
 * Those of `others` that have a label of the selection's.
 * @param {Incident[]} others
 * @param {Selection} selection
 * @param {State} state
 */
function counterparts(others, { chosen }, { label, record }) {
  if (label && !record) return withLabel(others, label);
  const labels = new Set(chosen.map((each) => each.label));
  return others.filter((each) => labels.has(each.label));
}

/**
 * What a selection is set against. One route's functions would all look new beside other routes',
 * so a narrowed selection is set against its own labels.
 * @param {Report} report
 * @param {Selection} selection
 * @param {State} state
 * @returns {{ name: string, unit: string, sources: Stacks[], narrowed: boolean } | undefined}
 */
function otherSide({ baseline, records, unit }, selection, state) {
  if (state.diff === 'baseline' && baseline) {
    const narrowed = selection.narrowed && baseline.records.length > 0;
    const sources = narrowed
      ? counterparts(baseline.records, selection, state)
      : [...baseline.records, ...baseline.plain];
    return { name: baseline.sources[0], unit: baseline.unit, sources, narrowed };
  }
  if (state.diff !== 'rest' || selection.chosen.length === records.length) return undefined;
  const chosen = new Set(selection.chosen);
  const rest = records.filter((record) => !chosen.has(record));
  const alike = counterparts(rest, selection, state);
  const narrowed = alike.length > 0 && alike.length < rest.length;
  return { name: 'the rest', unit, sources: narrowed ? alike : rest, narrowed };
}

/**
 * @param {Report} report
 * @param {Selection} selection
 * @param {State} state
 * @returns {{ against?: Comparison, notCompared?: string }}
 */
function compare(report, selection, state) {
  const other = selection.stacks.length > 0 && otherSide(report, selection, state);
  if (!other) return {};
  const { name, unit, sources, narrowed } = other;
  if (sources.length === 0) {
    return { notCompared: `Not compared: ${name} has no record with the selection’s labels.` };
  }

  const split = selection.narrowed && splitsTraffic(report.records, selection.chosen);
  const perIncident = state.record !== '';
  const own = selection.narrowed ? selection.chosen : [...selection.chosen, ...report.plain];
  const options = {
    gaps: report.filters.gaps || split,
    perRequest: !split && !perIncident,
    perIncident,
  };
  const [there, here] = [sources, own].map((each) => sideOf(each, options));
  const { per, before, after, requests } = rates(there, here);
  const counts = requests ?? { before: there.records, after: here.records };
  return { against: { name, unit, per, before, after, counts, narrowed } };
}

module.exports = { compare };
