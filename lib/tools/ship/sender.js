// Gathers records into batches, and sees each batch through retries and refusals.

const { setTimeout: sleep } = require('node:timers/promises');
const { InputError } = require('../reader/errors');

/** @import { Memory } from './checkpoint' */
/** @import { Reply } from './post' */

/**
 * What is particular to one store. A record becomes *pieces*, which are what it is sent.
 * @template Piece
 * @typedef {object} Destination
 * @property {string} url Safe to print.
 * @property {string} key Another one starts from the beginning.
 * @property {string} [checkpointSuffix]
 * @property {string} noun What it is told of each record.
 * @property {boolean} [takesParts] A batch that failed may have been taken in part, so it goes again one by one.
 * @property {(memory: Memory) => void} [resume] Hears what an earlier run left for a log.
 * @property {(record: import('../reader/model').RecordEntry) => Piece[]} piecesOf
 * @property {(batch: Piece[], more: Piece[]) => boolean} fits
 * @property {(pieces: Piece[], memory: Memory) => Promise<Reply>} push Throws an InputError if the address or the credentials are at fault.
 * @property {(pieces: Piece[], memory: Memory) => void} [settle] Notes a record that was sent or refused.
 */

/**
 * A record. One with no pieces sends nothing, and only waits for its turn to be `done`.
 * @typedef {{ id: string, pieces: unknown[], memory: Memory, done: () => void }} Item
 */

const MAX_BATCH_ITEMS = 10_000;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 60_000;
const MAX_RETRY_AFTER_MS = 3_600_000;

class Sender {
  sent = 0;
  refused = 0;

  /** @type {Item[]} */
  #batch = [];
  /** Those of the batch. @type {unknown[]} */
  #pieces = [];
  /** Attempts that have failed in a row. */
  #failures = 0;
  #options;

  /**
   * @param {object} options
   * @param {Destination<any>} options.destination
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
    const isAlone = item.pieces.length === 0 || this.#pieces.length === 0;
    const fits = isAlone || this.#options.destination.fits(this.#pieces, item.pieces);
    if (!fits || this.#batch.length === MAX_BATCH_ITEMS) await this.flush();
    this.#batch.push(item);
    this.#pieces.push(...item.pieces);
  }

  async flush() {
    const { destination, onSettled } = this.#options;
    const items = this.#batch.splice(0);
    const pieces = this.#pieces.splice(0);
    const records = items.filter((item) => item.pieces.length > 0);
    let together = records.length > 0 && !destination.takesParts;
    if (together) await this.#deliver(records, [pieces]);
    else if (records.length > 1) {
      together = (await this.#push(pieces, items[0].memory)).outcome === 'sent';
      if (together) this.sent += records.length;
    }
    for (const item of items) {
      const alone = !together && item.pieces.length > 0;
      if (alone)
        await this.#deliver(
          [item],
          item.pieces.map((piece) => [piece]),
        );
      destination.settle?.(item.pieces, item.memory);
      item.done();
      if (alone || item === items.at(-1)) onSettled();
    }
  }

  /** Tries until some records are taken or refused. @param {Item[]} records @param {unknown[][]} requests */
  async #deliver(records, requests) {
    const [{ id, memory }] = records;
    const which =
      records.length > 1 ? `${records.length} records from ${id} on were` : `record ${id} was`;
    for (const pieces of requests) {
      let reply = await this.#push(pieces, memory);
      while (reply.outcome === 'later') reply = await this.#push(pieces, memory);
      if (reply.outcome === 'refused') {
        this.refused += records.length;
        return this.#options.onWarning(`${which} refused: ${reply.reason}`);
      }
      if (reply.outcome !== 'sent' || !(reply.rejected || reply.reason)) continue;
      this.refused += reply.rejected ?? 0;
      this.#options.onWarning(`${which} taken, but for ${reply.rejected ?? 0}: ${reply.reason}`);
    }
    this.sent += records.length;
  }

  /** One attempt. If another is worth making, it returns when that is due. @param {unknown[]} pieces @param {Memory} memory */
  async #push(pieces, memory) {
    const { destination, retries, signal, onWarning } = this.#options;
    signal.throwIfAborted();
    const reply = await destination.push(pieces, memory);
    if (reply.outcome !== 'later') {
      this.#failures = 0;
      return reply;
    }
    const failures = this.#failures++;
    if (failures >= retries) throw new InputError(`gave up on ${destination.url}: ${reply.reason}`);

    // The jitter keeps a fleet from coming back all at once.
    const backoff =
      Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
    const waitMs = Math.max(backoff, Math.min(reply.waitMs ?? 0, MAX_RETRY_AFTER_MS));
    onWarning(
      `${destination.url}: ${reply.reason}; trying again in ${(waitMs / 1000).toFixed(1)} s`,
    );
    await sleep(waitMs, undefined, { signal });
    return reply;
  }
}

module.exports = { Sender };
