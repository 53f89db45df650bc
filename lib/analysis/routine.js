// Tells a route that is meant to take its time, such as a long poll, from one that has a problem.

/** @import { Judged } from './judge' */

/** One burst is no habit: so many must have come one after the other. */
const ROUNDS = 3;
/** A poll that finds news waiting is quick, so this many may be before any has been slow. */
const QUICK_POLLS = 10;

/** Where the median request takes this long, even the route's quick requests wait. */
const WAITING_MS = 100;
/** A wait that ends well after this long was meant. */
const MEANT_MS = 10_000;

class Routine {
  #isRuledOut = false;
  #rounds = 0;
  /** When the request that began the last round was half over. */
  #roundAt = 0;
  #isMostlySlow = false;

  /** The route has waited for nothing that can be named, most of the time and all along. */
  get isSo() {
    return !this.#isRuledOut && this.#isMostlySlow && this.#rounds >= ROUNDS;
  }

  /** @param {Judged} record Of a slow request. */
  add({ header: { route, http, start, ms, open }, cause, place }) {
    if (open || http?.open || http?.aborted) return;
    const isUnnamed = place ? !place.what || place.what === 'timer' : cause === 'idle';
    const { requests = Infinity, slow = 0, typicalMs = 0, normalMs } = route ?? {};
    const isMostlySlow = slow > requests / (typicalMs >= WAITING_MS ? 4 : 2);
    const mayPoll =
      (http?.method ?? 'GET') === 'GET' && (isMostlySlow || requests - slow <= QUICK_POLLS);
    this.#isRuledOut ||=
      !isUnnamed ||
      normalMs !== undefined ||
      !(mayPoll || slow === requests) ||
      (http?.status ?? 200) >= 400;
    this.#isMostlySlow = isMostlySlow;
    if (Date.parse(start) < this.#roundAt && !(ms >= MEANT_MS && slow === requests)) return;
    this.#rounds++;
    this.#roundAt = Date.parse(start) + ms / 2;
  }
}

module.exports = { Routine };
