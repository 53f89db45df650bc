// Installs and builds what the benchmarks need.

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { searchPath } = require('../../test/system/databases');

const BENCH = path.join(__dirname, '..');
const OBJECTS = path.join(BENCH, '../build/Release/obj.target/windowprof');
const PROBE = path.join(BENCH, 'build/probe.node');

function run(command, ...args) {
  execFileSync(command, args, { cwd: BENCH, stdio: ['ignore', process.stderr, process.stderr] });
}

function link(output, ...inputs) {
  const include = path.join(fs.realpathSync(process.execPath), '../../include/node');
  run('c++', '-std=c++20', '-O2', '-shared', '-fPIC', `-I${include}`, '-o', output, ...inputs);
}

/** The programs that it needs, and the Debian package of each. */
const TOOLS = {
  wrk: 'wrk',
  taskset: 'util-linux',
  chrt: 'util-linux',
  'c++': 'g++',
  initdb: 'postgresql',
};

/** A sentence for each program that is not there. */
function missingTools() {
  const folders = searchPath().split(path.delimiter);
  return Object.entries(TOOLS)
    .filter(([tool]) => !folders.some((folder) => fs.existsSync(path.join(folder, tool))))
    .map(([tool, name]) => `The benchmarks need ${tool}. On Debian it is in the package ${name}.`);
}

function prepare() {
  if (!fs.existsSync(path.join(BENCH, 'node_modules'))) run('npm', 'ci', '--ignore-scripts');
  const system = path.join(BENCH, '../test/system');
  if (!fs.existsSync(path.join(system, 'node_modules')))
    run('npm', 'ci', '--ignore-scripts', '--prefix', system);
  fs.mkdirSync(path.dirname(PROBE), { recursive: true });
  link(PROBE, 'native/probe.cc');
  const objects = fs
    .readFileSync(path.join(BENCH, '../binding.gyp'), 'utf8')
    .match(/src\/[\w/]+(?=\.cc?')/g);
  link(
    'build/timed.node',
    'native/stopwatch.cc',
    ...objects.map((file) => path.join(OBJECTS, `${file}.o`)),
    PROBE,
    '-Wl,--wrap=wp_swap_answer,--wrap=wp_swap_want,--wrap=wp_profile_delete',
  );
}

module.exports = { missingTools, prepare };
