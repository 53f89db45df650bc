// Remembers how far a log was sent to one destination.

const fs = require('node:fs');
const path = require('node:path');
const { causeOf, InputError } = require('../reader/errors');

/** @typedef {import('../reader/cursor').Position} Position */

/** @param {any} value */
function isPosition(value) {
  const counts = [value?.offset, value?.line].every(
    (count) => Number.isSafeInteger(count) && count >= 0,
  );
  return counts && typeof value.digest === 'string';
}

class Checkpoint {
  #file;
  #key;
  #saved = '';

  /**
   * @param {string} log
   * @param {string} destination Another one starts from the beginning.
   * @param {string} [file] Several logs may share one. The default is hidden, so that `LOG*` misses it.
   */
  constructor(
    log,
    destination,
    file = path.join(path.dirname(log), `.${path.basename(log)}.shipped`),
  ) {
    this.#file = file;
    this.#key = `${path.relative(path.dirname(file), log)} to ${destination}`;
  }

  /** @returns {Position[]} */
  load() {
    return this.#readAll()[this.#key] ?? [];
  }

  /** A crash leaves the old checkpoint or the new. @param {Position[]} positions */
  save(positions) {
    if (JSON.stringify(positions) === this.#saved) return;
    const text = `${JSON.stringify({ ...this.#readAll(), [this.#key]: positions })}\n`;
    const draft = `${this.#file}.tmp`;
    try {
      fs.writeFileSync(draft, text, { flush: true });
      fs.renameSync(draft, this.#file);
    } catch (error) {
      throw new InputError(
        `cannot write the checkpoint ${this.#file}: ${causeOf(error)}; name another with --checkpoint`,
      );
    }
    this.#saved = JSON.stringify(positions);
  }

  /** @returns {Record<string, Position[]>} */
  #readAll() {
    try {
      const all = JSON.parse(fs.readFileSync(this.#file, 'utf8'));
      if (Object.values(all).every((positions) => positions.every(isPosition))) return all;
    } catch (/** @type {any} */ error) {
      if (error.code === 'ENOENT') return {};
      if (error.syscall)
        throw new InputError(`cannot read the checkpoint ${this.#file}: ${causeOf(error)}`);
    }
    throw new InputError(`${this.#file} is not a checkpoint: delete it to send everything again`);
  }
}

module.exports = { Checkpoint };
