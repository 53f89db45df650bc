// The records of one log that are still to be sent, and the account of those that no longer can be.

const fs = require('node:fs');
const path = require('node:path');
const { Follower } = require('../reader/follow');
const { Gaps } = require('./gaps');

class Backlog {
  file;
  /** @type {InstanceType<typeof Follower>} */
  follower;
  /** How many records were rotated away before they were read. */
  lost = 0;
  /** @type {import('./checkpoint').Memory} */
  memory;

  #checkpoint;
  #gaps;
  /** Whether files went missing just before those that are being read. */
  #afterCut = false;

  /**
   * @param {string} file
   * @param {InstanceType<typeof import('./checkpoint').Checkpoint>} checkpoint
   * @param {import('../reader/model').ReadOptions} options With no filter, which would leave gaps of its own.
   */
  constructor(file, checkpoint, options) {
    const { positions, runs, ...memory } = checkpoint.load();
    this.file = file;
    this.follower = new Follower(file, options, positions);
    this.memory = memory;
    this.#checkpoint = checkpoint;
    this.#gaps = new Gaps(runs);
    if (this.follower.exists && this.follower.positions().length === 0) {
      // With no position, an earlier run read some records and could send none.
      this.#gaps.cut();
      if (positions.length > 0) {
        this.#afterCut = true;
        options.onWarning?.(
          `the last record sent from ${file} is in none of its files: any that were rotated away since are lost`,
        );
      }
    }
  }

  /** Throws if progress cannot be saved, which is better known before anything is sent. */
  checkSaving() {
    if (this.follower.exists || fs.existsSync(path.dirname(this.file))) {
      this.#checkpoint.save({ ...this.#checkpoint.load(), ...this.memory });
    }
  }

  /**
   * Yields the records that are new. Each must be settled, in order and before the next poll: by
   * `done`, or by `skip` if a later run should see it again.
   * @param {boolean} last Whether this is the last poll.
   */
  *poll(last) {
    let reached = this.follower.positions();
    for (const { record, done } of this.follower.poll(last)) {
      if (reached.length > 0 && !this.#stillHas(reached)) {
        this.#gaps.cut();
        this.#afterCut = true;
      }
      reached = [];
      const { id } = record.header;
      this.#gaps.expect(id, this.#afterCut);
      const skip = () => {
        this.lost += this.#gaps.pass(id);
      };
      yield {
        record,
        skip,
        done: () => {
          skip();
          done();
        },
      };
    }
    this.#afterCut = false;
  }

  save() {
    if (!this.follower.exists) return;
    const positions = this.follower.positions();
    this.#checkpoint.save({ positions, runs: this.#gaps.runs(), ...this.memory });
  }

  /**
   * The oldest files go first. So while one with such a place is there, all that came after it are.
   * @param {import('../reader/cursor').Position[]} positions
   */
  #stillHas(positions) {
    const probe = new Follower(this.file, {}, positions);
    const found = probe.positions().length > 0;
    probe.close();
    return found;
  }
}

module.exports = { Backlog };
