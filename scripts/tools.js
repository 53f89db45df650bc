// Runs the build tools for the scripts in this folder.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const root = path.join(__dirname, '..');

/** Where npm keeps itself or node-gyp. @param {'npm_execpath' | 'npm_config_node_gyp'} variable */
function toolFromNpm(variable) {
  const script = process.env[variable];
  if (!script) throw new Error(`windowprof: ${variable} is not set: run this script through npm`);
  return script;
}

/**
 * Runs a program in the package's folder, and exits if it fails.
 * @param {string} program @param {string[]} args
 * @param {{ failure?: string, env?: NodeJS.ProcessEnv }} [options] `failure` is the last word then.
 */
function run(program, args, { failure, env } = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, env, stdio: 'inherit' });
  if (status === 0) return;
  if (error) console.error(`windowprof: cannot run ${program}: ${error.message}`);
  else if (failure) console.error(failure);
  process.exit(status ?? 1);
}

/**
 * The variables that point node-gyp at the headers installed beside this Node, if there are any.
 * They are the right ones, and need no download.
 * @returns {NodeJS.ProcessEnv}
 */
function localHeaders() {
  const prefix = path.join(fs.realpathSync(process.execPath), '..', '..');
  const include = path.join(prefix, 'include');
  if (!fs.existsSync(path.join(include, 'node', 'v8.h'))) return {};
  // A Node that links to a shared libuv, as conda-forge's does, has uv.h one folder up.
  if (fs.existsSync(path.join(include, 'node', 'uv.h'))) return { npm_config_nodedir: prefix };
  const CPPFLAGS = `${process.env.CPPFLAGS ?? ''} -idirafter "${include}"`;
  return { npm_config_nodedir: prefix, CPPFLAGS };
}

module.exports = { root, toolFromNpm, run, localHeaders };
