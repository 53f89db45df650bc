// One run, from start() to stop(). It wires the engine, the requests and the triggers together.

const { cut } = require('./arguments');
const { now } = require('./clock');
const { addon } = require('./engine/binary');
const { watchExecve } = require('./host/execve');
const { Recorder } = require('./engine/recorder');
const { renewWhenGrown } = require('./engine/renewal');
const { keepTickShape } = require('./host/tick-shape');
const { followRequests } = require('./requests');
const { resolveAttribution } = require('./requests/owners/default');
const { labelOfFailed, track } = require('./requests/track');
const { watchCrashes } = require('./triggers/crash');
const { describeError } = require('./triggers/error');
const { Incidents } = require('./triggers/incidents');
const { watchSignal, watchSignalListeners } = require('./triggers/signal');
const { watchStartUp } = require('./triggers/startup');

/** @import { DumpResult, ProfileRecord, Stats } from '../index' */
/** @import { CheckedAnnotation, CheckedWindow } from './arguments' */
/** @import { Crash } from './triggers/crash' */

const CRASH_WINDOW_MS = 5000;

class Run {
  #recorder;
  #incidents;
  #workload;
  #http;
  #crashes;
  /** What undoes each part. @type {(() => void)[]} */
  #undo = [];
  #onExit = (/** @type {number} */ code) => this.#flushNow(code);

  /**
   * @param {ReturnType<typeof import('./options').checkOptions>} options
   * @param {import('./engine/listeners').Listeners} listeners
   */
  constructor(options, listeners) {
    keepTickShape();
    const settings = { ...options, ...resolveAttribution(options) };
    const recorder = new Recorder(settings, listeners);
    const { workload, http, stop } = followRequests(settings, recorder, (slow) =>
      this.#incidents.add(slow),
    );
    const startUp = watchStartUp(
      () => workload.firstAt,
      (error) => recorder.warnings.channelFailed(error),
    );
    this.#recorder = recorder;
    this.#workload = workload;
    this.#http = http;
    this.#incidents = new Incidents(settings, {
      beforeRelease() {
        workload.relabel();
        return addon.longTurns(recorder.handle) ?? [];
      },
      log: (subject, onId) =>
        recorder.log(subject, ({ header }) => header && onId?.(JSON.parse(header).id)),
      hold: (subject) => recorder.hold(subject),
      routeOf: (label) => workload.routes.of(label),
      isStartUp: startUp.isStartUp,
    });
    recorder.onStall = ({ since, until, turn, turnMs }) =>
      this.#incidents.add({ since, until, turn, turnMs });
    this.#crashes = watchCrashes((error) => {
      workload.relabel();
      const work = workload.owners?.current();
      const spell = addon.spellFrame.bind(null, recorder.handle);
      return {
        details: {
          label: work ? cut(work.name()) : labelOfFailed(error),
          tags: work?.tags,
          error: describeError(error, spell),
        },
        http: work?.http(),
        own: workload.ownersOfCurrent(),
      };
    });
    this.#undo.push(
      stop,
      startUp.stop,
      this.#crashes.stop,
      watchSignalListeners(() => addon.expectSignal(recorder.handle)),
      renewWhenGrown(() => addon.renew(recorder.handle)),
      watchExecve(
        () => this.#flushForExecve(),
        () => this.setPaused(workload.paused),
      ),
    );
    if (settings.signal) {
      const logAll = () => {
        workload.relabel();
        this.#logLast('signal', (this.counts().historyMs ?? 0) - 1);
      };
      this.#undo.push(watchSignal(settings.signal, logAll));
    }
    process.on('exit', this.#onExit);
  }

  /** @param {CheckedWindow} window @returns {Promise<DumpResult>} */
  dump(window) {
    return new Promise((resolve) => {
      this.#recorder.log(this.#manual(window), ({ error, header = '' }) => {
        resolve(
          error ? { written: false, reason: error } : { written: true, ...JSON.parse(header) },
        );
      });
    });
  }

  /** @param {CheckedWindow} window @returns {Promise<ProfileRecord | null>} */
  capture(window) {
    return new Promise((resolve) => {
      this.#recorder.capture(this.#manual(window), ({ record }) =>
        resolve(record ? JSON.parse(record) : null),
      );
    });
  }

  /** @template T @param {string} label @param {() => T} fn @param {CheckedAnnotation} options */
  track(label, fn, options) {
    return track(this.#workload, label, fn, options);
  }

  /** @param {unknown} req @param {CheckedAnnotation} annotation */
  annotate(req, annotation) {
    const work = this.#http.find(req);
    if (work) this.#workload.annotate(work, annotation);
  }

  /** @param {boolean} paused */
  setPaused(paused) {
    this.#workload.paused = paused;
    addon.setSampling(this.#recorder.handle, !paused);
  }

  listenersChanged() {
    this.#recorder.listenersChanged();
  }

  /** @returns {Partial<Stats>} */
  counts() {
    return { ...addon.counts(this.#recorder.handle), suppressed: this.#incidents.suppressed };
  }

  /** Resolves with the final counts. */
  async stop() {
    this.setPaused(true);
    for (const undo of this.#undo) undo();
    // The last turn may prove to be a stall.
    const { error } = await this.#recorder.catchUp('barrier');
    this.#incidents.flush();
    if (!error) await this.#recorder.catchUp('flush');
    process.off('exit', this.#onExit);
    const counts = { ...this.counts(), ...this.#recorder.close() };
    return { ...counts, memoryBytes: 0, historyMs: 0 };
  }

  /** Stops sampling and writes what is held. Unlike an exit, execve() may fail, and the run go on. */
  #flushForExecve() {
    this.#recorder.drain(false);
    this.#incidents.flush();
    addon.drain(this.#recorder.handle, true, false);
  }

  /** @param {CheckedWindow} window @returns {import('./engine/recorder').Subject} */
  #manual({ since, until, label, tags }) {
    this.#workload.relabel();
    return {
      trigger: 'manual',
      since,
      until,
      details: { label, tags },
      own: this.#workload.ownersOfCurrent(),
    };
  }

  /** @param {'signal' | 'crash'} trigger @param {number} ms @param {Partial<Crash>} [about] */
  #logLast(trigger, ms, { until = now(), ...about } = {}) {
    if (!this.#workload.paused)
      this.#recorder.log({ trigger, since: until - ms, until, seenAt: until, ...about });
  }

  /** The process is about to end, and no callback will run again. @param {number} code */
  #flushNow(code) {
    this.#recorder.drain(false);
    this.#incidents.flush();
    const crash = this.#crashes.fatalOne(code);
    if (crash) this.#logLast('crash', CRASH_WINDOW_MS, crash);
    this.#recorder.drain(true);
  }
}

module.exports = { Run };
