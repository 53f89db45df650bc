// Turns checked options into a running native profiler.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { originOn } = require('../clock');
const { fail } = require('../../errors');
const { isLauncher, packageOf } = require('../../format/packages');
const { DEFAULT_SLOW_MS } = require('../options');
const { addon } = require('./binary');
const { findCgroupLimits } = require('./container');
const { checkPermission, destination } = require('./destination');
const { detailsOf } = require('./details');
const { heapLimits } = require('./heap-limits');

/** @import { NativeSettings } from './native' */
/** @import { Settings } from '../options' */

const MB = 1024 * 1024;

// Shares of the memory limit, as divisors. A record must fit the queue, which has a quarter, in both
// spellings and with the slack of a growing buffer.
const RECORD_SHARE = 20;
const WAITS_SHARE = 8;
const ROUTES_SHARE = 16;

/** Loading node:worker_threads would cost the main thread up to 15 ms. */
const ownThreadId = () => (addon.onDefaultLoop ? 0 : require('node:worker_threads').threadId);

/** `perf` looks nowhere else. A map from before this process started was another's, with this pid. */
function perfMapPath() {
  if (process.platform !== 'linux') return undefined;
  const file = `/tmp/perf-${process.pid}.map`;
  const existing = fs.lstatSync(file, { throwIfNoEntry: false });
  if (existing && existing.mtimeMs < Date.now() - process.uptime() * 1000 - 1000) fs.rmSync(file);
  return file;
}

/** Those that were given, and the entry point's with its scope. A command in `.bin` is a link. @param {string[]} given */
function ownPackages(given) {
  const entry = process.argv[1] ?? '';
  const name = packageOf(entry && resolved(entry));
  const scope = name.startsWith('@') ? name.replace(/\/.*/, '/*') : `@${name}/*`;
  return name && !isLauncher(name) ? [...new Set([...given, name, scope])] : given;
}

/** @param {string} entry As Node was given it, perhaps with no extension. */
function resolved(entry) {
  try {
    return require.resolve(path.resolve(entry));
  } catch {
    return entry;
  }
}

/** Loading node:crypto would cost more than all the rest of start(). */
const randomRun = () => (addon.randomBits() % 36n ** 10n).toString(36).padStart(10, '0');

/**
 * @param {Settings} settings
 * @param {Pick<NativeSettings, 'requests' | 'calls' | 'traffic' | 'ticked' | 'onOutcomes'>} shared
 */
function open(settings, shared) {
  const cwd = process.cwd();
  const threadId = ownThreadId();
  const { intervalMs } = settings;
  const own = ownPackages(settings.ownPackages ?? []);
  const place = {
    pid: process.pid,
    thread: threadId,
    host: os.hostname(),
    cwd,
    intervalMs,
    own: own.length > 0 ? own : undefined,
  };
  const maxMemoryBytes = Math.floor(settings.maxMemoryMb * MB);
  const log = destination(settings, threadId);
  // One byte is for the newline before the record.
  const inOnePiece = log.descriptor < 0 ? Infinity : addon.largestWrite(log.descriptor) - 1;
  const maxRecordBytes = Math.floor(
    Math.min(settings.maxRecordKb * 1024, maxMemoryBytes / RECORD_SHARE, inOnePiece),
  );
  const waitsBytes =
    settings.attribute && settings.awaits ? Math.floor(maxMemoryBytes / WAITS_SHARE) : 0;
  const routesBytes = Math.floor(Math.min(maxMemoryBytes / ROUTES_SHARE, 8 * MB));
  /** @type {NativeSettings} */
  const native = {
    ...shared,
    ...log,
    ...heapLimits(threadId !== 0),
    cgroupLimits: findCgroupLimits(),
    mainThread: threadId === 0,
    allocations: [false, 'auto', true].indexOf(settings.allocations),
    run: randomRun(),
    details: detailsOf({ tags: settings.tags }, place, maxRecordBytes).json,
    cwd: cwd.replaceAll(path.sep, '/'),
    own: own.map((name) => `${name}/`.replace('*/', '')).join('\n'),
    perfMap: settings.perfMap ? perfMapPath() : undefined,
    origin: originOn(addon.hrtime),
    json: settings.format === 'json',
    attribute: settings.attribute,
    intervalMs,
    historyMs: settings.historyMs,
    slowMs: settings.slowMs === 'auto' ? DEFAULT_SLOW_MS : settings.slowMs || 0,
    stallMs: settings.stallMs || 0,
    hangMs: settings.hangMs || 0,
    keepFiles: settings.keepFiles,
    maxRecordBytes,
    maxMemoryBytes,
    jsBytes: waitsBytes + routesBytes,
  };
  checkPermission(native.path);
  checkPermission(native.perfMap);
  const logName = native.path ?? (native.descriptor === 2 ? 'standard error' : 'standard output');
  const { handle, part, code, cause } = addon.open(native);
  if (handle) return { handle, logName, place, maxRecordBytes, waitsBytes, routesBytes, own };
  const what = { log: `open the log ${logName}`, perfMap: `open the perf map ${native.perfMap}` }[
    part ?? ''
  ];
  throw fail(code, `cannot ${what ?? 'start'}: ${code}: ${cause}`);
}

module.exports = { open };
