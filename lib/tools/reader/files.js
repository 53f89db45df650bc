// Tells when two names are one file.

const fs = require('node:fs');
const path = require('node:path');

/** As many as Linux follows. */
const MAX_LINKS = 40;

/** @param {fs.BigIntStats | undefined} stats */
const identityOf = (stats) => (stats ? `${stats.dev}:${stats.ino}` : '');

/** '' for anything but a regular file. Whoever opens it reports why. @param {string} file Or `-`. */
function identityByName(file) {
  try {
    const stats =
      file === '-' ? fs.fstatSync(0, { bigint: true }) : fs.statSync(file, { bigint: true });
    return stats.isFile() && stats.ino !== 0n ? identityOf(stats) : '';
  } catch {
    return '';
  }
}

/** Whether `file` is one of `others` under any name. @param {string} file @param {string[]} others */
function isAmong(file, others) {
  const identity = identityByName(file);
  return identity !== '' && others.some((other) => identityByName(other) === identity);
}

/** The first name of each file. @param {string[]} files */
function distinctFiles(files) {
  const identities = files.map((file) => identityByName(file) || file);
  return files.filter((_, i) => identities.indexOf(identities[i]) === i);
}

/**
 * Where a symbolic link leads. Unlike realpath(), this works while the target is being rotated.
 * @param {string} file
 */
function targetOf(file) {
  let target = path.resolve(file);
  try {
    for (let links = 0; links < MAX_LINKS; links++) {
      const folder = fs.realpathSync(path.dirname(target));
      target = path.join(folder, path.basename(target));
      target = path.resolve(folder, fs.readlinkSync(target));
    }
  } catch {
    // It is no link, or is not there yet.
  }
  return target;
}

module.exports = { identityOf, isAmong, distinctFiles, targetOf };
