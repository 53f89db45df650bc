// Takes the records of some logs to one destination.

const { setTimeout: sleep } = require('node:timers/promises');
const { counted } = require('../../analysis/wording');
const { readOptions } = require('../cli/input');
const { note, warn } = require('../cli/terminal');
const { refining } = require('../reader');
const { InputError } = require('../reader/errors');
const { recordFilter } = require('../reader/filters');
const { Backlog } = require('./backlog');
const { Checkpoint } = require('./checkpoint');
const { Sender } = require('./sender');

/** @import { Flags } from '../cli/input' */
/** @import { RecordEntry } from '../reader/model' */

const DEFAULT_RETRIES = 5;
const POLL_MS = 500;

/**
 * Applies the filters and source maps to one record, and gives nothing for one that they drop.
 * @param {import('../reader/model').ReadOptions} options
 * @returns {(record: RecordEntry) => RecordEntry | undefined}
 */
function chooser(options) {
  const wants = recordFilter(options);
  /** @type {any[]} */
  const refined = [];
  const refine = refining(options, (record) => refined.push(record));
  return (record) => {
    if (wants(record.header)) refine(record);
    return refined.pop();
  };
}

class Shipment {
  empty = 0;
  lost = 0;
  sender;
  /** For pipes and compressed files, which have no checkpoint. @type {import('./checkpoint').Memory} */
  #passing = { stamps: [] };
  #flags;
  #signal;
  #destination;
  /** Saves the position in the log being sent. */
  #save = () => {};

  /** @param {import('./sender').Destination<any>} destination @param {Flags} flags @param {AbortSignal} signal */
  constructor(destination, flags, signal) {
    const retries = flags.retries ?? (flags.follow ? Number.POSITIVE_INFINITY : DEFAULT_RETRIES);
    this.sender = new Sender({
      destination,
      retries,
      signal,
      onSettled: () => this.#save(),
      onWarning: warn,
    });
    this.#flags = flags;
    this.#signal = signal;
    this.#destination = destination;
  }

  /** `sent 12 records, 1 refused`. */
  describe() {
    const { sent, refused } = this.sender;
    const rest = [
      refused && `${refused} refused`,
      this.lost && `${this.lost} lost to rotation`,
      this.#destination.noun === 'record' && this.empty && `${this.empty} had no stacks`,
    ];
    return [`sent ${counted(sent, this.#destination.noun)}`, ...rest.filter(Boolean)].join(', ');
  }

  /** @param {RecordEntry} record */
  async add(record, memory = this.#passing, done = () => {}) {
    const pieces = this.#destination.piecesOf(record);
    if (pieces.length === 0) this.empty++;
    await this.sender.add({ id: record.header.id, pieces, memory, done });
  }

  /** @param {string[]} files */
  async sendLogs(files) {
    const { follow } = this.#flags;
    const choose = chooser(readOptions(this.#flags));
    const backlogs = files.map((file) => this.#open(file));
    for (;;) {
      for (const backlog of backlogs) await this.#catchUp(backlog, choose);
      if (!follow) break;
      await sleep(POLL_MS, undefined, { signal: this.#signal });
    }
    const barren = backlogs.filter(({ follower }) => follower.foreign).map(({ file }) => file);
    if (barren.length > 0) throw new InputError(`no windowprof records in ${barren.join(', ')}`);
  }

  /**
   * @param {Backlog} backlog
   * @param {ReturnType<typeof chooser>} choose
   * @returns {Promise<void>}
   */
  async #catchUp(backlog, choose) {
    const lostBefore = backlog.lost;
    this.#save = () => backlog.save();
    try {
      for (const { record, done, skip } of backlog.poll(!this.#flags.follow)) {
        const chosen = choose(record);
        if (chosen) await this.add(chosen, backlog.memory, done);
        else
          await this.sender.add({
            id: record.header.id,
            pieces: [],
            memory: backlog.memory,
            done: skip,
          });
      }
      await this.sender.flush();
    } finally {
      const lost = backlog.lost - lostBefore;
      this.lost += lost;
      if (lost > 0)
        warn(`${backlog.file}: ${counted(lost, 'record')} rotated away before being sent`);
      backlog.save();
    }
  }

  /** @param {string} file */
  #open(file) {
    const { key, checkpointSuffix } = this.#destination;
    const checkpoint = new Checkpoint(file, key, this.#flags.checkpoint, checkpointSuffix);
    const backlog = new Backlog(file, checkpoint, { onWarning: warn, seen: this.#flags.seen });
    if (!backlog.follower.exists && !this.#flags.follow)
      throw new InputError(`cannot read ${file}: no such file or directory`);
    if (!backlog.follower.exists) note(`waiting for ${file} to appear`);
    this.#destination.resume?.(backlog.memory);
    backlog.checkSaving();
    return backlog;
  }
}

module.exports = { DEFAULT_RETRIES, Shipment };
