// Chooses the other side of a comparison. The arithmetic is lib/analysis/compare.js's.

/** @import { Comparison, Incident, Report, Selection, Stacks, State } from '../types' */
const { Side, rates } = require('../../../analysis/compare');
const { splitId } = require('../../../format/ids');
const { Finder, hasTime } = require('./query');
const { countedOnce, runningOf, withLabel } = require('./selection');

/** @param {Incident} incident */
const runAndLabel = ({ header: { id }, label }) => `${splitId(id).run} ${label}`;

/** Those and all others of their runs and labels. @param {Incident[]} records @param {Incident[]} some */
function wholeSeries(records, some) {
  const series = new Set(some.map(runAndLabel));
  return records.filter((record) => series.has(runAndLabel(record)));
}

/**
 * A label's traffic is known for a whole run, so it says nothing about a few of that run's records.
 * @param {Incident[]} records
 * @param {Incident[]} chosen
 */
function splitsTraffic(records, chosen) {
  return wholeSeries(records, chosen).length > chosen.length;
}

/**
 * Unless `perIncident`, a hang counts as the records that the log has of it, as it does in the commands.
 * @param {Report} report
 * @param {(Incident | Stacks)[]} sources
 * @param {{ gaps?: boolean, perRequest: boolean, perIncident: boolean }} options
 */
function sideOf(report, sources, { gaps, perRequest, perIncident }) {
  const side = new Side({ gaps });
  for (const source of sources) if (!('parts' in source)) side.add(source);
  const counted = countedOnce(
    report,
    sources.filter((source) => 'parts' in source),
  );
  for (const [{ header, parts }, { nodes, weights }] of runningOf(report, counted).ran) {
    for (const part of perIncident ? [] : parts.slice(0, -1))
      side.add({ header: part.header, nodes: [], weights: [] });
    side.add({ header: perIncident ? header : parts[parts.length - 1].header, nodes, weights });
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
 * @returns {{ name: string, unit: string, sources: Stacks[], narrowed: boolean, filtered?: boolean } | undefined}
 */
function otherSide({ baseline, records, unit }, selection, state) {
  if (state.diff === 'baseline' && baseline) {
    const narrowed = selection.narrowed && baseline.records.length > 0;
    // The same words choose on both sides. A time or an id finds nothing there.
    const { found } = new Finder(baseline.records).find(state.filter, state.zone);
    const filtered = found.length > 0 && !state.record;
    const sources = narrowed
      ? counterparts(filtered ? found : baseline.records, selection, state)
      : [...baseline.records, ...baseline.plain];
    return { name: baseline.sources[0], unit: baseline.unit, sources, narrowed, filtered };
  }
  if (state.diff !== 'rest' || selection.chosen.length === records.length) return undefined;
  const chosen = new Set(selection.chosen);
  const rest = records.filter((record) => !chosen.has(record));
  const alike = counterparts(rest, selection, state);
  const narrowed = alike.length > 0 && alike.length < rest.length;
  return { name: 'the rest', unit, sources: narrowed ? alike : rest, narrowed };
}

/**
 * Where words, a label or a problem chose records of some runs, and other runs have their labels too:
 * all records of those labels on each side. They can be compared per request, whichever of them were chosen.
 * @param {Report} report @param {Selection} selection @param {State} state
 * @returns {Incident[][] | undefined} This side, and the other.
 */
function likeForLike(
  { records, baseline },
  { chosen, narrowed },
  { diff, record, range, filter, zone },
) {
  if (!narrowed || record || range.length > 0 || hasTime(filter)) return undefined;
  const runOf = (/** @type {Incident} */ { header }) => splitId(header.id).run;
  const runs = new Set(chosen.map(runOf));
  const terms = filter.toLowerCase().split(/\s+/);
  const isNamed = (/** @type {Incident} */ { header: { tags = {} } }) =>
    Object.entries(tags).some((tag) => terms.includes(tag.join('=').toLowerCase()));
  const found =
    diff === 'baseline' &&
    new Finder(baseline?.records ?? []).find(
      terms.filter((term) => term.includes('=')).join(' '),
      zone,
    ).found;
  const others = found
    ? found.length > 0
      ? found
      : (baseline?.records ?? [])
    : records.filter((one) => !runs.has(runOf(one)) && !isNamed(one));
  const [ours, theirs] = [chosen, others].map(
    (side) => new Set(side.filter(({ header }) => header.route).map(({ label }) => label)),
  );
  const sides = [wholeSeries(records, chosen), others].map((side) =>
    side.filter(({ label }) => ours.has(label) && theirs.has(label)),
  );
  return sides[1].length > 0 ? sides : undefined;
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
  const alike = likeForLike(report, selection, state);
  const { name, unit } = other;
  const [sources, narrowed] = alike ? [alike[1], true] : [other.sources, other.narrowed];
  if (sources.length === 0) {
    return { notCompared: `Not compared: ${name} has no record with the selection’s labels.` };
  }

  const split = !alike && selection.narrowed && splitsTraffic(report.records, selection.chosen);
  const perIncident = state.record !== '';
  const own =
    alike?.[0] ?? (selection.narrowed ? selection.chosen : [...selection.chosen, ...report.plain]);
  const options = {
    gaps: report.filters.gaps || split,
    perRequest: !split && !perIncident,
    perIncident,
  };
  const [there, here] = [sources, own].map((each) => sideOf(report, each, options));
  const { per, before, after, requests } = rates(there, here);
  const unlike =
    state.diff === 'baseline' &&
    split &&
    (!other.filtered || state.range.length > 0 || state.problem !== '');
  const counts = requests ?? { before: there.records, after: here.records };
  return { against: { name, unit, per, before, after, counts, narrowed, unlike } };
}

module.exports = { compare };
