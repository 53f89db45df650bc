// Builds both binaries for the Node that runs this script, compiling only what has changed.

const fs = require('node:fs');
const path = require('node:path');
const { localHeaders, root, runNode, toolFromNpm } = require('./tools');

const stamp = path.join(root, 'build', 'built-for');
const env = { ...process.env, ...localHeaders(), MAKEFLAGS: `${process.env.MAKEFLAGS ?? ''} -s` };

/** @param {string[]} args */
function nodeGyp(...args) {
  runNode([toolFromNpm('npm_config_node_gyp'), ...args, '--loglevel=warn'], env);
}

const wanted = `${process.version} ${process.arch} ${root}`;
if (!fs.existsSync(stamp) || fs.readFileSync(stamp, 'utf8') !== wanted) {
  console.log(`windowprof: compiling for Node ${process.version}`);
  nodeGyp('clean');
  nodeGyp('configure');
  fs.writeFileSync(stamp, wanted);
}
nodeGyp('build', '--jobs=max');
