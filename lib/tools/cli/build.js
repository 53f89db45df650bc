// `windowprof build`: compiles the binaries for the Node that runs it, in the package's own folder.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { FAILED_BUILD_LOG } = require('../../addon');
const { InputError } = require('../reader/errors');
const { note } = require('./terminal');

const ROOT = path.join(__dirname, '../../..');

function build() {
  // What is there may be damaged, and make would take it for up to date.
  fs.rmSync(path.join(ROOT, 'build'), { recursive: true, force: true });
  const { status } = spawnSync(process.execPath, [path.join(ROOT, 'scripts/build.js')], {
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) throw new InputError('nothing was built');
  fs.rmSync(FAILED_BUILD_LOG, { force: true });
  note(`built for Node ${process.versions.node} in ${ROOT}`);
}

/** @param {import('commander').Command} program */
function register(program) {
  program
    .command('build')
    .description('compile the binaries for this Node, with a C++ compiler, make and Python')
    .action(build);
}

module.exports = { register };
