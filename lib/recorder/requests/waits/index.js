// All that `awaits` turns on: keeps the watch on old requests, and tells their stories.

const { cut } = require('../../arguments');
const { now } = require('../../clock');
const { addon } = require('../../engine/binary');
const { Family } = require('../family');
const { Calls } = require('./calls');
const { PENDING, REJECTED } = require('./line');
const { Notebook } = require('./notebook');
const { holdersOf } = require('./pools');
const { Scouts } = require('./scouts');
const { OFF_CHANCE } = require('./spells');
const { Stacks } = require('./stacks');
const { stackOf, storyOf } = require('./story');
const { isSure, openWait, unfinishedWait, withUnfinished } = require('./unfinished');
const { Wait } = require('./wait');
const { Watch } = require('./watch');
const { Watcher } = require('./watcher');
const { CLIENT } = require('./words');

/** @import { Round } from '../crowds' */
/** @import { Group } from '../situation' */
/** @import { Ending, Work } from '../work' */

/** A family and its watch, with the waits that it keeps however full the notebook is. */
const BYTES_PER_FAMILY = 1200;

/** A scout that has made no promise for this long is waiting. */
const QUIET_MS = 10;

/**
 * For this long after scouts used up their budget, none is sent just to make a line exact, or for a
 * call that may still end and so be named by its wake.
 */
const SPARING_MS = 60_000;

class Waits {
  /** @type {Set<Family>} */
  #watched = new Set();
  /** The scouts that want the hooks on. @type {Set<Watch>} */
  #listening = new Set();
  /** Each pool's holders, as of one moment. @type {Map<unknown, Group[]>} */
  #holders = new Map();
  #holdersAt = 0;
  #sparingUntil = 0;
  #maxFamilies;
  #table;
  #sockets;
  #notebook;
  #watcher;
  #spells;

