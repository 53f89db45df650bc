// Where the log goes: a path, a descriptor that the process already has, or nowhere.

const fs = require('node:fs');
const path = require('node:path');
const { fail } = require('../../errors');
const { pendingFromPm2 } = require('../environment');

/** @import { Settings } from '../options' */

const MB = 1024 * 1024;

/** These cannot be opened when they are sockets, as under systemd or a parent Node process. */
const DESCRIPTORS = new Map([
  ['-', 1],
  ['/dev/stdout', 1],
  ['/dev/fd/1', 1],
  ['/proc/self/fd/1', 1],
  ['/dev/stderr', 2],
  ['/dev/fd/2', 2],
  ['/proc/self/fd/2', 2],
]);

/** Behind such a path is a file that somebody else opened, and it is not ours to rename. */
const BORROWED = /^\/(proc|dev\/fd)\//;

/** 1 or 2, if `file` names standard output or error. @param {unknown} file */
const descriptorOf = (file) => DESCRIPTORS.get(/** @type {string} */ (file));

/** Whether the application's own output may go to the same place. @param {Settings['file']} file */
const mayShareOutput = (file) => file !== false && (DESCRIPTORS.has(file) || BORROWED.test(file));

/** @param {string} file @param {number} threadId */
function expand(file, threadId) {
  /** @type {Record<string, string | number>} */
  const values = { '%p': process.pid, '%i': threadId, '%t': Date.now(), '%%': '%' };
  return path.resolve(file.replace(/%./g, (field) => String(values[field])));
}

/** While modules are preloaded, most of pm2's are still packed into one. @returns {Record<string, any>} */
const pm2Variables = () => ({ ...process.env, ...pendingFromPm2(process.env) });

/**
 * A worker of pm2's cluster mode has the daemon's log for its descriptors, and pm2 diverts
 * process.stdout to the application's. Under pm2-runtime they are the container's output, and right.
 * @param {number} descriptor @returns {string | undefined}
 */
function pm2Log(descriptor) {
  const pm2 = pm2Variables();
  if (pm2.exec_mode !== 'cluster_mode' || !fs.fstatSync(descriptor).isFile()) return undefined;
  // The worker's children inherit its variables.
  const isWorker =
    pm2.pm2_env !== undefined ||
    (fs.existsSync(pm2.pm_pid_path) && +fs.readFileSync(pm2.pm_pid_path, 'utf8') === process.pid);
  const logs = [descriptor === 1 ? pm2.pm_out_log_path : pm2.pm_err_log_path, pm2.pm_log_path];
  return isWorker
    ? logs.find((log) => log && !/^(\/dev\/null|NULL|\\\\\.\\NUL)$/.test(log))
    : undefined;
}

/** @param {Settings} settings @param {number} threadId */
function destination({ file, maxFileMb }, threadId) {
  if (file === false) return { descriptor: -1, maxFileBytes: 0 };
  const descriptor = descriptorOf(file);
  if (descriptor) {
    const log = pm2Log(descriptor);
    return log ? { path: log, descriptor: -1, maxFileBytes: 0 } : { descriptor, maxFileBytes: 0 };
  }
  const resolved = expand(file, threadId);
  // Rotation makes files beside the log.
  const mayRotate =
    !BORROWED.test(resolved) && process.permission?.has('fs.write', `${resolved}.1`) !== false;
  const maxFileBytes = maxFileMb && mayRotate ? Math.ceil(maxFileMb * MB) : 0;
  return { path: resolved, descriptor: -1, maxFileBytes };
}

/** The addon's own writes would pass by Node's permission model. @param {string | undefined} file */
function checkPermission(file) {
  if (!file || process.permission?.has('fs.write', file) !== false) return;
  throw fail(
    'ERR_ACCESS_DENIED',
    `cannot write ${file}: start Node with --allow-fs-write=${path.dirname(file)}`,
  );
}

module.exports = { checkPermission, descriptorOf, destination, mayShareOutput, pm2Variables };
