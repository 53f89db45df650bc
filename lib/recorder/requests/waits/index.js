// All that `awaits` turns on: the watcher of old requests, and the drivers' words for their waits.

const { now } = require('../../clock');
const { Calls } = require('./calls');
const { followDrivers } = require('../../host/libraries');
const { storyOf, Wait } = require('./story');
const { Watcher } = require('./watcher');

/** @import { Work } from '../work' */

class Waits {
  #stopDrivers;

  /**
   * @param {import('../../engine/recorder').Recorder} recorder @param {import('../owners').Owners} owners
   * @param {import('../owners/sockets').Sockets} sockets @param {(error: unknown) => void} onError
   */
  constructor(recorder, owners, sockets, onError) {
    this.watcher = new Watcher(recorder, owners, onError);
    this.calls = new Calls(owners, sockets, this.watcher, recorder.requests);
    sockets.onRead = (work, socket, from) => this.watcher.onRead(work, socket, from);
    this.#stopDrivers = followDrivers(this.calls, onError);
  }

  /**
   * Returns a function that gives the story of `work` as it stands now.
   * @param {Work} work
   * @param {boolean} unfinished It was cut off in the middle of whatever it has open.
   */
  storyteller(work, unfinished) {
    const until = now();
    const open = unfinished ? openWait(work, until) : undefined;
    const { family } = work;
    const all = family?.waits ?? [];
    return () => {
      const inside = family?.within(work);
      const waits = all.filter((wait) => wait.until <= until && inside?.(wait.work));
      const story = storyOf(open ? [...waits, open] : waits, work.start);
      story.coarse ||= family?.coarse || (waits.length === 0 && this.watcher.fullAt > work.start);
      return story;
    };
  }

  stop() {
    this.#stopDrivers();
    this.watcher.stop();
  }
}

/** @param {Work} work @param {number} until */
function openWait(work, until) {
  const { what, from = work.family?.waits.at(-1)?.until ?? work.family?.watchedAt } =
    work.call ?? work.stuckOnClient() ?? {};
  return what === undefined || from === undefined
    ? undefined
    : new Wait(work, what, from, until, until);
}

module.exports = { Waits };