  /**
   * @param {import('../../host/registry').Registry} host @param {import('../../engine/recorder').Recorder} recorder
   * @param {import('../../host/contexts').Owners} owners @param {import('../../host/sockets').Sockets} sockets
   * @param {Watcher['onLongCall']} onLongCall
   */
  constructor(host, { handle, requests, waitsBytes }, owners, sockets, onLongCall) {
    const stacks = new Stacks(handle, waitsBytes * 0.05);
    this.#table = requests;
    this.#sockets = sockets;
    this.#maxFamilies = (waitsBytes * 0.55) / BYTES_PER_FAMILY;
    this.#notebook = new Notebook(waitsBytes * 0.4);
    const watcher = new Watcher(host, handle, owners, this.#notebook, stacks);
    this.#watcher = watcher;
    this.#spells = watcher.spells;
    this.scouts = new Scouts(host, stacks, watcher.budget);
    this.calls = new Calls(host, owners, sockets, watcher, this.#notebook);
    watcher.onLongCall = onLongCall;
    watcher.onAwait = (watch, promise) => this.scouts.note(watch, promise);
    this.#spells.onEpisodeEnd = () => {
      const time = now();
      for (const family of watcher.woken)
        if (family.watch) this.#askForVigil(family, family.watch, time);
      watcher.forget();
    };
  }

  /** @param {Work} work Which is beginning, while scouts are wanted. */
  consider(work) {
    if (work.parent || !this.scouts.picks(work)) return;
    const watch = Object.assign(new Watch(), { awaits: [] });
    Family.of(work).watch = watch;
    this.#listening.add(watch);
    this.#tune(work.start);
  }

  /** @param {Work} work Now old. @param {number} time @param {Round | undefined} round */
  watch(work, time, round) {
    const { age } = work;
    if (!age || age.slowMs === false) return;
    if (this.#watched.size >= this.#maxFamilies && !work.family?.watch) return;
    const family = Family.of(work);
    family.watch ??= new Watch();
    const { watch } = family;
    age.watched = true;
    watch.members++;
    watch.round = round;
    watch.slowMs = Math.min(watch.slowMs, Math.max(age.slowMs, 1));
    watch.since = Math.min(watch.since, time);
    this.#watched.add(family);
    this.#sockets.watching = true;
  }

  /** @param {Work} work */
  unwatch(work) {
    const family = Family.of(work);
    if (work.age) work.age.watched = false;
    if (!family.watch || --family.watch.members > 0) return;
    this.#watched.delete(family);
    if (family.watch.waking) this.#spells.endWake();
    family.watch.waking = undefined;
    if (this.#watched.size > 0) return;
    this.#sockets.watching = false;
    this.#spells.vigilFloor = Infinity;
    this.#spells.events.forget();
    this.#tune(now());
  }

  /** @param {Family} family All of whose members have ended. */
  close(family) {
    this.#notebook.close(family);
    if (!family.watch?.awaits) return;
    this.scouts.open.delete(family.root);
    if (this.#listening.delete(family.watch)) this.#tune(now());
  }

  /** @param {Work} work A piece of whose body has come. @param {object} socket @param {number} from When the last did. */
  onBody(work, socket, from) {
    // While the request waited for something else, the client held nothing up.
    const since = Math.max(from, work.family?.waits.at(-1)?.until ?? 0);
    if (work.family?.watch) this.#watcher.extend(work, CLIENT.upload, since, socket);
  }

  /** @param {number} time */
  sweep(time) {
    this.#spells.vigilFloor = Infinity;
    for (const family of this.#watched) {
      const watch = /** @type {Watch} */ (family.watch);
      this.#noteClient(family, watch, time);
      if (watch.awaits) this.#visitScout(family, watch, time);
      if (time - family.root.start >= watch.slowMs / 4) this.#visit(family, watch, time);
      this.#askForVigil(family, watch, time);
    }
    this.#tune(time);
  }

  /** Where an open work waits, for `stuck`. @param {Work} work @param {string} label @param {number} time */
  placeOf(work, label, time) {
    const wait =
      openWait(work, time) ?? (work.age ? this.scouts.likelyWait(work, label, time) : undefined);
    const stack = wait && stackOf(wait);
    return { what: wait?.what, site: stack?.site, from: stack?.outerSite };
  }

  /** Who has the connections of the pools that these wait for. @param {Work[]} works */
  holdersFor(works) {
    const time = now();
    const waits = works.flatMap(({ family }) => (family?.call?.kind === 'pool' ? family.call : []));
    const pools = new Map(waits.map((wait) => [wait.subject, wait]));
    return [...pools.values()].flatMap((wait) =>
      this.#holdersOf(wait, time).map((group) => ({ ...group, what: wait.what })),
    );
  }

  /**
   * Returns a function that gives the story of `work` as it stands now.
   * @param {Work} work @param {string} label @param {number} since @param {Ending} ending
   * @param {boolean} unwatched
   */
  storyteller(work, label, since, ending, unwatched) {
    const until = now();
    const { family } = work;
    if (family?.watch) this.#noteWake(family, family.watch, until);
    if (family?.watch?.cloggedAt) this.#noteClogged(family, family.watch, until);
    const unfinished =
      unfinishedWait(work, ending, until) ??
      (ending === 'open' ? this.scouts.likelyWait(work, label, until) : undefined);
    const all = family?.waits ?? [];
    /** @type {ReturnType<typeof storyOf> | undefined} */
    let story;
    const tell = () => {
      if (story) return story;
      const inside = family?.within(work);
      const waits = all.filter((wait) => wait.until <= until && inside?.(wait.work));
      story = storyOf(withUnfinished(waits, unfinished), since);
      story.coarse ||= family?.coarse || unwatched;
      return story;
    };
    if (work.parent || unwatched) return tell;
    const { places, waitedMs } = tell();
    const [place] = places;
    const round = family?.watch?.round;
    if (round && place?.site && waitedMs >= (until - since) / 2) {
      this.#endRound(round, work);
      return tell;
    }
    // Only a scout can do better for the next one.
    const isNearEnough = !place?.near || until < this.#sparingUntil;
    const isExact =
      place &&
      ((place.site && isNearEnough && !(family?.call && place.what === 'timer')) ||
        place.what?.startsWith('client '));
    if (!isExact && work.ranUs < (until - since) * 500) this.#wantScout(work, label, until);
    return tell;
  }

  /** The others that were watched in it now have nothing to add. @param {Round} round @param {Work} teller */
  #endRound(round, teller) {
    round.end();
    for (const family of this.#watched) {
      const { root, watch } = family;
      if (watch?.round !== round || watch.awaits || family.open > 1 || root === teller) continue;
      if (root.age?.watched) this.unwatch(root);
      if (watch.members > 0) continue;
      this.#table.setWaiting(root.slot, '');
      family.watch = null;
    }
  }

  /** @param {Work} work @param {string} label @param {number} time */
  #wantScout(work, label, time) {
    this.scouts.want(work, label);
    this.#tune(time);
  }

  /** @param {number} time */
  #tune(time) {
    const spells = this.#spells;
    spells.tune(time); // What has been heard so far is paid for as it was wanted.
    if (spells.scoutBudget.level(time) <= 0 && this.#listening.size > 0) {
      this.#listening.clear();
      this.#sparingUntil = time + SPARING_MS;
    }
    spells.scouts = this.#listening.size;
    spells.tune(time);
    this.scouts.allow(spells.scoutBudget.level(time) > 0.5, time);
  }

  /** For a family that is well on its way to being slow. @param {Family} family @param {Watch} watch @param {number} time */
  #visit(family, watch, time) {
    // A driver's own time-out may reject the promise and tell nobody else.
    if (family.call?.promise && addon.promiseState(family.call.promise) === REJECTED)
      this.calls.end(family.call, 'timeout');
    const { call, root } = family;
    if (watch.shown !== (call ?? undefined)) this.#table.setWaiting(root.slot, call?.what ?? '');
    watch.shown = call ?? undefined;
    if (call && time - call.from >= watch.slowMs / 4) {
      const floor = time - root.start >= watch.slowMs * 0.75 ? 0 : 0.75;
      if (call.promise && !call.found.read && this.#watcher.budget.level(time) > floor)
        this.scouts.readCall(call);
      if (call.kind === 'pool') call.found.holders = this.#holdersOf(call, time);
    }
    const movedAt = family.waits.at(-1)?.until ?? root.start;
    const mayWait = watch.round || (call && isSure(call) && time < this.#sparingUntil);
    const stuckMs = watch.slowMs * (mayWait ? 4 : 1);
    if (watch.hasAskedForScout || watch.awaits || time - movedAt < stuckMs) return;
    watch.hasAskedForScout = true;
    if (!call?.findings?.stack) this.scouts.want(root, cut(root.name()));
  }

  /** @param {Family} family @param {Watch} watch @param {number} time */
  #visitScout(family, watch, time) {
    this.#noteWake(family, watch, time);
    const awaits = watch.awaits ?? [];
    const quietMs =
      time - Math.max(awaits.at(-1)?.at ?? 0, family.waits.at(-1)?.until ?? 0, family.root.start);
    const hasHeardAll = this.#listening.has(watch);
    if (
      quietMs >= QUIET_MS &&
      watch.readCount !== awaits.length &&
      (hasHeardAll || awaits.length > 0)
    ) {
      watch.asleep = undefined;
      this.scouts.readScout(family, watch);
    }
    // Unheard, it may await again at any time.
    if (watch.asleep && !watch.asleep.stack && !hasHeardAll && quietMs < watch.slowMs)
      watch.asleep = undefined;
    if (quietMs >= watch.slowMs * 2) this.#listening.delete(watch);
  }

  /** An `await` that was read while it was pending may have ended, heard or not. @param {Family} family @param {Watch} watch @param {number} time */
  #noteWake(family, watch, time) {
    const { asleep } = watch;
    if (!asleep?.stack || addon.promiseState(asleep.promise) === PENDING) return;
    watch.asleep = undefined;
    const { stack, from } = asleep;
    const heard = family.waits.findLast(
      (wait) =>
        wait.until > from + QUIET_MS && (wait.from < from + QUIET_MS || wait.findings?.unseenStart),
    );
    if (heard && (heard.findings?.stack?.waiter ?? stack.waiter) === stack.waiter)
      Object.assign(heard.found, { stack, awaitedAt: from, unseenAwait: false });
    else if (!heard)
      this.#notebook.add(family, Wait.seen(family.root, undefined, from, time, { stack }));
  }

