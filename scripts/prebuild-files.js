// Where a package has its binaries for the Node that runs this.

const path = require('node:path');
const { PREBUILD_ROOTS } = require('../lib/addon');

function libcTag() {
  if (process.platform !== 'linux') return undefined;
  const { header } = /** @type {any} */ (process.report.getReport());
  return header.glibcVersionRuntime ? 'glibc' : 'musl';
}

function prebuildFiles() {
  /** @param {keyof typeof PREBUILD_ROOTS} name @param {string} [abi] */
  const fileOf = (name, abi) =>
    path.join(
      PREBUILD_ROOTS[name],
      'prebuilds',
      `${process.platform}-${process.arch}`,
      [name, abi, libcTag(), 'node'].filter(Boolean).join('.'),
    );
  return {
    windowprof: fileOf('windowprof', `abi${process.versions.modules}`),
    windowprof_reader: fileOf('windowprof_reader'),
  };
}

module.exports = { libcTag, prebuildFiles };
