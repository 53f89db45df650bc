// One run, from start() to stop(). It wires the engine, the requests and the triggers together.
// A process that never serves a request or stalls never loads most of those.

// biome-ignore lint/plugin: a resource of our own changes nothing.
const { AsyncResource } = require('node:async_hooks');
const { cut } = require('./arguments');
const { now } = require('./clock');
const { addon } = require('./engine/binary');
const { mayShareOutput } = require('./engine/destination');
const { Recorder } = require('./engine/recorder');
const { renewWhenGrown } = require('./engine/renewal');
const { guard, reportFaultsTo } = require('./guard');
const { followArrivals } = require('./host/arrivals');
const { resolveAttribution } = require('./host/contexts/default');
const { watchExecve } = require('./host/execve');
const { followLibraries } = require('./host/libraries');
const { Registry } = require('./host/registry');
const { keepTickShape } = require('./host/tick-shape');
const { watchCrashes } = require('./triggers/crash');
const { describeError } = require('./triggers/error');
const { watchSignal, watchSignalListeners } = require('./triggers/signal');
const { watchStartUp } = require('./triggers/startup');

/** @import { DumpResult, ProfileRecord, Stats } from '../index' */
/** @import { CheckedAnnotation, CheckedWindow } from './arguments' */
/** @import { Crash } from './triggers/crash' */

const CRASH_WINDOW_MS = 5000;

class Run {
  #settings;
  #recorder;
  /** What is taken back as soon as it stops, and what only once its last record is out. */
  #host;
  #untilClosed;
  /** @type {ReturnType<typeof import('./host').followRequests> | undefined} */
  #loadedRequests;
  /** @type {import('./triggers/incidents').Incidents | undefined} */
  #loadedIncidents;
  #isStartUp;
  #crashes;
  #catchUp;
  #paused = false;
  /** A timer keeps the async context that made it, which must not be a request's. */
  #outside = new AsyncResource('windowprof');

