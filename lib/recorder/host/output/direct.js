// Writes to descriptors 1 and 2 through fs.write() and fs.writeSync(), as pino's are. After a write
// that was cut, such a logger sleeps in the middle of its line before it tries the rest.

const fs = require('node:fs');
const { LineClaim, PIPE_BUF } = require('./claim');

/** Whether the first `count` bytes that a call wrote end a line. @param {any[]} args @param {number} count */
function endsLine(args, count) {
  const { 1: data, 2: offset } = args;
  if (typeof data === 'string') return data.endsWith('\n') && count === Buffer.byteLength(data);
  const start = typeof offset === 'number' ? offset : (offset?.offset ?? 0);
  return data[start + count - 1] === 10;
}

/** Whether a call plainly has whole lines, so few that they cannot be cut. @param {any[]} args */
function isSafe(args) {
  const { 1: data, 2: offset, 3: length } = args;
  let size = Infinity;
  if (typeof data === 'string') size = Buffer.byteLength(data);
  else if (data instanceof Uint8Array && !offset) size = length ?? data.length;
  return size <= PIPE_BUF && endsLine(args, size);
}

/**
 * The wrapper keeps the original's name, and what util.promisify() reads.
 * @param {Function} original @param {(original: Function, args: any[]) => unknown} call
 */
function wrap(original, call) {
  const wrapper = (/** @type {any[]} */ ...args) => call(original, args);
  return Object.defineProperties(wrapper, Object.getOwnPropertyDescriptors(original));
}

class DirectWrites {
  /** By descriptor. @type {Map<unknown, LineClaim>} */
  #claims = new Map();
  #inThreadPool = 0;

  /** What the functions of these names in node:fs are to be replaced with. */
  methods = {
    write: wrap(fs.write, (write, args) => this.#write(write, args)),
    writeSync: wrap(fs.writeSync, (write, args) => this.#writeSync(write, args)),
  };

  /** @param {import('../../engine/native').Addon} addon */
  constructor(addon) {
    for (const descriptor of [1, 2]) {
      this.#claims.set(descriptor, new LineClaim(addon, descriptor, () => this.#inThreadPool > 0));
    }
  }

  leave() {
    for (const claim of this.#claims.values()) claim.leave();
  }

  /**
   * Takes the claim if this call needs it, and then returns what settles it.
   * @param {any[]} args @returns {((count: number) => void) | undefined}
   */
  #begin(args) {
    const claim = this.#claims.get(args[0]);
    if (!claim || (!claim.held && isSafe(args))) return undefined;
    const wasMidLine = claim.held;
    claim.take();
    return (count) => claim.settle(count > 0 ? !endsLine(args, count) : wasMidLine);
  }

  /** @param {Function} writeSync @param {any[]} args */
  #writeSync(writeSync, args) {
    const settle = this.#begin(args);
    let count = 0;
    try {
      count = writeSync(...args);
      return count;
    } finally {
      settle?.(count);
    }
  }

  /** @param {Function} write @param {any[]} args */
  #write(write, args) {
    const callback = args.at(-1);
    const settle = typeof callback === 'function' && this.#begin(args.slice(0, -1));
    if (!settle) return write(...args);
    try {
      write(...args.slice(0, -1), (/** @type {any[]} */ ...outcome) => {
        this.#inThreadPool--;
        settle(outcome[1]);
        callback(...outcome);
      });
      this.#inThreadPool++;
    } catch (error) {
      settle(0);
      throw error;
    }
  }
}

module.exports = { DirectWrites };
