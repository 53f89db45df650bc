// Finds and loads the two native binaries: one built here from source, or else a prebuilt one.

const fs = require('node:fs');
const path = require('node:path');
const { fail } = require('./errors');

const root = path.join(__dirname, '..');

/** node-gyp-build expects one addon in a package, so the reader's prebuilds have their own root. */
const PREBUILD_ROOTS = {
  windowprof: root,
  windowprof_reader: path.join(root, 'prebuilds', 'reader'),
};

/** Where the install script leaves the output of a build that failed. */
const FAILED_BUILD_LOG = path.join(root, 'failed-build.log');

const REBUILD =
  'Run `npx windowprof build` with the Node and the system that run the application (with Yarn, ' +
  '`yarn windowprof build`). It needs a C++ compiler, make and Python.';

/** @param {keyof typeof PREBUILD_ROOTS} name */
function locate(name) {
  const built = path.join(root, 'build', 'Release', `${name}.node`);
  if (fs.existsSync(built)) return built;
  // @ts-expect-error It has no types.
  const prebuilds = require('node-gyp-build');
  try {
    // It settles for any addon, such as the reader that a failed build has left behind.
    const prebuilt = prebuilds.path(PREBUILD_ROOTS[name]);
    if (path.basename(prebuilt).startsWith(`${name}.`)) return prebuilt;
  } catch {
    // Its message does not say what to do.
  }
  const system = `Node ${process.versions.node} on ${process.platform}-${process.arch}`;
  const advice = fs.existsSync(FAILED_BUILD_LOG)
    ? `Its build failed when it was installed: see ${FAILED_BUILD_LOG}. ${REBUILD}`
    : `${REBUILD} In a bundle, mark windowprof as external.`;
  throw fail('WINDOWPROF_NO_BINARY', `no binary for ${system} in ${root}. ${advice}`);
}

/** @param {keyof typeof PREBUILD_ROOTS} name */
function load(name) {
  const file = locate(name);
  try {
    return require(file);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === 'ERR_DLOPEN_DISABLED')
      throw fail(
        'WINDOWPROF_NO_ADDONS',
        'addons are not allowed: start Node with --allow-addons, and without --no-addons',
      );
    const cause = /** @type {Error} */ (error).message
      .replace(`${file}: `, '')
      .replace(/\s+/g, ' ');
    throw fail('WINDOWPROF_BAD_BINARY', `cannot load ${file}: ${cause}. ${REBUILD}`);
  }
}

/** The recorder, which is tied to one version of V8. @returns {import('./recorder/engine/native').Addon} */
const loadRecorder = () => load('windowprof');

/** The log reader, which the profiled process never loads. @returns {any} */
const loadReader = () => load('windowprof_reader');

module.exports = { loadRecorder, loadReader, FAILED_BUILD_LOG, PREBUILD_ROOTS };
