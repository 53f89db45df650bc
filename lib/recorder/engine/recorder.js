// The native recorder as JavaScript uses it: asks it for records, and passes on what comes back.

const { mergeTags } = require('../arguments');
const { clearTimeout, now, setTimeout } = require('../clock');
const { guard } = require('../guard');
const { Activities } = require('./activities');
const { addon } = require('./binary');
const { detailsOf } = require('./details');
const { open } = require('./open');
const { Pending } = require('./pending');
const { Traffic } = require('./traffic');
const { Warnings } = require('./warnings');

/** @import { HttpDetails, Trigger } from '../../index' */
/** @import { JobKind, NativeJob, Outcomes, Stall, Story } from './native' */
/** @import { Result } from './pending' */

/**
 * What a record is to be about.
 * @typedef {object} Subject
 * @property {Trigger} trigger
 * @property {number} since
 * @property {number} until
 * @property {number} [seenAt] The history reaches back from here, by default from now.
 * @property {import('./details').Details} [details]
 * @property {Omit<HttpDetails, 'lagMs'>} [http]
 * @property {number[]} [own] The owners whose samples are the record's own.
 * @property {Story} [story] With it, the record tells the request's time and not the thread's.
 * @property {Pick<Stall, 'turn' | 'turnMs'>} [stall]
 * @property {boolean} [reminder] It is written only if there are lost records to tell of.
 */

/** A record that timed out this recently may have held the exit already. */
const JUST_TIMED_OUT_MS = 100;

/** How often the log is tried, while it has not been told of records that were lost. */
const REMIND_MS = 3000;

class Recorder {
  /** @type {(stall: Stall) => void} */
  onStall = () => {};
  /** `windowprof dump` has asked for a record. */
  onDump = () => {};
  traffic = new Traffic();
  /** Its one element is 1 if there has been a tick since takeRunners(). */
  ticked = new Uint32Array(1);

  #settings;
  #listeners;
  #opened;
  #pending = new Pending(addon.patienceMs);
  #timedOutAt = -Infinity;
  /** No callback will run again, so nothing may be put off. */
  #exiting = false;
  /** @type {NodeJS.Timeout | undefined} */
  #reminder;
  /** @type {import('./verdicts').Verdicts | undefined} */
  #verdicts;

