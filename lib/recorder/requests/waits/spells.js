// Decides when promise hooks are on. Each of their events costs about 300 ns, for every request, so
// they come in spells, for three reasons that each have a limit:
//
// - A *wake*: a long call has just ended, and its `await` is about to resume.
// - A *vigil*: an old request waits for something that no call tells of.
// - A *scout* is running (scouts.js).
//
// An *episode* is what runs until the loop's next check phase.

const { now, setImmediate } = require('../../clock');
const { PromiseEvents } = require('../../host/promises');
const { Budget } = require('../budget');

const SHARE = 0.002;
const EVENT_MS = 0.0003;
const SWITCH_MS = 0.005;
const EVENTS_PER_CHECK = 500;

/** A driver may settle its promise a turn or two after the reply. */
const WAKE_EPISODES = 3;

/** A vigil begins only with this much to spare, since each change has a cost. */
const HEADROOM = 0.15;

/** A vigil with this floor or more is for a request that will most likely prove fast. */
const OFF_CHANCE = 0.4;

/** Four times what the budget earns. */
const FAR_TOO_MANY_EVENTS_PER_MS = (4 * SHARE) / EVENT_MS;

class Spells {
  episode = 1;
  /** Since when the hooks have been on without a break, or Infinity. */
  onSince = Infinity;
  /** How full the budget must be for the most deserving vigil. Infinity if none is wanted. */
  vigilFloor = Infinity;
  /** How many scouts want to hear. */
  scouts = 0;
  scoutBudget = new Budget(0.002, 20);
  onEpisodeEnd = () => {};
  /**
   * What share of its threshold a request must have lasted for its call to set off hooks. Once they have
   * been on, V8 never optimizes promises as well again, so the first time takes more.
   */
  leastAge = 0.7;

  #budget = new Budget(SHARE, 150);
  /** The events that are not yet paid for, and all those of this spell. */
  #count = 0;
  #heard = 0;
  #wakes = 0;
  #lastWakeEpisode = 0;
  #isEnding = false;
  #endEpisode;
  #host;

  /** @param {import('../../host/registry').Registry} host @param {import('../../host/promises').Listener} listener */
  constructor(host, listener) {
    this.#host = host;
    this.events = new PromiseEvents(host, listener);
    this.#endEpisode = host.guard(() => {
      this.#isEnding = false;
      if (++this.episode > this.#lastWakeEpisode) this.#wakes = 0;
      this.events.forget();
      this.onEpisodeEnd();
      this.tune(now());
      if (this.#wakes > 0) this.endEpisodeSoon();
    });
  }

  /** For each event. */
  count() {
    if (++this.#count >= EVENTS_PER_CHECK) this.tune(now());
  }

  /** @param {number} time */
  beginWake(time) {
    this.#wakes++;
    this.tune(time);
    this.#lastWakeEpisode = this.episode + WAKE_EPISODES - 1;
  }

  /** Its stack has been found. */
  endWake() {
    if (this.#wakes > 0 && --this.#wakes === 0) this.tune(now());
  }

  endEpisodeSoon() {
    if (this.#isEnding) return;
    this.#isEnding = true;
    setImmediate(this.#endEpisode);
  }

  /** Whether wakes have not run the budget into debt. @param {number} time */
  isSolvent(time) {
    return this.#budget.level(time) > -0.5;
  }

  /** Turns the hooks on or off. @param {number} time */
  tune(time) {
    const { on } = this.events;
    (this.scouts > 0 ? this.scoutBudget : this.#budget).spend(this.#count * EVENT_MS);
    this.#heard += this.#count;
    this.#count = 0;
    const wanted =
      this.#host.active &&
      (this.#wakes > 0 ||
        (this.scouts > 0 && this.scoutBudget.level(time) > 0) ||
        this.#budget.level(time) > this.vigilFloor + (on ? 0 : HEADROOM));
    if (wanted === on) return;
    const most = Math.max((time - this.onSince) * FAR_TOO_MANY_EVENTS_PER_MS, EVENTS_PER_CHECK);
    if (on && this.#heard > most && this.vigilFloor >= OFF_CHANCE && this.vigilFloor < Infinity)
      this.#budget.ration(this.vigilFloor, time);
    this.#heard = 0;
    this.#budget.spend(SWITCH_MS);
    this.leastAge = 0;
    this.onSince = wanted ? time : Infinity;
    if (wanted) this.events.listen();
    else this.events.ignore();
  }
}

module.exports = { OFF_CHANCE, Spells };
