// An output of `-` is inherited by every child, but only means the output of the process that it
// was set for. A child whose output goes elsewhere is most likely being read by its parent.

const fs = require('node:fs');
const { descriptorOf, pm2Variables } = require('./destination');

/** Equal for two descriptors that lead to the same place, in any process. @param {number} descriptor */
function identityOf(descriptor) {
  const info = fs.fstatSync(descriptor, { bigint: true });
  if (process.platform !== 'win32' || info.isFile()) return `${info.dev}-${info.ino}`;
  // Windows does not tell one pipe from another. A cluster's workers share the primary's by default.
  if (require('node:tty').isatty(descriptor)) return 'console';
  const { isWorker } = /** @type {any} */ (require('node:cluster'));
  return `pipe-${isWorker ? process.ppid : process.pid}`;
}

/**
 * The first process notes in its environment where its output goes, and those under it compare.
 * Each of pm2's applications has a log of its own, and so is a first process.
 * @param {string | false | undefined} file
 */
function unlessForeign(file) {
  const descriptor = descriptorOf(file);
  if (!descriptor) return file;
  const application = pm2Variables().pm_id;
  const stream = descriptor === 1 ? 'STDOUT' : 'STDERR';
  const variable = `WINDOWPROF_${stream}${application === undefined ? '' : `_${application}`}`;
  const identity = identityOf(descriptor);
  // biome-ignore lint/plugin: children started after stop() need it too.
  process.env[variable] ||= identity;
  return process.env[variable] === identity && file;
}

/** @param {import('../../index').Options} options */
const withoutForeignOutput = (options) => ({
  ...options,
  file: unlessForeign(options.file),
  verdicts: unlessForeign(options.verdicts),
});

module.exports = { withoutForeignOutput };