  /**
   * @param {ReturnType<typeof import('./options').checkOptions>} options
   * @param {import('./engine/listeners').Listeners} listeners
   */
  constructor(options, listeners) {
    keepTickShape();
    const { trouble, ...attribution } = resolveAttribution(options);
    const settings = { ...options, ...attribution };
    const recorder = new Recorder(settings, listeners);
    reportFaultsTo(recorder.warnings);
    if (trouble) recorder.warnings.trouble(trouble);
    const host = new Registry();
    this.#settings = settings;
    this.#recorder = recorder;
    this.#host = host;
    this.#untilClosed = new Registry();

    if (addon.onDefaultLoop && [settings.file, settings.verdicts].some(mayShareOutput))
      this.#untilClosed.add('output', require('./host/output').followOutput(addon));
    this.#isStartUp = watchStartUp(host, () => this.#workload?.firstAt ?? Infinity);
    followArrivals(host, () => this.#requests);
    this.#catchUp = followLibraries(
      host,
      settings.attribute && settings.awaits,
      () => this.#requests,
    );
    recorder.onStall = ({ since, until, turn, turnMs }) =>
      this.#incidents.add({ since, until, turn, turnMs });
    recorder.onDump = () => this.#workload?.publish();
    this.#crashes = watchCrashes(host, (error) => this.#describeCrash(error));
    watchSignalListeners(host, () => addon.expectSignal(recorder.handle));
    watchExecve(
      host,
      () => this.#flushForExecve(),
      () => this.setPaused(this.#paused),
    );
    host.add('signals', this.#renewWhenGrown());
    if (settings.signal) {
      watchSignal(host, settings.signal, () => {
        this.#workload?.publish();
        this.#logLast('signal', (this.counts().historyMs ?? 0) - 1);
      });
    }
    this.#untilClosed.listen('process', process, 'exit', (code) => this.#flushNow(code));
  }

  get #workload() {
    return this.#loadedRequests?.workload;
  }

  get #requests() {
    if (!this.#loadedRequests) {
      this.#loadedRequests = require('./host').followRequests({
        settings: this.#settings,
        host: this.#host,
        recorder: this.#recorder,
        outside: this.#outside,
        onSlow: (slow) => this.#incidents.add(slow),
      });
      this.#loadedRequests.workload.paused = this.#paused;
    }
    return this.#loadedRequests;
  }

  get #incidents() {
    const recorder = this.#recorder;
    this.#loadedIncidents ??= new (require('./triggers/incidents').Incidents)(this.#settings, {
      beforeRelease: (forStall) => {
        if (forStall) this.#workload?.publish();
        else this.#workload?.owners?.report();
        return addon.longTurns(recorder.handle) ?? [];
      },
      log: (subject, onId) =>
        recorder.log(subject, ({ header }) => header && onId?.(JSON.parse(header).id)),
      hold: (subject) => recorder.hold(subject),
      count: (label, requests, ms) => addon.countUnwritten(recorder.handle, label, requests, ms),
      routeOf: (label) => this.#workload?.routes.of(label),
      isStartUp: this.#isStartUp,
    });
    return this.#loadedIncidents;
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
    const { Tracked, track } = require('./requests/track');
    this.#catchUp();
    return track(this.#requests.workload, new Tracked(label), fn, options);
  }

  /** @param {unknown} req @param {CheckedAnnotation} annotation */
  annotate(req, annotation) {
    const work = this.#loadedRequests?.servers.find(req);
    if (work) this.#workload?.annotate(work, annotation);
  }

  /** @param {boolean} paused */
  setPaused(paused) {
    this.#paused = paused;
    if (this.#workload) this.#workload.paused = paused;
    addon.setSampling(this.#recorder.handle, !paused);
  }

  listenersChanged() {
    this.#recorder.listenersChanged();
  }

  /** @returns {Partial<Stats>} */
  counts() {
    return {
      ...addon.counts(this.#recorder.handle),
      suppressed: this.#loadedIncidents?.suppressed ?? 0,
    };
  }

  /** Resolves with the final counts. */
  async stop() {
    this.#host.guard(() => this.#workload?.logOpen())();
    this.setPaused(true);
    this.#workload?.stop();
    this.#host.undo();
    // The last turn may prove to be a stall.
    const { error } = await this.#recorder.catchUp('barrier');
    this.#flushIncidents();
    if (!error) await this.#recorder.flush();
    await this.#recorder.flushVerdicts();
    const counts = { ...this.counts(), ...this.#recorder.close() };
    this.#untilClosed.undo();
    return { ...counts, memoryBytes: 0, historyMs: 0 };
  }

  /** In the context that threw. @param {unknown} error */
  #describeCrash(error) {
    const workload = this.#workload;
    workload?.publish();
    const work = workload?.owners?.current();
    const spell = addon.spellFrame.bind(null, this.#recorder.handle);
    return {
      details: {
        label: work
          ? cut(work.name())
          : workload && require('./requests/track').labelOfFailed(error),
        tags: work?.tags,
        error: describeError(error, spell),
      },
      http: work?.http('open'),
      own: workload?.ownersOfCurrent(),
    };
  }

  #renewWhenGrown() {
    const recorder = this.#recorder;
    return renewWhenGrown({
      // V8 says this only while its sampler is stopped.
      heldBytes: () => {
        addon.setSampling(recorder.handle, false);
        const statistics = /** @type {any} */ (require('node:v8').getHeapCodeStatistics());
        this.setPaused(this.#paused);
        return statistics.cpu_profiler_metadata_size;
      },
      renew: () => addon.renew(recorder.handle),
      onPause(since, what) {
        const until = now();
        recorder.log({
          trigger: 'stall',
          since,
          until,
          details: { label: `windowprof: ${what}` },
          stall: { turn: 0, turnMs: until - since },
        });
      },
    });
  }

  #flushIncidents() {
    guard(() => this.#loadedIncidents?.flush())();
    this.#recorder.remind();
  }

  /** Stops sampling and writes what is held. Unlike an exit, execve() may fail, and the run go on. */
  #flushForExecve() {
    this.#recorder.drain(false);
    this.#flushIncidents();
    addon.drain(this.#recorder.handle, true, false);
  }

  /** @param {CheckedWindow} window @returns {import('./engine/recorder').Subject} */
  #manual({ since, until, label, tags }) {
    this.#workload?.publish();
    return {
      trigger: 'manual',
      since,
      until,
      details: { label, tags },
      own: this.#workload?.ownersOfCurrent(),
    };
  }

  /** @param {'signal' | 'crash'} trigger @param {number} ms @param {Partial<Crash>} [about] */
  #logLast(trigger, ms, { until = now(), ...about } = {}) {
    if (!this.#paused)
      this.#recorder.log({ trigger, since: until - ms, until, seenAt: until, ...about });
  }

  /** The process is about to end, and no callback will run again. @param {number} code */
  #flushNow(code) {
    this.#host.guard(() => this.#workload?.logOpen())();
    this.#recorder.drain(false);
    this.#flushIncidents();
    const crash = this.#crashes.fatalOne(code);
    if (crash) this.#logLast('crash', CRASH_WINDOW_MS, crash);
    this.#recorder.drain(true);
  }
}

module.exports = { Run };
