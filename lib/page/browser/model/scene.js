/** @import { Branch, Incident, Judged, Report, Scene, Selection, State } from '../types' */
const { LabelSummaries } = require('../../../analysis/label-summary');
const { addLeaves } = require('../../../analysis/leaves');
const { Problems } = require('../../../analysis/problems');
const { backtraceTree } = require('./backtrace-tree');
const { enclosing, follow } = require('./branches');
const { callTree } = require('./call-tree');
const { compare } = require('./comparison');
const { withLimited } = require('./limited');
const { Profile } = require('./profile');
const { Finder } = require('./query');
const { search } = require('./search');
const { select, totalOf } = require('./selection');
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
 * @param {Judged[]} records
 */
function summed(sum, records) {
  for (const record of records) sum.add(record);
  return sum.finish();
}

/** By each function's text, and by the one that it has in a comparison. @param {Report} report @param {Selection} selection */
function leavesOf({ frames, frameByText }, { shares, running }) {
  const sums = { lines: new Map(), tiers: new Map() };
  for (const [incident, stacks] of running().ran) {
    const share = shares.get(incident) ?? 1;
    const isShownElsewhere = totalOf(stacks) < totalOf(incident) * share - 1;
    for (const key of /** @type {const} */ (['lines', 'tiers'])) {
      for (const [text, leaf, ms, isBlocker] of incident.leaves[key]) {
        const compared = frames[frames[frameByText.get(text) ?? 0].comparedAs].text;
        for (const frame of isBlocker && isShownElsewhere ? [] : new Set([text, compared]))
          addLeaves(sums[key], [[frame, leaf, ms * share]]);
      }
    }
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

  const whole = remembering();
  const partsOf = (/** @type {Incident[]} */ incidents) => incidents.flatMap(({ parts }) => parts);
  /** The example of the problem that held a label longest. @param {string} label */
  function exampleOf(label) {
    const { problems } = whole([], () => summed(new Problems(), partsOf(report.records)));
    const waited = (/** @type {(typeof problems)[0]} */ { routes }) =>
      routes.find((route) => route.label === label)?.waitedMs ?? 0;
    return problems.filter(waited).sort((a, b) => waited(b) - waited(a))[0]?.exampleId;
  }

  return (state, systemIsDark) => {
    const { record, problem, label, range, filter, mine, idle } = state;
    const [from = -Infinity, to = Infinity] = range;
    const isInRange = (/** @type {Incident} */ { at, ms }) => at <= to && at + ms >= from;
    const passed = finds([filter, state.zone, String(range)], () => {
      const { found, ids } = finder.find(filter, state.zone);
      return { filtered: ids.length > 0 ? found : found.filter(isInRange), ids };
    });
    const gaps = report.filters.gaps || filter !== '';
    /** @param {Incident[]} incidents @param {boolean} arePicked */
    const counting = (incidents, arePicked) =>
      arePicked && passed.ids.length === 0
        ? withLimited(incidents, report.records.filter(isInRange), exampleOf)
        : partsOf(incidents);
    const ranking = () =>
      rankings([passed], () =>
        summed(new Problems({ gaps, wantsLabel }), counting(passed.filtered, filter !== '')),
      );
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
          return summed(
            new LabelSummaries({ gaps: gaps || problem !== '' }),
            counting(listed, filter + problem !== ''),
          );
        }),
      leaves: () => leafSums([selection], () => leavesOf(report, selection)),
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
    const reversed = view === 'backtrace' || (view === 'flame' && state.reverse);
    // These views add up a function's time wherever it is, so code that delayed many requests counts once.
    const byFunction = reversed || view === 'functions';
    const ran = () => [...selection.running().ran.values(), ...stacks.slice(chosen.length)];
    const profile = profiles(
      [selection, against, byFunction, JSON.stringify(folding)],
      () => new Profile(report, byFunction ? ran() : stacks, folding, against),
    );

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
