/** @import { Branch, Incident, Judged, Report, Scene, Selection, State } from '../types' */
const { LabelSummaries } = require('../../../analysis/label-summary');
const { addLeaves } = require('../../../analysis/leaves');
const { Problems } = require('../../../analysis/problems');
const { backtraceTree } = require('./backtrace-tree');
const { enclosing, follow } = require('./branches');
const { callTree } = require('./call-tree');
const { compare } = require('./comparison');
const { Profile } = require('./profile');
const { Finder } = require('./query');
const { search } = require('./search');
const { select } = require('./selection');
const { timeTree } = require('./time-tree');

const VIEWS = ['flame', 'time', 'tree', 'backtrace', 'functions'];

/**
 * Returns a function that repeats its last answer for as long as `inputs` stay the same.
 * @returns {<T>(inputs: unknown[], compute: () => T) => T}
 */
function remembering() {
  /** @type {{ inputs: unknown[], value: any } | undefined} */
  let last;
  return (inputs, compute) => {
    if (!last || inputs.some((input, i) => input !== last?.inputs[i])) {
      last = { inputs, value: compute() };
    }
    return last.value;
  };
}

/**
 * The state's view, unless that one cannot be shown.
 * @param {State} state
 * @param {Selection} selection
 */
function viewOf({ view, problem, label }, { timed, single, chosen }) {
  if (view === 'problems') return problem || label || single || !chosen.length ? 'flame' : view;
  return VIEWS.includes(view) && (view !== 'time' || timed) ? view : 'flame';
}

/**
 * Has one of lib/analysis's sums take the log's records.
 * @template T
 * @param {{ add(record: Judged): void, finish(): T }} sum
 * @param {Incident[]} incidents
 */
function summed(sum, incidents) {
  for (const { parts } of incidents) for (const part of parts) sum.add(part);
  return sum.finish();
}

/** @param {Selection} selection */
function leavesOf({ shares }) {
  const sums = { lines: new Map(), tiers: new Map() };
  for (const [{ leaves }, share] of shares) {
    addLeaves(
      sums.lines,
      leaves.lines.map(([frame, line, ms]) => [frame, line, ms * share]),
    );
    addLeaves(
      sums.tiers,
      leaves.tiers.map(([frame, tier, ms]) => [frame, tier, ms * share]),
    );
  }
  return sums;
}

/**
 * @param {Branch} root
 * @param {State} state
 */
function zoomInTime(root, { span }) {
  if (!(span[1] > span[0])) return { zoomed: root, span: [0, root.total] };
  return { zoomed: enclosing(root, span), span, unzoom: { span: [] } };
}

/**
 * The zoom is the flame graph's. The tree that runs the same way shares it, and other views keep it.
 * @param {Profile} profile
 * @param {Branch} root
 * @param {string} view
 * @param {State} state
 */
function zoomByPath(profile, root, view, { zoom, reverse }) {
  const shared = view === 'flame' || view === (reverse ? 'backtrace' : 'tree');
  const zoomed = shared ? follow(profile, root, zoom) : root;
  return {
    zoomed,
    span: [],
    unzoom: view === 'flame' && zoomed !== root ? { zoom: [] } : undefined,
  };
}

/**
 * Returns the function from a state to its scene. It redoes only the steps that a change touches,
 * so that a zoom or a search does not sum the records again.
 * @param {Report} report
 * @returns {(state: State, systemIsDark: boolean) => Scene}
 */
function sceneMaker(report) {
  const [finds, selections, rankings, summaries, leafSums] = Array.from({ length: 5 }, remembering);
  const [sides, profiles, roots, searches, zooms] = Array.from({ length: 5 }, remembering);
  const finder = new Finder(report.records);
  const rankedLabels = report.filters.labels && new Set(report.filters.labels);
  const wantsLabel = (/** @type {string} */ label) => rankedLabels?.has(label) ?? true;

  return (state, systemIsDark) => {
    const { record, problem, label, range, filter, mine, idle } = state;
    const passed = finds([filter, state.zone, String(range)], () => {
      const [from = -Infinity, to = Infinity] = range;
      const { found, ids } = finder.find(filter, state.zone);
      return { filtered: found.filter(({ at, ms }) => at <= to && at + ms >= from), ids };
    });
    const gaps = report.filters.gaps || filter !== '';
    const ranking = () =>
      rankings([passed], () => summed(new Problems({ gaps, wantsLabel }), passed.filtered));
    const keys = problem
      ? (ranking().problems.find(({ key }) => key === problem)?.keys ?? [problem])
      : [];
    const selection = selections([passed, record, problem, label], () =>
      select(report, passed, state, keys),
    );
    const sums = {
      ranking,
      labels: () =>
        summaries([passed, problem], () => {
          const { listed } = select(report, passed, { ...state, label: '', record: '' }, keys);
          return summed(new LabelSummaries({ gaps: gaps || problem !== '' }), listed);
        }),
      leaves: () => leafSums([selection], () => leavesOf(selection)),
    };
    const { chosen, stacks } = selection;
    const view = viewOf(state, selection);
    const timed = view === 'time' ? selection.timed : undefined;

    const diff = timed || view === 'problems' ? '' : state.diff;
    const compared = sides([selection, diff], () => compare(report, selection, { ...state, diff }));
    const { against } = compared;
    // Under different labels no frame would be on both sides of a comparison with the rest.
    const split = state.split && chosen.length > 1 && !against && view !== 'functions';
    // Likewise [own], which only slow records have.
    const hide = against ? [...state.hide, '[own]'] : state.hide;
    const folding = { hide, mine, idle, split };
    const profile = profiles(
      [selection, against, JSON.stringify(folding)],
      () => new Profile(report, stacks, folding, against),
    );

    const reversed = view === 'backtrace' || (view === 'flame' && state.reverse);
    const root = roots([profile, reversed, timed], () => {
      if (timed) return timeTree(report, profile, timed);
      return reversed ? backtraceTree(profile) : callTree(profile);
    });

    const found = searches([profile, state.search, state.regex], () => {
      if (!state.search) return {};
      try {
        return { matches: search(report, profile, state.search, state.regex) };
      } catch (error) {
        return { searchError: /** @type {Error} */ (error).message };
      }
    });

    const zoom = timed
      ? zoomInTime(root, state)
      : zooms([root, view, String(state.zoom)], () => zoomByPath(profile, root, view, state));
    const dark = state.theme ? state.theme === 'dark' : systemIsDark;
    return { state, selection, view, profile, root, dark, ...sums, ...compared, ...zoom, ...found };
  };
}

module.exports = { sceneMaker, remembering };
