// Gathers records into batches, and sees each batch through retries and refusals.
//
// A server takes the good part of a batch and answers for the rest with one error. So records that
// may fare differently are not batched together, and a batch that failed goes again one by one.

const { setTimeout: sleep } = require('node:timers/promises');
const { InputError } = require('../reader/errors');
const { MAX_PUSH_BYTES } = require('./series');
const { outlookOf } = require('./timestamps');

/** @typedef {import('./series').Series} Series */

/**
 * A record. One with no series sends nothing, and only waits for its turn to be `done`.
 * @typedef {{ id: string, series: Series[], done: () => void }} Item
 */

const MAX_BATCH_SERIES = 50;
const MAX_BATCH_ITEMS = 10_000;
/** Pyroscope's default burst. Only a single, huge stack can be over it. */
const MAX_PROFILE_BYTES = 2 * MAX_PUSH_BYTES;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 60_000;
const MAX_RETRY_AFTER_MS = 3_600_000;

class Sender {
  sent = 0;
  refused = 0;

  /** @type {Item[]} */
  #batch = [];
  /** Those of the batch. @type {Series[]} */
  #series = [];
  /** Attempts that have failed in a row. */
  #failures = 0;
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
    if (!this.#hasRoomFor(item)) await this.flush();
    this.#batch.push(item);
    this.#series.push(...item.series);
  }

  async flush() {
    const items = this.#batch.splice(0);
    const series = this.#series.splice(0);
    const records = items.filter((item) => item.series.length > 0).length;
    const together = records > 1 && (await this.#push(series)).outcome === 'sent';
    if (together) this.sent += records;
    for (const item of items) {
      const alone = !together && item.series.length > 0;
      if (alone) await this.#deliver(item);
      item.done();
      if (alone || item === items.at(-1)) this.#options.onSettled();
    }
  }

  /** @param {Item} item */
  #hasRoomFor({ series }) {
    if (this.#batch.length === MAX_BATCH_ITEMS) return false;
    if (series.length === 0 || this.#series.length === 0) return true;
    const all = [...this.#series, ...series];
    const outlooks = new Set(all.map(({ at }) => outlookOf(at, Date.now())));
    return (
      all.length <= MAX_BATCH_SERIES &&
      all.reduce((sum, { bytes }) => sum + bytes, 0) <= MAX_PUSH_BYTES &&
      outlooks.size === 1 &&
      !outlooks.has('borderline')
    );
  }

  /** Tries until a record is taken or refused. @param {Item} item */
  async #deliver({ id, series }) {
    for (const one of series) {
      /** @type {import('./endpoint').Reply | undefined} */
      let reply;
      if (one.bytes > MAX_PROFILE_BYTES) {
        reply = { outcome: 'refused', reason: 'one of its stacks is over the limit of 2 MiB' };
      }
      while (!reply || reply.outcome === 'later') reply = await this.#push([one]);
      if (reply.outcome === 'refused') {
        this.refused++;
        this.#options.onWarning(`record ${id} was refused: ${reply.reason}`);
        return;
      }
    }
    this.sent++;
  }

  /** One attempt. If another is worth making, it returns when that is due. @param {Series[]} series */
  async #push(series) {
    const { endpoint, retries, signal, onWarning } = this.#options;
    signal.throwIfAborted();
    const reply = await endpoint.push(series.map(({ message }) => message));
    if (reply.outcome !== 'later') {
      this.#failures = 0;
      return reply;
    }
    const failures = this.#failures++;
    if (failures >= retries) throw new InputError(`gave up on ${endpoint.url}: ${reply.reason}`);

    // The jitter keeps a fleet from coming back all at once.
    const backoff =
      Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
    const waitMs = Math.max(backoff, Math.min(reply.waitMs ?? 0, MAX_RETRY_AFTER_MS));
    onWarning(`${endpoint.url}: ${reply.reason}; trying again in ${(waitMs / 1000).toFixed(1)} s`);
    await sleep(waitMs, undefined, { signal });
    return reply;
  }
}

module.exports = { Sender };