  /** Back-pressure has no event that is ours to hear, so it is sampled. @param {Family} family @param {Watch} watch @param {number} time */
  #noteClient(family, watch, time) {
    const isClogged = family.root.stuckOnClient() === CLIENT.download;
    if (isClogged && watch.cloggedAt) this.#noteClogged(family, watch, time);
    watch.cloggedAt = isClogged ? time : 0;
  }

  /** @param {Family} family @param {Watch} watch @param {number} time */
  #noteClogged(family, watch, time) {
    const last = family.waits.at(-1);
    if (last?.until === watch.cloggedAt && last.what === CLIENT.download) last.until = time;
    else this.#notebook.add(family, Wait.seen(family.root, CLIENT.download, watch.cloggedAt, time));
  }

  /**
   * Only hooks can hear the end of a wait that is no call. The nearer a request is to being slow, the
   * more of their budget it may use. One that has been silent for very long may stay so, and of a
   * crowd only the end need be heard.
   * @param {Family} family @param {Watch} watch @param {number} time
   */
  #askForVigil(family, watch, time) {
    const { call, root } = family;
    if (watch.members === 0 || (call && isSure(call)) || watch.cloggedAt) return;
    const age = (time - root.start) / watch.slowMs;
    if (call && age < this.#spells.leastAge) return;
    if (watch.round && age < 1) {
      family.coarse ||= !call;
      return;
    }
    const silence = (time - (family.waits.at(-1)?.until ?? root.start)) / watch.slowMs;
    const urgent = watch.round ? 0.2 : 0;
    const floor = call || age < 0.25 || silence > 4 ? 0.75 : age >= 0.75 ? urgent : OFF_CHANCE;
    if (floor < 0.75 && !this.#spells.events.on && age > 1) family.coarse = true;
    this.#spells.vigilFloor = Math.min(this.#spells.vigilFloor, floor);
  }

  /** @param {Wait} wait @param {number} time */
  #holdersOf(wait, time) {
    if (time - this.#holdersAt > 100) {
      this.#holders.clear();
      this.#holdersAt = time;
    }
    const holders =
      this.#holders.get(wait.subject) ??
      // A pool that only young requests wait for is just busy, and its holders are not worth a scout.
      holdersOf(wait, (holder, label) => wait.work.age && this.scouts.want(holder.work, label));
    this.#holders.set(wait.subject, holders);
    return holders;
  }
}

module.exports = { Waits };
