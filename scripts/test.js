// Runs the tests that need nothing but Node, a compiler and the project's own packages.
// Arguments choose folders of test/.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

/** @param {string[]} folders @param {number} concurrency */
function run(folders, concurrency) {
  const cwd = path.join(__dirname, '..');
  const chosen = process.argv.slice(2);
  const files = folders
    .filter((folder) => chosen.length === 0 || chosen.includes(folder))
    .flatMap((folder) =>
      fs
        .readdirSync(path.join(cwd, 'test', folder))
        .filter((name) => name.endsWith('.test.js'))
        .map((name) => path.join('test', folder, name)),
    );
  if (files.length === 0) return;
  const args = ['--test', '--test-reporter=spec', `--test-concurrency=${concurrency}`, ...files];
  if (spawnSync(process.execPath, args, { cwd, stdio: 'inherit' }).status !== 0)
    process.exitCode = 1;
}

// These compare weights with measured time, so they do not compete with other tests for the CPU.
run(['accuracy'], 1);
run(['recorder', 'reader', 'page', 'ship', 'examples'], 3);
