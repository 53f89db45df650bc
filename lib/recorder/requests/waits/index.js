// All that `awaits` turns on. Each sweep samples the open requests' calls. For a request that is nearly
// slow it also finds their functions, by the cheapest means that works.

const { cut } = require('../../arguments');
const { now } = require('../../clock');
const { addon } = require('../../engine/binary');
const { Family } = require('../family');
const { Awaits } = require('./awaits');
const { Call, SWEEP_MS, Wait } = require('./call');
const { Calls, MAX_CALLS } = require('./calls');
const { Holders } = require('./holders');
const { compact, sample } = require('./sample');
const { Sites } = require('./sites');
const { Stacks } = require('./stacks');
const { storyOf } = require('./story');
const { holding } = require('./unfinished');

/** @import { Kind } from './call' */
/** @import { Ending, Work } from '../work' */

/**
 * What the host lets us see.
 * @typedef {object} Senses
 * @property {import('../../host/contexts').Owners} owners
 * @property {typeof import('../../host/stacks').callSites} callSites
 * @property {typeof import('../../host/stacks').sitesAwaiting} sitesAwaiting
 * @property {(listener: (awaited?: object) => void) => import('../../host/promises').PromiseHook} promiseHook
 * @property {(calls: Calls) => (on: boolean) => void} resourceHook Stamps timers and the thread pool's work while it is on.
 */

/** A request is *old* from this share of its threshold on. Few that get so far prove fast. */
const OLD = 0.6;
/** One that has lasted this many thresholds may never go on, so the promise hook waits for it only out of what is spare. */
const STALE = 4;
/** A wait's holders are looked at once it is this share of the threshold. */
const HELD_UP = 0.25;

/** How many of its calls have their stack taken: after each look at an old request, and in one that is traced. */
const STACKS_PER_LOOK = 3;
const STACKS_PER_TRACE = 200;

/** With more requests than this in a second, they are so small that the hook on resources would add over a point of CPU. */
const MANY_REQUESTS = 2000;
const RATE_MS = 100;
/** It is then on only for this long after a slow request that it could have explained. */
const RESOURCES_MS = 60_000;

/** What one wait takes, and how many each request may keep. */
const WAIT_BYTES = 320;
const MOST_WAITS = 128;

const TIME_OUT_STATUSES = [408, 503, 504];

/** What a traced request that has nothing pending at all is said to wait for. */
const NOTHING = 'nothing';

/** @type {Kind} */
const FOR_CLIENT = {
  role: 'client',
  describe: (_, what) => what,
  isOpen: ({ work, detail }) => work?.stuckOnClient() === detail,
};

/** @type {Kind} */
const BORROWED = { role: 'call', describe: (_, what) => what };

class Waits {
  sites = new Sites();
  #polled = 0;
  #stepMs = SWEEP_MS;
  #room = MOST_WAITS;
  /** Since when the hook on resources has been on, or Infinity. */
  #resourcesSince = 0;
  #resourcesUntil = 0;
  /** How many fast requests have ended since when, and when those were last many. */
  #ended = 0;
  #countedAt = now();
  #busyAt = -Infinity;
  #turnResources;
  #recorder;
  #stacks;
  #holders;
  #awaits;

