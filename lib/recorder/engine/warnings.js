// Says what went wrong in the background, without flooding anybody.

const { now } = require('../clock');
const { fail } = require('../../errors');

const REPEAT_MS = 60_000;

/** By name. The addon reports all but the last. @type {Record<string, [code: string, message: string]>} */
const TROUBLES = {
  wedged: [
    'WINDOWPROF_SAMPLER_RESTARTED',
    "V8's sampler stopped delivering samples, and was restarted",
  ],
  samplesLost: ['WINDOWPROF_SAMPLES_LOST', 'samples were lost for lack of memory'],
  perfMap: ['WINDOWPROF_PERF_MAP', 'lines of the perf map were lost'],
  stopped: ['WINDOWPROF_SAMPLER_STOPPED', 'sampling could not be started again. resume() retries'],
  queueFull: ['WINDOWPROF_QUEUE_FULL', 'records are being dropped: the queue is full'],
  contexts: [
    'WINDOWPROF_NO_ATTRIBUTION',
    "attribution is off, since this build of Node's contexts cannot be read. `attribute: true` uses async hooks, which cost more",
  ],
};

/** @param {unknown} error */
const causeOf = (error) =>
  error instanceof Error ? error.message : require('node:util').inspect(error);

class Warnings {
  /** When each code was last reported. @type {Map<string, number>} */
  #reported = new Map();
  #listeners;
  #isExiting;

  /**
   * @param {import('./listeners').Listeners} listeners
   * @param {() => boolean} isExiting At exit nothing that is put off will happen.
   */
  constructor(listeners, isExiting) {
    this.#listeners = listeners;
    this.#isExiting = isExiting;
  }

  /**
   * Listeners hear of each code at most once a minute, and the process's warnings only once.
   * @param {string} code @param {string} message @param {boolean} [toListeners]
   */
  report(code, message, toListeners = this.#listeners.of.warning.length > 0) {
    const last = this.#reported.get(code);
    if (last !== undefined && (!toListeners || now() - last < REPEAT_MS)) return;
    this.#reported.set(code, now());
    const warning = Object.assign(fail(code, message), { name: 'WindowprofWarning' });
    if (toListeners)
      this.#listeners.emit('warning', warning, (error) => this.listenerFailed(error, false));
    else if (this.#isExiting()) process.emit('warning', warning);
    else process.emitWarning(warning);
  }

  /** @param {unknown} error @param {boolean} [toListeners] */
  listenerFailed(error, toListeners) {
    this.report('WINDOWPROF_LISTENER', `a listener threw: ${causeOf(error)}`, toListeners);
  }

  /** @param {unknown} error */
  channelFailed(error) {
    this.report('WINDOWPROF_CHANNEL', `a request or call could not be followed: ${causeOf(error)}`);
  }

  /** @param {string} reason As in dump()'s result. @param {string} logName */
  notWritten(reason, logName) {
    if (reason === 'timeout') {
      this.report('WINDOWPROF_TIMEOUT', `a record has waited 2 s to be written to ${logName}`);
    } else if (reason === 'queue-full') {
      this.trouble('queueFull');
    } else {
      this.report(reason, `records are being dropped: cannot write to ${logName}: ${reason}`);
    }
  }

  /** @param {string} name */
  trouble(name) {
    this.report(...TROUBLES[name]);
  }
}

module.exports = { Warnings };
