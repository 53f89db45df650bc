// Gathers records into batches, and sees each batch through retries and refusals.

const { setTimeout: sleep } = require('node:timers/promises');
const { InputError } = require('../reader/errors');

/** @typedef {{ series: import('./series').Series, done: () => void }} Item */

const MAX_BATCH_RECORDS = 50;
/** Half of the burst that Pyroscope allows by default. A batch over that would never get in. */
const MAX_BATCH_BYTES = 1024 * 1024;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 60_000;
const MAX_RETRY_AFTER_MS = 3_600_000;

class Sender {
  sent = 0;
  refused = 0;

  /** @type {Item[]} */
  #batch = [];
  #bytes = 0;
  #options;

  /**
   * @param {object} options
   * @param {Pick<import('./endpoint').Endpoint, 'url' | 'push'>} options.endpoint
   * @param {number} options.retries
   * @param {AbortSignal} options.signal Ends the wait between attempts with an AbortError.
   * @param {() => void} options.onSettled After the `done` of records that were sent or refused.
   * @param {(message: string) => void} options.onWarning
   */
  constructor(options) {
    this.#options = options;
  }

  /** @param {Item} item */
  async add(item) {
    const bytes = this.#bytes + item.series.bytes;
    if (this.#batch.length === MAX_BATCH_RECORDS || bytes > MAX_BATCH_BYTES) await this.flush();
    this.#batch.push(item);
    this.#bytes += item.series.bytes;
  }

  async flush() {
    this.#bytes = 0;
    if (this.#batch.length > 0) await this.#deliver(this.#batch.splice(0));
  }

  /** @param {Item[]} items */
  async #deliver(items) {
    const reply = await this.#pushPatiently(items);
    if (reply.outcome === 'sent') {
      this.sent += items.length;
    } else if (items.length === 1) {
      this.refused++;
      this.#options.onWarning(`record ${items[0].series.id} was refused: ${reply.reason}`);
    } else {
      // The reply does not say which record it was about.
      for (const item of items) await this.#deliver([item]);
      return;
    }
    for (const { done } of items) done();
    this.#options.onSettled();
  }

  /** @param {Item[]} items */
  async #pushPatiently(items) {
    const { endpoint, retries, signal, onWarning } = this.#options;
    for (let failures = 0; ; failures++) {
      signal.throwIfAborted();
      const reply = await endpoint.push(items.map((item) => item.series.message));
      if (reply.outcome !== 'later') return reply;
      if (failures >= retries) throw new InputError(`gave up on ${endpoint.url}: ${reply.reason}`);

      // The jitter keeps a fleet from coming back all at once.
      const backoff =
        Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
      const waitMs = Math.max(backoff, Math.min(reply.waitMs ?? 0, MAX_RETRY_AFTER_MS));
      onWarning(
        `${endpoint.url}: ${reply.reason}; trying again in ${(waitMs / 1000).toFixed(1)} s`,
      );
      await sleep(waitMs, undefined, { signal });
    }
  }
}

module.exports = { Sender };
