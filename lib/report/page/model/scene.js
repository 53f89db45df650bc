/** @import { Comparison, Report, Scene, Selection, State } from '../types' */
const { backtraceTree } = require('./backtrace-tree');
const { follow } = require('./branches');
const { callTree } = require('./call-tree');
const { Profile } = require('./profile');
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
 * @param {Report} report
 * @param {Selection} selection
 * @param {string} diff
 * @returns {Comparison | undefined}
 */
function otherSide({ baseline, records, unit }, { chosen, stacks }, diff) {
  /** @type {(there: number) => Comparison['records']} */
  const counts = (there) =>
    there > 0 && chosen.length > 0 && chosen.length === stacks.length
      ? [chosen.length, there]
      : undefined;
  if (diff === 'baseline' && baseline) {
    return {
      name: baseline.source,
      unit: baseline.unit,
      stacks: [baseline],
      records: counts(baseline.records),
    };
  }
  if (diff !== 'rest' || chosen.length === records.length) return undefined;
  const isChosen = new Set(chosen);
  const rest = records.filter((record) => !isChosen.has(record));
  return { name: 'the rest', unit, stacks: rest, records: counts(rest.length) };
}

/**
 * Returns the function from a state to its scene. It redoes only the steps that a change touches,
 * so that a zoom or a search does not sum the records again.
 * @param {Report} report
 * @returns {(state: State, systemIsDark: boolean) => Scene}
 */
function sceneMaker(report) {
  const [selections, sides, profiles, roots, searches] = Array.from({ length: 5 }, remembering);

  return (state, systemIsDark) => {
    const { record, label, range, filter, mine, idle } = state;
    const selection = selections([record, label, String(range), filter], () =>
      select(report, state),
    );
    const { chosen, stacks } = selection;
    const usable = VIEWS.includes(state.view) && (state.view !== 'time' || selection.timed);
    const view = usable ? state.view : 'flame';
    const timed = view === 'time' ? selection.timed : undefined;

    const diff = timed ? '' : state.diff;
    const against = sides([selection, diff], () => otherSide(report, selection, diff));
    // Under different labels no frame would be on both sides of a comparison with the rest.
    const byLabel = state.split && chosen.length > 1 && !against && view !== 'functions';
    // Likewise [own], which only slow records have.
    const hide = against ? [...state.hide, '[own]'] : state.hide;
    const folding = { hide, mine, idle, split: byLabel || report.records.length === 0 };
    const profile = profiles(
      [selection, against, JSON.stringify(folding)],
      () => new Profile(report, stacks, folding, against),
    );

    const reversed = view === 'backtrace' || (view === 'flame' && state.reverse);
    const root = roots([profile, reversed, timed], () => {
      if (timed) return timeTree(profile, timed);
      return reversed ? backtraceTree(profile) : callTree(profile);
    });

    const found = searches([profile, state.search, state.regex], () => {
      if (!state.search) return {};
      try {
        return { matches: search(report.frames, profile, state.search, state.regex) };
      } catch (error) {
        return { searchError: /** @type {Error} */ (error).message };
      }
    });

    const zoomed = follow(root, state.zoom);
    const { at = 0, total } = zoomed;
    const span = state.span[1] > state.span[0] ? state.span : [at, at + total];
    const dark = state.theme ? state.theme === 'dark' : systemIsDark;
    return { state, selection, view, profile, root, zoomed, span, against, dark, ...found };
  };
}

module.exports = { sceneMaker, remembering };
