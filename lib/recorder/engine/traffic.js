// Counts the requests that begin and end in the running turn, in memory that the loop's watch reads
// and clears after each turn. That tells one long handler from many short ones.

const { trafficLayout: layout } = require('./binary').addon;

const BEGUN = layout.begun / 8;
const ENDED = layout.ended / 8;
const FIRST = layout.first / 8;
const LAST = layout.last / 8;
const LONGEST_GAP = layout.longestGap / 8;

class Traffic {
  buffer = new ArrayBuffer(layout.bytes);
  #fields = new Float64Array(this.buffer);

  /** @param {number} time */
  began(time) {
    this.#count(BEGUN, time);
  }

  /** @param {number} time */
  ended(time) {
    this.#count(ENDED, time);
  }

  /** @param {number} field @param {number} time */
  #count(field, time) {
    const fields = this.#fields;
    fields[field]++;
    if (fields[FIRST] === 0) fields[FIRST] = time;
    else if (time - fields[LAST] > fields[LONGEST_GAP]) fields[LONGEST_GAP] = time - fields[LAST];
    fields[LAST] = time;
  }
}

module.exports = { Traffic };