  /** @param {Senses} senses @param {import('../../engine/recorder').Recorder} recorder */
  constructor(senses, recorder) {
    this.#recorder = recorder;
    this.#stacks = new Stacks(senses, recorder);
    this.calls = new Calls(senses.owners, this.#stacks, recorder.handle);
    this.#holders = new Holders(this.calls, this.sites);
    this.#awaits = new Awaits(senses, this.calls, this.#stacks);
    this.#turnResources = senses.resourceHook(this.calls);
    this.#turnResources(true);
  }

  /** @param {Work} work Which is beginning, while some label is wanted. */
  consider(work) {
    const want =
      !work.parent && this.#stacks.budget.allows(work.start, true) && this.sites.pick(work);
    if (!want) return;
    const family = Family.of(work);
    family.isTraced = true;
    family.stacksAsked = STACKS_PER_TRACE;
    if (!want.awaits) return;
    this.#awaits.want(family, true);
    family.awaitsHeard = this.#awaits.tune(work.start);
  }

  /** @param {number} stepMs How long it takes the sweeps to come round. @param {number} open How many requests are. */
  beginSweep(stepMs, open) {
    this.#polled = addon.earliestReady(this.#recorder.handle, -1, Infinity);
    this.#stepMs = stepMs;
    const room = Math.floor((0.75 * this.#recorder.waitsBytes) / WAIT_BYTES / (open || 1)) || 1;
    this.#room = Math.min(room, MOST_WAITS);
    this.calls.room = room < MOST_WAITS ? room : MAX_CALLS;
  }

  /** @param {number} time @param {number} ended How many requests have since the last sweep. */
  endSweep(time, ended) {
    this.#awaits.tune(time);
    this.sites.tidy(time);
    this.#ended += ended;
    // At once, since V8 keeps the hook's code in what it optimizes meanwhile.
    const isBusy = this.#ended > (MANY_REQUESTS * RATE_MS) / 1000;
    if (!isBusy && time - this.#countedAt < RATE_MS) return;
    if (isBusy && time - this.#countedAt <= RATE_MS + this.#stepMs) this.#busyAt = time;
    this.#ended = 0;
    this.#countedAt = time;
    this.#tuneResources(time);
  }

  /** @param {number} time */
  #tuneResources(time) {
    const isOn = time - this.#busyAt > 10 * RATE_MS || time < this.#resourcesUntil;
    if (isOn === this.#resourcesSince < Infinity) return;
    this.#resourcesSince = isOn ? time : Infinity;
    this.#turnResources(isOn);
  }

  /** Returns how many calls that took. @param {Work} work Open. @param {number} time @param {number | false} slowMs Its threshold. */
  visit(work, time, slowMs) {
    const client = slowMs !== false && work.stuckOnClient();
    if (client && !work.family?.calls.some(({ detail }) => detail === client))
      this.calls.stampFor(work, FOR_CLIENT, undefined, client).caller = null;
    const isOld = slowMs !== false && time - work.start >= slowMs * OLD;
    const family = isOld ? Family.of(work) : work.family;
    if (!family) return 0;
    const count = family.calls.length;
    if (family.sampledAt < time)
      this.#sample(family, Math.max(time, family.calls.at(-1)?.start ?? 0), false);
    if (slowMs === false && work === family.root && family.open === 1) this.#awaits.drop(family);
    if (slowMs === false || family.studiedAt >= time) return count;
    const ms = time - (family.studiedAt || work.start);
    for (const call of family.calls)
      if (time - call.start >= slowMs * HELD_UP)
        this.#holders.vote(call, time, Math.min(ms, time - call.start));
    family.studiedAt = time;
    if (isOld) this.#findFunctions(work, family, time, slowMs, ms);
    else if (!this.#isNamed(family)) family.unnamedMs += Math.min(ms, 2 * this.#stepMs);
    return count;
  }

  /** @param {Family} family All of whose members have ended. @param {Work} last */
  close(family, last) {
    this.#awaits.drop(family);
    if (now() - last.start > RATE_MS) this.#ended--;
    if (!family.isTraced) return;
    const label = cut(last.name());
    for (const { what, stack } of family.waits) if (what) this.sites.learn(label, what, stack);
    for (const call of family.calls)
      if (call.caller && call.what) this.sites.learn(label, call.what, call.caller);
  }

  /** Where an open work waits, for `stuck`. @param {Work} work @param {string} label */
  placeOf(work, label) {
    const wait = this.#pendingOf(work, label, this.#openOf(work));
    const stack = wait && (wait.stack ?? this.sites.get(label, wait.what));
    this.#recorder.requests.setWaiting(work.slot, wait?.what ?? '');
    return {
      what: wait?.what,
      site: stack?.site,
      from: stack?.outerSite,
      pool: wait?.role === 'pool' ? wait.call : undefined,
    };
  }

  /** @param {Call} call For a pool. @param {number} time */
  holdersFor(call, time) {
    return call.isOpen
      ? this.#holders.of(call, time).map((group) => ({ ...group, what: call.what }))
      : [];
  }

  /**
   * Returns a function that gives the story of `work` as it stands now. It is best asked late, when the
   * label's other requests may have told a function that this one lacks.
   * @param {Work} work @param {string} label @param {number} since @param {Ending} ending @param {number} [status]
   */
  storyteller(work, label, since, ending, status = 0) {
    const until = now();
    const family = Family.of(work);
    for (const call of ending === 'done' ? family.calls : [])
      call.ended ||= call.kind === FOR_CLIENT && call.work === work;
    if (ending !== 'open') this.#sample(family, until, true);
    const isPending = ending === 'open' || ending === 'aborted';
    const inside = family.within(work);
    const ended = family.waits.filter((wait) => wait.until > since && inside(wait.work));
    // Or each of a deep nest of works would have to climb to them from the bottom.
    if (ending !== 'open') for (const wait of ended) wait.work = work.parent ?? work;
    const open = this.#openOf(work);
    if (isPending && !holding(open))
      open.push(...[this.#pendingOf(work, label, open) ?? []].flat());
    const ranMs = Math.max(work.ranUs, 0) / 1000;
    const outcome = {
      since,
      until,
      ranMs,
      isPending,
      saysTimeOut: TIME_OUT_STATUSES.includes(status),
    };
    const { coarse } = family;
    const tell = () => {
      const story = storyOf(ended, open, outcome, (what) => this.sites.get(label, what));
      story.coarse ||= coarse && story.places.some((place) => !place.site);
      return story;
    };
    let story = tell();
    const [place] = story.places;
    this.sites.learn(label, place?.what, place?.stack);
    const half = (until - since) / 2;
    // A time limit's timer, or a function that has resumed, only shows where to look.
    const isVague = !place || place.near || (place.timedOut && !place.what && !family.awaitsHeard);
    const isKnown =
      !isVague && story.waitedMs >= half && (place.site || place.wait.role === 'client');
    if (!isKnown && ranMs < half && !work.parent)
      this.#want(work, label, isVague || place.ms < half ? undefined : place.wait, until);
    let lacksSite = place && !place.site;
    return () => {
      if (!lacksSite || !this.sites.get(label, place.what)) return story;
      lacksSite = false;
      story = tell();
      return story;
    };
  }

  /** @param {Family} family @param {number} time @param {boolean} isLast */
  #sample(family, time, isLast) {
    if (family.calls.length > 0) sample(family, time, this.#polled, this.#stepMs, isLast);
    if (family.waits.length > this.#room) compact(family, this.#room);
  }

  /** @param {Work} work */
  #openOf(work) {
    const inside = work.family?.within(work);
    return (
      work.family?.calls.flatMap((call) =>
        call.work && inside?.(call.work) && call.isOpen ? Wait.of(call) : [],
      ) ?? []
    );
  }

  /** What holds an open work. Where that cannot be seen, it is where its label's traced requests are. @param {Work} work @param {string} label @param {Wait[]} open */
  #pendingOf(work, label, open) {
    const { family } = work;
    const wait = holding(open);
    // The `await` of a call that has just begun has not been read, and only outer ones are known.
    if (wait && !wait.stack && family?.awaitsHeard && wait.until - wait.from >= 2 * SWEEP_MS)
      wait.chain = holding(open.filter(({ role }) => role === 'await'))?.chain;
    // Which `await` is the innermost shows only once their promises have been read.
    if (wait?.role === 'await' && !wait.chain) return wait;
    // Where a request is only passing through says nothing of where others are stuck.
    const isStuck = now() - (wait?.from ?? work.start) > (work.age?.slowMs || Infinity);
    if (isStuck && family?.isTraced && wait?.stack && ['await', 'timer'].includes(wait.role))
      this.sites.learnUnseen(label, wait.what, wait.stack);
    if (isStuck && family?.awaitsHeard && !wait) this.sites.learnUnseen(label, NOTHING, undefined);
    if (wait?.stack) this.sites.learn(label, wait.what, wait.stack);
    const unseen = wait || !work.age ? undefined : this.sites.getUnseen(label);
    if (!unseen) return wait;
    const from =
      family?.waits.reduce((last, { until }) => Math.max(last, until), work.start) ?? work.start;
    return Object.assign(new Wait(new Call(BORROWED, work, undefined, unseen.what)), {
      from,
      chain: unseen.stack,
    });
  }

  /** Whether what holds a request has a function, or may yet get one with no promise hook. @param {Family} family */
  #isNamed(family) {
    const wait = family.calls.length > 0 ? holding(family.calls.map(Wait.of)) : undefined;
    return (
      wait !== undefined &&
      (Boolean(wait.stack) ||
        wait.caller !== null ||
        (wait.chain === undefined && Boolean(wait.call?.promise)))
    );
  }

  /** @param {Work} work Old. @param {Family} family @param {number} time @param {number} slowMs @param {number} ms Since the last look. */
  #findFunctions(work, family, time, slowMs, ms) {
    const wasNamed = this.#isNamed(family);
    let reads = family.awaitsHeard ? STACKS_PER_TRACE : STACKS_PER_LOOK;
    for (const call of family.calls) {
      const wait = Wait.of(call);
      // A timer's callback may be a promise's own resolving function.
      const awaited =
        call.promise ??
        (wait.role === 'timer' && !wait.purpose?.startsWith('r') ? call.detail : undefined);
      if (awaited && wait.chain === undefined && reads-- > 0)
        this.#stacks.read(wait, awaited, family);
    }
    family.stacksAsked = Math.max(family.stacksAsked, STACKS_PER_LOOK);
    const wait = holding(family.calls.map(Wait.of));
    const age = time - work.start;
    if (!wasNamed) family.unnamedMs += Math.min(ms, 2 * this.#stepMs);
    // Where timers went unseen, the hook on resources is tried first.
    const isUnnamed =
      !wasNamed &&
      work.start >= this.#resourcesSince &&
      family.unnamedMs - work.ranUs / 1000 >= Math.min(age, slowMs) / 2;
    const since =
      wait?.from ?? family.waits.reduce((last, { until }) => Math.max(last, until), work.start);
    // A gap lasts until a function resumes, even if a callback has made a call meanwhile.
    if (!family.unnamed || family.unnamed.call)
      family.unnamed = isUnnamed
        ? { call: wait?.call, since, tries: family.unnamed?.tries ?? 0 }
        : undefined;
    if (family.unnamed || (family.awaitsHeard && age < STALE * slowMs))
      this.#awaits.want(family, age < STALE * slowMs);
    else this.#awaits.drop(family);

    // Its label's next requests can tell while it still waits.
    const lacks = wait
      ? !wait.stack && !wait.call?.promise && wait.role !== 'client' && wait.role !== 'yield'
      : age >= slowMs && !wasNamed && family.unnamedMs >= age / 2;
    if (!lacks || family.hasAsked || work.parent) return;
    family.hasAsked = true;
    const label = cut(work.name());
    if (!(wait ? this.sites.get(label, wait.what) : this.sites.getUnseen(label)))
      this.#want(work, label, wait, time);
  }

  /** Has a label's next requests traced. @param {Work} work @param {string} label @param {Wait | undefined} wait What lacks a function, if that is known. @param {number} time */
  #want(work, label, wait, time) {
    const wasSeen = work.start >= this.#resourcesSince;
    if (!wait) {
      this.#resourcesUntil = time + RESOURCES_MS;
      this.#tuneResources(time);
    }
    this.sites.want(work, label, wait ? wait.caller === null : wasSeen);
  }
}

module.exports = { Waits };
