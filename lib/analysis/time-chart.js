// Amounts over time, in bounded memory.

const MAX_BUCKETS = 256;

class TimeChart {
  /** It doubles whenever the buckets would be too many. */
  #bucketMs = 1;
  /** By the bucket's number since 1970. @type {Map<number, number>} */
  #buckets = new Map();

  /** @param {number} at @param {number} amount */
  add(at, amount) {
    this.#addTo(Math.floor(at / this.#bucketMs), amount);
    while (this.#buckets.size > MAX_BUCKETS) {
      const finer = this.#buckets;
      this.#buckets = new Map();
      this.#bucketMs *= 2;
      for (const [bucket, sum] of finer) this.#addTo(Math.floor(bucket / 2), sum);
    }
  }

  /** @param {TimeChart} other */
  addAll(other) {
    for (const [bucket, sum] of other.#buckets) this.add(bucket * other.#bucketMs, sum);
  }

  /**
   * The sums in `count` equal spans. A bucket that lies in two is shared between them, so that a
   * steady rate looks steady.
   * @param {number} from @param {number} to The last millisecond. @param {number} count
   */
  columns(from, to, count) {
    const sums = new Array(count).fill(0);
    /** @param {number} at */
    const place = (at) => (count * (Math.min(Math.max(at, from), to + 1) - from)) / (to + 1 - from);
    for (const [bucket, sum] of this.#buckets) {
      const start = place(bucket * this.#bucketMs);
      const end = this.#bucketMs === 1 ? start : place((bucket + 1) * this.#bucketMs);
      if (end === start) sums[Math.min(Math.floor(start), count - 1)] += sum;
      for (let column = Math.floor(start); column < end && end > start; column++) {
        const overlap = Math.min(end, column + 1) - Math.max(start, column);
        sums[column] += (sum * overlap) / (end - start);
      }
    }
    return /** @type {number[]} */ (sums);
  }

  /** @param {number} bucket @param {number} amount */
  #addTo(bucket, amount) {
    this.#buckets.set(bucket, (this.#buckets.get(bucket) ?? 0) + amount);
  }
}

module.exports = { TimeChart };
