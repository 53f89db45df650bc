// The public API. index.d.ts documents it.

const {
  checkAnnotation,
  checkLabel,
  checkTrackOptions,
  checkWindow,
} = require('./recorder/arguments');
const { fail, typeError } = require('./errors');
const { Listeners } = require('./recorder/engine/listeners');
const { checkOptions } = require('./recorder/options');

/** @import * as Api from './index' */
/** @import { Run } from './recorder/run' */

/** @type {Omit<Api.Stats, 'running'>} */
const NO_COUNTS = {
  samples: 0,
  records: 0,
  suppressed: 0,
  dropped: 0,
  writeErrors: 0,
  samplerRestarts: 0,
  memoryBytes: 0,
  historyMs: 0,
};

const listeners = new Listeners();

/** @type {Run | null} */
let running = null;

/** The counts of the run that started last. @type {{ counts(): Partial<Api.Stats> }} */
let latest = { counts: () => ({}) };

/** @type {Promise<void>} */
let stopped = Promise.resolve();

/** @type {typeof Api.start} */
function start(options) {
  const settings = checkOptions(options);
  if (running) throw fail('WINDOWPROF_ALREADY_STARTED', 'already started on this thread');
  // Loaded here, since it needs the binary, and a missing one is an error of start().
  const { Run } = require('./recorder/run');
  running = latest = new Run(settings, listeners);
}

/** @type {typeof Api.dump} */
function dump(window) {
  const checked = checkWindow(window);
  return running?.dump(checked) ?? Promise.resolve({ written: false, reason: 'not-running' });
}

/** @type {typeof Api.capture} */
function capture(window) {
  const checked = checkWindow(window);
  return running?.capture(checked) ?? Promise.resolve(null);
}

/** @type {typeof Api.track} */
function track(label, fn, options) {
  const checked = checkTrackOptions(options);
  const name = checkLabel(label);
  if (typeof label !== 'string') throw typeError('label', 'a string', label);
  if (typeof fn !== 'function') throw typeError('fn', 'a function', fn);
  return running ? running.track(name ?? 'track', fn, checked) : fn();
}

/** @type {typeof Api.annotate} */
function annotate(req, annotation) {
  const checked = checkAnnotation(annotation);
  running?.annotate(req, checked);
}

/** @type {typeof Api.explain} */
function explain(record) {
  return require('./analysis/explain').explain(record);
}

function pause() {
  running?.setPaused(true);
}

function resume() {
  running?.setPaused(false);
}

/** @type {typeof Api.stats} */
function stats() {
  return { running: running !== null, ...NO_COUNTS, ...latest.counts() };
}

/** @param {string} event @param {(value: any) => void} listener */
function on(event, listener) {
  listeners.add(event, listener);
  running?.listenersChanged();
}

/** @param {string} event @param {(value: any) => void} listener */
function off(event, listener) {
  listeners.remove(event, listener);
  running?.listenersChanged();
}

/**
 * Lets go of a run that has stopped.
 * @param {Run} run @param {Partial<Api.Stats>} counts
 */
function keepCounts(run, counts) {
  if (latest === run) latest = { counts: () => counts };
}

/** @type {typeof Api.stop} */
function stop() {
  const run = running;
  if (!run) return stopped;
  running = null;
  stopped = Promise.all([run.stop(), stopped]).then(([counts]) => keepCounts(run, counts));
  return stopped;
}

module.exports = {
  start,
  dump,
  capture,
  track,
  annotate,
  explain,
  pause,
  resume,
  stats,
  on,
  off,
  stop,
};
