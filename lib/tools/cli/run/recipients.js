// Finds who should get the signal that asks for a record. Under `npm start` the application is a
// grandchild, behind a shell that the signal would kill.

const fs = require('node:fs');
const { signals } = require('node:os').constants;

/** Their title or their script, as the first or second word of a command line. */
const PACKAGE_MANAGER =
  /^(?:[^\0]*\0)?(?:[^\0]*\/)?(?:npm|npx|pnpm|pnpx|yarn|corepack)(?:-cli|-[\d.]+)?(?:\.[cm]?js)?[\0 ]/;

/** Empty for a process that has ended or is not ours. @param {number | string} pid @param {string} name */
function about(pid, name) {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}

/** A process and all that descend from it. @param {number} root */
function familyOf(root) {
  const processes = fs
    .readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((name) => [Number(name), Number(/^PPid:\s*(\d+)/m.exec(about(name, 'status'))?.[1])]);
  const family = new Set([root]);
  for (const member of family) {
    for (const [pid, parent] of processes) if (parent === member) family.add(pid);
  }
  return [...family];
}

/** @param {number} pid @param {NodeJS.Signals} signal */
function catches(pid, signal) {
  const mask = /^SigCgt:\s*([\da-f]+)/m.exec(about(pid, 'status'))?.[1] ?? '0';
  return ((BigInt(`0x${mask}`) >> BigInt(signals[signal] - 1)) & 1n) === 1n;
}

/** @param {number} pid */
const hasProfiler = (pid) => /windowprof[^\n]*\.node\b/.test(about(pid, 'maps'));

/**
 * The command and its profiled descendants, but no package manager, and none that the signal would
 * kill. Only Linux tells which those are: elsewhere it is the command alone.
 * @param {number} child @param {NodeJS.Signals} signal
 */
function recipientsOf(child, signal) {
  if (!about('self', 'status').includes('SigCgt:')) return [child];
  return familyOf(child).filter(
    (pid) =>
      catches(pid, signal) &&
      (pid === child || hasProfiler(pid)) &&
      !PACKAGE_MANAGER.test(about(pid, 'cmdline')),
  );
}

module.exports = { recipientsOf };
