// V8 tells only the sum of its two generations' limits, and runs out at the old one's. This finds
// what the options say of each.

const MB = 1024 * 1024;

/** The young generation is two semi-spaces, and as much as a third for large objects. */
const SEMI_SPACES = 3;

/** In bytes, or 0. The last one counts, and the command line comes after the variable. @param {string} name */
function sizeOption(name) {
  const options = `${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`.replaceAll('_', '-');
  const given = [...options.matchAll(new RegExp(`--${name}[= ]"?(\\d+)`, 'g'))];
  return Number(given.at(-1)?.[1] ?? 0) * MB;
}

/** Each is 0 where V8's default holds. @param {boolean} inWorker */
function heapLimits(inWorker) {
  const worker = inWorker ? require('node:worker_threads').resourceLimits : {};
  return {
    oldLimitBytes: sizeOption('max-old-space-size') || (worker.maxOldGenerationSizeMb ?? 0) * MB,
    youngLimitBytes:
      SEMI_SPACES * sizeOption('max-semi-space-size') ||
      (worker.maxYoungGenerationSizeMb ?? 0) * MB,
  };
}

module.exports = { heapLimits };
