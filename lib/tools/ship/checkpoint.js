// Remembers how far a log was sent to one destination.

const fs = require('node:fs');
const path = require('node:path');
const { causeOf, InputError } = require('../reader/errors');

/**
 * What a destination remembers of a log. It is saved with the position, so the two always agree.
 * @typedef {object} Memory
 * @property {string[]} stamps The dates of the profiles that were sent last.
 * @property {{ instance: string, since: number, sums: [label: string, cause: string, requests: number, ms: number][] }} [totals] The metrics so far.
 */

/** @typedef {Memory & { positions: import('../reader/cursor').Position[], runs: import('./gaps').RunState[] }} Progress */

/** @param {any} value */
function isPosition(value) {
  const counts = [value?.offset, value?.line].every(
    (count) => Number.isSafeInteger(count) && count >= 0,
  );
  return counts && typeof value.digest === 'string';
}

/** Version 0.1 saved only the positions. @param {any} saved @returns {Progress} */
const progressOf = (saved = []) =>
  Array.isArray(saved) ? { positions: saved, runs: [], stamps: [] } : saved;

/** @param {Progress} progress */
function isProgress({ positions, runs, stamps, totals }) {
  return (
    (!totals || totals.sums.every((sum) => Number.isFinite(sum[2] + sum[3]))) &&
    positions.every(isPosition) &&
    runs.every(({ run, last }) => typeof run === 'string' && Number.isSafeInteger(last)) &&
    stamps.every((stamp) => typeof stamp === 'string')
  );
}

class Checkpoint {
  #file;
  #key;
  #saved = '';

  /**
   * @param {string} log
   * @param {string} destination Another one starts from the beginning.
   * @param {string} [file] Several logs may share one. The default is hidden, so that `LOG*` misses it.
   * @param {string} [suffix] Of the default. Two programs must not write one file at once.
   */
  constructor(log, destination, file, suffix = '') {
    file ??= path.join(path.dirname(log), `.${path.basename(log)}.shipped${suffix}`);
    this.#file = file;
    this.#key = `${path.relative(path.dirname(file), log)} to ${destination}`;
  }

  load() {
    return progressOf(this.#readAll()[this.#key]);
  }

  /** A crash leaves the old checkpoint or the new. @param {Progress} progress */
  save(progress) {
    if (JSON.stringify(progress) === this.#saved) return;
    const text = `${JSON.stringify({ ...this.#readAll(), [this.#key]: progress })}\n`;
    const draft = `${this.#file}.tmp`;
    try {
      fs.writeFileSync(draft, text, { flush: true });
      fs.renameSync(draft, this.#file);
    } catch (error) {
      throw new InputError(
        `cannot write the checkpoint ${this.#file}: ${causeOf(error)}; name another with --checkpoint`,
      );
    }
    this.#saved = JSON.stringify(progress);
  }

  /** @returns {Record<string, unknown>} */
  #readAll() {
    try {
      const all = JSON.parse(fs.readFileSync(this.#file, 'utf8'));
      if (Object.values(all).map(progressOf).every(isProgress)) return all;
    } catch (/** @type {any} */ error) {
      if (error.code === 'ENOENT') return {};
      if (error.syscall)
        throw new InputError(`cannot read the checkpoint ${this.#file}: ${causeOf(error)}`);
    }
    throw new InputError(`${this.#file} is not a checkpoint: delete it to send everything again`);
  }
}

module.exports = { Checkpoint };
