// Made-up logs, and the command line run on them.

const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { readEntries, readProfile } = require('../../lib/tools/reader');

const MAIN = path.join(__dirname, '../../lib/tools/cli/main.js');
const HANDLE = 'handle (lib/app.js:12:16)';
const RENDER = 'render (lib/view.js:40:3)';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-'));
process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));

let made = 0;

/** A path in a new, empty folder. */
function scratch(name = 'slow.log') {
  return path.join(fs.mkdtempSync(path.join(folder, 'case-')), name);
}

function write(content, name) {
  const file = scratch(name);
  fs.writeFileSync(file, content);
  return file;
}

/** A record object. `stacks` maps `a;b`, without the label, to milliseconds. */
function record({
  stacks = { [`${HANDLE};${RENDER}`]: 430, '(idle)': 70 },
  timeline,
  ...fields
} = {}) {
  const { trigger = 'slow', label = 'GET /users/:id' } = fields;
  const lines = Object.entries(stacks);
  const ms = lines.reduce((total, [, weight]) => total + weight, 0);
  const [idle, gc, unsampled] = ['(idle)', '(garbage collector)', '(unsampled)'].map(
    (name) => stacks[name] ?? 0,
  );
  return {
    windowprof: 1,
    id: `run-${++made}`,
    start: '2026-12-25T10:00:00.000Z',
    since: 1000,
    ms,
    trigger,
    label,
    spent: { js: ms - idle - gc - unsampled, gc, native: 0, compile: 0, idle, unsampled },
    pid: 42,
    thread: 0,
    host: 'web-1',
    cwd: '/srv/app',
    intervalMs: 10,
    ...fields,
    stacks: lines.map(([stack, weight]) => ({
      frames: [`[${label}]`, ...stack.split(';')],
      ms: weight,
    })),
    timeline: timeline ?? lines.flatMap(([, weight], index) => [index, weight]),
  };
}

/** Likewise for a trigger that has no label, such as a stall. */
const unlabelled = (trigger, fields) => ({
  ...record({ trigger, label: trigger, ...fields }),
  label: undefined,
});

const comment = (value) =>
  `#${JSON.stringify(value).replaceAll(' ', '\\u0020').replaceAll(';', '\\u003b')}\n`;

function collapsed(...records) {
  return records
    .map(({ stacks, timeline, ...header }) => {
      const lines = stacks.map(({ frames, ms }) => `${frames.join(';')} ${ms}\n`);
      return comment(header) + lines.join('') + comment({ end: header.id, timeline });
    })
    .join('');
}

const jsonLines = (...records) => records.map((one) => `${JSON.stringify(one)}\n`).join('');

const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Reads `content` as one file: its stacks as text, its records' ids, and the warnings. */
async function read(content, options = {}) {
  const warnings = [];
  const ids = [];
  const onWarning = (message) => warnings.push(message.replace(/^.*slow\.log: /, ''));
  const { tree, self } = await readProfile(
    [write(content)],
    { ...options, onWarning },
    ({ header }) => {
      if (header) ids.push(header.id);
    },
  );
  const stacks = {};
  for (const [node, weight] of self.entries())
    if (weight) stacks[tree.path(node).join(';')] = weight;
  return { stacks, ids, warnings };
}

async function entriesOf(content, options = {}) {
  const entries = [];
  await readEntries([write(content)], options, (entry) => entries.push(entry));
  return entries;
}

const environment = (env) => ({ ...process.env, TZ: 'UTC', ...env });

function cli(args, { env, ...options } = {}) {
  return spawnSync(process.execPath, [MAIN, ...args], {
    encoding: 'utf8',
    env: environment(env),
    ...options,
  });
}

/** A command that keeps running. `until` waits for its output to match. */
function startCli(t, args, env) {
  const child = spawn(process.execPath, [MAIN, ...args], { env: environment(env) });
  t.after(() => child.kill('SIGKILL'));
  const run = { child, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      run[name] += text;
      child.emit('output');
    });
  }
  run.exited = once(child, 'close').then(([status]) => ({ ...run, status }));
  run.until = async (pattern) => {
    while (!pattern.test(run.stdout + run.stderr)) {
      const ended = await Promise.race([once(child, 'output').then(() => null), run.exited]);
      if (ended) throw new Error(`exited before ${pattern}: ${run.stdout}${run.stderr}`);
    }
  };
  return run;
}

module.exports = {
  MAIN,
  HANDLE,
  RENDER,
  scratch,
  write,
  record,
  unlabelled,
  collapsed,
  jsonLines,
  parseLines,
  read,
  entriesOf,
  cli,
  startCli,
};
