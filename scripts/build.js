// Builds both binaries for the Node that runs this script. Run it through npm, which has node-gyp.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const root = path.join(__dirname, '..');
const stamp = path.join(root, 'build', 'built-for');

/** @param {string[]} args */
function nodeGyp(...args) {
  const script = process.env.npm_config_node_gyp;
  if (!script) throw new Error('windowprof: run this through npm, as `npm run build`');
  const env = { ...process.env };
  // Headers installed beside this Node are the right ones, and need no download. Some
  // distributions keep libuv's one folder up.
  const prefix = path.join(fs.realpathSync(process.execPath), '..', '..');
  if (fs.existsSync(path.join(prefix, 'include', 'node', 'v8.h'))) {
    env.npm_config_nodedir = prefix;
    if (fs.existsSync(path.join(prefix, 'include', 'uv.h')) && prefix !== '/usr') {
      env.CPPFLAGS = `${env.CPPFLAGS ?? ''} -idirafter "${path.join(prefix, 'include')}"`;
    }
  }
  const { status } = spawnSync(process.execPath, [script, ...args, '--loglevel=warn'], {
    cwd: root,
    env,
    stdio: 'inherit',
  });
  if (status !== 0) process.exit(status ?? 1);
}

const wanted = `${process.version} ${process.arch} ${root}`;
if (!fs.existsSync(stamp) || fs.readFileSync(stamp, 'utf8') !== wanted) {
  nodeGyp('clean');
  nodeGyp('configure');
  fs.writeFileSync(stamp, wanted);
}
nodeGyp('build', '--jobs=max');
