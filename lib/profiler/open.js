// Turns checked options into a running native profiler.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { origin } = require('./clock');
const { fail } = require('./errors');
const { membersOf } = require('./members');

/** @import { Addon, NativeSettings } from './native' */
/** @import { Settings } from './options' */

const MB = 1024 * 1024;

/** These cannot be opened when they are sockets, as under systemd or a parent Node process. */
const DESCRIPTORS = new Map([
  ['-', 1],
  ['/dev/stdout', 1],
  ['/dev/stderr', 2],
]);

/** Loading node:worker_threads would cost the main thread up to 15 ms. @param {Addon} addon */
const threadIdOf = (addon) => (addon.onDefaultLoop ? 0 : require('node:worker_threads').threadId);

/** @param {string} file @param {number} threadId */
function expand(file, threadId) {
  /** @type {Record<string, string | number>} */
  const values = { '%p': process.pid, '%i': threadId, '%t': Date.now(), '%%': '%' };
  return path.resolve(file.replace(/%./g, (field) => String(values[field])));
}

/** @param {Settings} settings @param {number} threadId */
function destination({ file, maxFileMb }, threadId) {
  if (file === false || DESCRIPTORS.has(file)) {
    return { descriptor: DESCRIPTORS.get(file || '') ?? -1, maxFileBytes: 0 };
  }
  const resolved = expand(file, threadId);
  // Behind such a path is a file that somebody else opened, and it is not ours to rename.
  const borrowed = /^\/(proc|dev\/fd)\//.test(resolved);
  const maxFileBytes = maxFileMb && !borrowed ? Math.ceil(maxFileMb * MB) : 0;
  return { path: resolved, descriptor: -1, maxFileBytes };
}

/** `perf` looks nowhere else. A map from before this process started was another's, with this pid. */
function perfMapPath() {
  if (process.platform !== 'linux') return undefined;
  const file = `/tmp/perf-${process.pid}.map`;
  const existing = fs.lstatSync(file, { throwIfNoEntry: false });
  if (existing && existing.mtimeMs < Date.now() - process.uptime() * 1000 - 1000) fs.rmSync(file);
  return file;
}

/** Loading node:crypto would cost more than all the rest of start(). */
function randomRun() {
  // With --random-seed every process draws the same numbers, so the clock is mixed in.
  const draw = () =>
    (Math.floor(Math.random() * 36 ** 5) + Number(process.hrtime.bigint() % 60466176n)) % 36 ** 5;
  return [draw(), draw()].map((part) => part.toString(36).padStart(5, '0')).join('');
}

/**
 * @param {Addon} addon @param {Settings} settings
 * @param {Pick<NativeSettings, 'requests' | 'waits' | 'onNews'>} shared
 */
function open(addon, settings, shared) {
  const cwd = process.cwd();
  const threadId = threadIdOf(addon);
  const { intervalMs } = settings;
  const place = { pid: process.pid, thread: threadId, host: os.hostname(), cwd, intervalMs };
  /** @type {NativeSettings} */
  const native = {
    ...shared,
    ...destination(settings, threadId),
    run: randomRun(),
    place: `,${JSON.stringify(place).slice(1, -1)}`,
    defaults: membersOf({ tags: settings.tags }),
    cwd: cwd.replaceAll(path.sep, '/'),
    perfMap: settings.perfMap ? perfMapPath() : undefined,
    origin,
    json: settings.format === 'json',
    attribute: settings.attribute,
    intervalMs,
    historyMs: settings.historyMs,
    stallMs: settings.stallMs || 0,
    hangMs: settings.hangMs || 0,
    keepFiles: settings.keepFiles,
    maxRecordBytes: Math.floor(settings.maxRecordKb * 1024),
    maxMemoryBytes: Math.floor(settings.maxMemoryMb * MB),
  };
  const logName = native.path ?? (native.descriptor === 2 ? 'standard error' : 'standard output');
  const { handle, part, code, cause } = addon.open(native);
  if (handle) return { handle, logName };
  const what = { log: `open the log ${logName}`, perfMap: `open the perf map ${native.perfMap}` }[
    part ?? ''
  ];
  throw fail(code, `cannot ${what ?? 'start'}: ${code}: ${cause}`);
}

module.exports = { open };
