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

/** Exits if the script fails. @param {string[]} args @param {NodeJS.ProcessEnv} [env] */
function runNode(args, env) {
  const { status, error } = spawnSync(process.execPath, args, { cwd: root, env, stdio: 'inherit' });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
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

module.exports = { root, toolFromNpm, runNode, localHeaders };