  /** @param {import('../options').Settings} settings @param {import('./listeners').Listeners} listeners */
  constructor(settings, listeners) {
    this.#settings = settings;
    this.#listeners = listeners;
    this.warnings = new Warnings(listeners, () => this.#exiting);
    const slots = Math.min(Math.floor(settings.maxMemoryMb * 128), 1024);
    this.requests = new Activities(slots);
    this.calls = new Activities(slots);
    this.#opened = open(settings, {
      requests: this.requests.buffer,
      calls: this.calls.buffer,
      traffic: this.traffic.buffer,
      ticked: this.ticked.buffer,
      onOutcomes: guard((outcomes) => this.#onOutcomes(outcomes)),
    });
    this.handle = this.#opened.handle;
    this.waitsBytes = this.#opened.waitsBytes;
    this.routesBytes = this.#opened.routesBytes;
    this.ownPackages = this.#opened.own;
    try {
      if (settings.verdicts)
        this.#verdicts = new (require('./verdicts').Verdicts)(
          settings,
          this.#opened.place.thread,
          this.handle,
          this.warnings,
        );
    } catch (error) {
      addon.close(this.handle);
      throw error;
    }
    this.listenersChanged();
  }

  listenersChanged() {
    addon.setListening(
      this.handle,
      this.#listeners.of.record.length > 0 || Boolean(this.#verdicts),
    );
  }

  /** Appends a record. @param {Subject} subject @param {(result: Result) => void} [settle] */
  log(subject, settle) {
    this.#ask('log', subject, (result) => {
      if (result.error === 'timeout') {
        this.#timedOutAt = now();
        this.warnings.notWritten('timeout', this.#opened.logName);
      }
      settle?.(result);
    });
  }

  /** Tells the log of records that were lost, if no later record has. */
  remind() {
    if (!this.#reminder) return;
    clearTimeout(this.#reminder);
    this.#reminder = undefined;
    const time = now();
    const subject = { since: time, until: time, details: { folded: () => [] }, reminder: true };
    // Nobody waits for it, so it keeps no process alive.
    if (!addon.ask(this.handle, this.#job('log', 0, { trigger: 'counts', ...subject })))
      this.#onLoss('queue-full');
  }

  /** Adds to what is logged if this thread ends without notice, or with no subject clears that. @param {Subject} [subject] */
  hold(subject) {
    addon.hold(this.handle, subject && this.#job('log', 0, subject));
  }

  /** @param {Subject} subject @param {(result: Result) => void} settle */
  capture(subject, settle) {
    this.#ask('capture', subject, settle);
  }

  /**
   * Resolves when the recorder has caught up with the present, or the writer too.
   * @param {'barrier' | 'flush'} kind @returns {Promise<Result>}
   */
  catchUp(kind) {
    const time = now();
    return new Promise((resolve) =>
      this.#ask(kind, { trigger: 'manual', since: time, until: time }, resolve),
    );
  }

  /** Resolves when all is written. A queue that was full has room by then to tell what it lost. */
  async flush() {
    const { error } = await this.catchUp('flush');
    if (error || !this.#reminder) return;
    this.remind();
    await this.catchUp('flush');
  }

  /** For an exit: the same without the event loop. From then on records are written at once. @param {boolean} disk */
  drain(disk) {
    this.#exiting ||= disk;
    addon.drain(this.handle, disk, now() - this.#timedOutAt < JUST_TIMED_OUT_MS);
    this.#collect();
    this.#verdicts?.check(disk);
    if (disk) this.#pending.expire(Infinity);
  }

  /** Resolves when the verdict lines are out, or have had their time. */
  async flushVerdicts() {
    for (const until = now() + addon.patienceMs; this.#verdicts?.isWriting && now() < until; )
      await new Promise((resolve) => setTimeout(() => resolve(null), 5));
    this.#verdicts?.check(false);
  }

  /** Returns the final counts. */
  close() {
    this.#collect();
    clearTimeout(this.#reminder);
    const counts = addon.close(this.handle);
    this.#pending.expire(Infinity);
    return counts;
  }

  /** @param {JobKind} kind @param {number} ticket @param {Subject} subject @returns {NativeJob} */
  #job(kind, ticket, subject) {
    const { trigger, since, until, seenAt = now(), details, http, own, story, stall } = subject;
    const oldest = seenAt - this.#settings.historyMs;
    const tags = mergeTags(this.#settings.tags, details?.tags);
    const { place, maxRecordBytes } = this.#opened;
    const { json, requests } = detailsOf({ ...details, tags }, place, maxRecordBytes);
    return {
      kind: addon.jobKinds[kind],
      ticket,
      trigger: addon.triggers[trigger],
      since: Math.max(since, oldest),
      until: Math.max(until, oldest),
      clipped: since < oldest,
      label: details?.label,
      details: json,
      requests: requests + Number(trigger === 'slow' && !details?.afterMs),
      reminder: subject.reminder ?? false,
      http: http && JSON.stringify(http),
      own: own && Uint32Array.from(own).sort(),
      story,
      turn: stall?.turn ?? 0,
      turnMs: stall?.turnMs ?? 0,
    };
  }

  /** @param {JobKind} kind @param {Subject} subject @param {(result: Result) => void} settle */
  #ask(kind, subject, settle) {
    const ticket = this.#pending.add(settle);
    if (!addon.ask(this.handle, this.#job(kind, ticket, subject))) {
      this.#pending.settle(ticket, { error: 'queue-full' });
      this.#onLoss('queue-full');
    } else if (this.#exiting) {
      this.drain(true);
    }
  }

  /** @param {string} reason */
  #onLoss(reason) {
    this.warnings.notWritten(reason, this.#opened.logName);
    this.#reminder ??= setTimeout(() => this.remind(), REMIND_MS).unref();
  }

  #collect() {
    const outcomes = addon.collect(this.handle);
    if (outcomes) this.#onOutcomes(outcomes);
  }

  /** @param {Outcomes} outcomes */
  #onOutcomes(outcomes) {
    for (const outcome of outcomes) {
      if (outcome.error === 'ENOBUFS') outcome.error = 'queue-full';
      if (outcome.error) this.#onLoss(outcome.error);
      if (outcome.kind === addon.jobKinds.stall) this.onStall(outcome);
      if (outcome.kind === addon.jobKinds.log && outcome.record) {
        const onError = (/** @type {unknown} */ error) => this.warnings.listenerFailed(error);
        const record = JSON.parse(outcome.record);
        guard(() => this.#verdicts?.add(record))();
        this.#listeners.emit('record', record, onError);
      }
      this.#pending.settle(outcome.ticket, outcome);
    }
    for (const [trouble, bit] of Object.entries(addon.troubles)) {
      if (!(outcomes.troubles & (1 << bit))) continue;
      if (trouble === 'dump') this.onDump();
      else this.warnings.trouble(trouble);
    }
  }
}

module.exports = { Recorder };
