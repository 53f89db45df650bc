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
 * Returns the claims that it makes. That of a call which throws is given up as an abandoned line's.
 * @param {import('../registry').Registry} host @param {import('../../engine/native').Addon} addon
 */
function followDirectWrites(host, addon) {
  let inThreadPool = 0;
  const claims = new Map(
    [1, 2].map((fd) => [fd, new LineClaim(addon, fd, () => inThreadPool > 0)]),
  );

  /** Takes the claim if this call needs it, and then returns what settles it. @param {any[]} args */
  function begin(args) {
    const claim = claims.get(args[0]);
    if (!claim || (!claim.held && isSafe(args))) return undefined;
    const wasMidLine = claim.held;
    claim.settle(true);
    return (/** @type {number} */ count) =>
      claim.settle(count > 0 ? !endsLine(args, count) : wasMidLine);
  }

  host.intercept(
    'output',
    fs,
    'writeSync',
    (_, args) => begin(args),
    (_fs, _args, count, settle) => settle?.(count),
  );
  /** @type {import('../registry').Before} */
  const beforeWrite = (_, args) => {
    const callback = args.at(-1);
    const settle = typeof callback === 'function' && begin(args.slice(0, -1));
    if (!settle) return false;
    args[args.length - 1] = host.wrap(callback, (_, [, count]) => {
      inThreadPool--;
      settle(count);
    });
    return true;
  };
  host.intercept(
    'output',
    fs,
    'write',
    beforeWrite,
    (_fs, _args, _result, isFollowed) => isFollowed && inThreadPool++,
  );
  return [...claims.values()];
}

module.exports = { followDirectWrites };
