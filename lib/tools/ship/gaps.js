// Counts the records of files that were gone before they could be read. A record's id is RUN-N, and
// N counts up, so the next record of a run tells how many were missed. A capture() uses up a number
// too, which is why a gap counts only where files are known to be missing.

/**
 * `last` is the highest N that was dealt with. `cut` says that files have gone missing since.
 * @typedef {{ run: string, last: number, cut: boolean }} RunState
 */

const { splitId } = require('../../format/ids');

const MAX_RUNS = 200;
const MAX_RUN_LENGTH = 64;

/** @param {string} id */
function parseId(id) {
  const parts = splitId(id);
  return parts.run && parts.run.length <= MAX_RUN_LENGTH ? parts : undefined;
}

class Gaps {
  /** The one that wrote last comes last. @type {Map<string, RunState>} */
  #runs;

  /** @param {RunState[]} runs From an earlier `runs()`. */
  constructor(runs) {
    this.#runs = new Map(runs.map((state) => [state.run, { ...state }]));
  }

  runs() {
    return [...this.#runs.values()];
  }

  /** Files may be missing between what was dealt with and what comes next. */
  cut() {
    for (const state of this.#runs.values()) state.cut = true;
  }

  /**
   * Notes a record that was read, so that it is missed even if none of its run is ever sent.
   * @param {string} id
   * @param {boolean} afterCut Then a run that is new may have begun in the missing files.
   */
  expect(id, afterCut) {
    const parsed = parseId(id);
    if (!parsed || this.#runs.has(parsed.run)) return;
    this.#put({ run: parsed.run, last: afterCut ? 0 : parsed.number - 1, cut: afterCut });
  }

  /** A record was dealt with. Returns how many of its run were lost before it. @param {string} id */
  pass(id) {
    const parsed = parseId(id);
    const state = parsed && this.#runs.get(parsed.run);
    if (!state || parsed.number <= state.last) return 0;
    this.#put({ run: parsed.run, last: parsed.number, cut: false });
    return state.cut ? parsed.number - state.last - 1 : 0;
  }

  /** @param {RunState} state */
  #put(state) {
    this.#runs.delete(state.run);
    this.#runs.set(state.run, state);
    if (this.#runs.size > MAX_RUNS) this.#runs.delete(this.runs()[0].run);
  }
}

module.exports = { Gaps };
