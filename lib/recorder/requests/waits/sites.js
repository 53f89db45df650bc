// Where each label's requests wait for each thing. A request whose own stack is not known borrows from
// here, and when nothing is known, the label's next requests are *traced*: each of their calls has its
// stack taken.

const { pathOf } = require('../labels/patterns');

/** @import { Work } from '../work' */
/** @import { Stack } from './stacks' */

/** All is forgotten this often, so that one odd request does not leave a place in doubt for good. */
const REMEMBER_MS = 60_000;
const MAX_PLACES = 2000;

const MAX_WANTED = 8;
const TRACED_PER_WANT = 2;
/** How many requests that only begin like a wanted label are named, before giving up on it. */
const MAX_TRIES = 500;

/** What a label's requests begin with: `GET /users/` for `GET /users/:id`. @param {Work} work @param {string} label */
function prefixOf(work, label) {
  const raw = work.rawName();
  const at = raw.indexOf(' ') + 1;
  const start = raw.slice(0, at) + pathOf(raw.slice(at));
  if (!label.startsWith(raw.slice(0, at))) return start; // Its path does not tell its label.
  let length = 0;
  while (length < start.length && start[length] === label[length]) length++;
  return start.slice(0, length);
}

class Sites {
  /** The labels whose next requests are to be traced. @type {Map<string, { prefix: string, left: number, tries: number, awaits: boolean }>} */
  wanted = new Map();
  /** Null where a label's requests disagree. @type {Map<string, { what?: string, stack?: Stack } | null>} */
  #places = new Map();
  #forgottenAt = 0;

  /** @param {string} label @param {string | undefined} what */
  get(label, what) {
    return this.#places.get(`${label}\n${what}`)?.stack;
  }

  /** @param {string} label @param {string | undefined} what @param {Stack | undefined} stack */
  learn(label, what, stack) {
    if (stack) this.#agree(`${label}\n${what}`, { what, stack });
  }

  /** Where those of a label's open requests are that could be seen only because they were traced. @param {string} label */
  getUnseen(label) {
    return this.#places.get(label) ?? undefined;
  }

  /** @param {string} label @param {string | undefined} what @param {Stack | undefined} stack */
  learnUnseen(label, what, stack) {
    this.#agree(label, { what, stack });
  }

  /** @param {Work} example @param {string} label @param {boolean} awaits A stack at each call will not be enough. */
  want(example, label, awaits) {
    if (this.wanted.get(label)?.awaits ?? false) return;
    if (this.wanted.size >= MAX_WANTED) this.wanted.delete(this.wanted.keys().next().value ?? '');
    this.wanted.set(label, {
      prefix: prefixOf(example, label),
      left: TRACED_PER_WANT,
      tries: MAX_TRIES,
      awaits,
    });
  }

  /** What is wanted of a work that is beginning, if anything. @param {Work} work */
  pick(work) {
    const raw = work.rawName();
    for (const [label, want] of this.wanted) {
      if (want.prefix === '' ? work.label !== label : !raw.startsWith(want.prefix)) continue;
      const fits = !label.startsWith(want.prefix) || work.name() === label;
      if (fits ? --want.left === 0 : --want.tries === 0) this.wanted.delete(label);
      if (fits) return want;
    }
  }

  /** Every request is compared with the labels that are wanted, so those are forgotten too. */
  tidy(/** @type {number} */ time) {
    if (time - this.#forgottenAt < REMEMBER_MS && this.#places.size < MAX_PLACES) return;
    this.#forgottenAt = time;
    this.#places.clear();
    for (const [label, want] of this.wanted) {
      want.tries >>= 4;
      if (want.tries === 0) this.wanted.delete(label);
    }
  }

  /** @param {string} key @param {{ what?: string, stack?: Stack }} place */
  #agree(key, place) {
    const known = this.#places.get(key);
    // The statement after an `await` is no other place than the `await` itself.
    const isSame =
      known?.stack?.near || place.stack?.near
        ? known?.stack?.steps[0].frame === place.stack?.steps[0].frame
        : known?.stack?.place === place.stack?.place;
    if (known === undefined) this.#places.set(key, place);
    else if (known && !(isSame && known.what === place.what)) this.#places.set(key, null);
  }
}

module.exports = { Sites };
