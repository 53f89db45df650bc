// An application outside the checkout, for install.test.js to install the package into.
// WINDOWPROF_TEST_NODES lists other Nodes to use too: prefixes with a bin/node, joined by colons.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const ROOT = path.join(__dirname, '../..');
const SYSTEM = `${process.platform}-${process.arch}`;

const WORK = `
function crunch() {
  for (const end = Date.now() + 300; Date.now() < end; );
}`;
const RECORD = `${WORK}
start({ file: 'app.log' });
crunch();
dump({ label: 'installed' });`;

const FILES = {
  'package.json': '{ "private": true }',
  'app.cjs': `const { start, dump } = require('windowprof');${RECORD}`,
  'app.mjs': `import { start, dump } from 'windowprof';${RECORD}`,
  'plain.cjs': `${WORK}
    setTimeout(() => { crunch(); console.log('the application ran'); });`,
  'start.cjs': `
    const windowprof = require('windowprof');
    try {
      windowprof.start({ file: false });
      console.log(JSON.stringify(Object.keys(require.cache).filter((f) => f.endsWith('.node'))));
    } catch ({ code, message }) {
      console.log(JSON.stringify({ code, message }));
    }`,
  'types.cts': `
    import windowprof = require('windowprof');
    import 'windowprof/register';
    export const answer: number = windowprof.track('job', () => 42);`,
  'types.mts': `
    import { type DumpResult, dump, start } from 'windowprof';
    import 'windowprof/register';
    export const result: DumpResult = await dump({ lastMs: 10 });
    // @ts-expect-error
    start({ slowMs: 'soon' });`,
};

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-install-')));
const checkout = path.join(scratch, 'checkout');

/** Runs a program as from a shell that has this Node and its npm first on the path. */
function attempt(node, cwd, [program, ...args], env) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_(node_gyp|\w*prefix))|NODE_TEST|GIT_)/.test(name),
  );
  const PATH = [node.bin, process.env.PATH].join(path.delimiter);
  const options = {
    cwd,
    env: { ...Object.fromEntries(inherited), PATH, ...env },
    encoding: 'utf8',
  };
  return spawnSync(program, args, options);
}

function run(node, cwd, command, env) {
  const { status, stdout, stderr, error } = attempt(node, cwd, command, env);
  assert.equal(status, 0, `${command.join(' ')}\n${error ?? stdout + stderr}`);
  return stdout;
}

function describeNode(bin) {
  const { node, modules, v8 } = JSON.parse(
    run({ bin }, ROOT, ['node', '-p', 'JSON.stringify(process.versions)']),
  );
  return { bin, major: Number.parseInt(node, 10), abi: modules, v8 };
}

const thisNode = describeNode(path.dirname(process.execPath));
const otherNodes = (process.env.WINDOWPROF_TEST_NODES ?? '')
  .split(':')
  .filter(Boolean)
  .map((prefix) => describeNode(path.join(prefix, 'bin')))
  .filter(({ major }) => major !== thisNode.major);
const nodes = [thisNode, ...otherNodes];

/** A repository with the working tree's files, which can be built in without disturbing this one. */
function copyCheckout() {
  const git = (cwd, ...args) => run(thisNode, cwd, ['git', ...args]);
  const names = git(ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const name of names.split('\0')) {
    const file = path.join(ROOT, name);
    if (name && fs.existsSync(file)) fs.cpSync(file, path.join(checkout, name));
  }
  git(checkout, 'init');
  git(checkout, 'add', '.');
  git(checkout, '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-m', 'Test');
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(checkout, 'node_modules'));
}

/** `npm` is the command, and `flags` go after `pack`. */
function pack(npm = ['npm'], ...flags) {
  const folder = fs.mkdtempSync(path.join(scratch, 'pack-'));
  const command = [...npm, 'pack', '--json', '--pack-destination', folder, ...flags];
  const [{ filename, files }] = Object.values(JSON.parse(run(thisNode, checkout, command)));
  return { file: path.join(folder, filename), names: files.map((file) => file.path) };
}

class Project {
  folder = fs.mkdtempSync(path.join(scratch, 'my app-'));
  home = path.join(this.folder, 'node_modules/windowprof');

  constructor(node = thisNode) {
    this.node = node;
    for (const [name, text] of Object.entries(FILES)) {
      fs.writeFileSync(path.join(this.folder, name), text);
    }
  }

  /** How its package manager has one start Node, and the installed command. */
  nodeCommand = ['node'];
  cliCommand = ['node_modules/.bin/windowprof'];

  env = {};

  attempt = (command, env) => attempt(this.node, this.folder, command, { ...this.env, ...env });
  run = (command, env) => run(this.node, this.folder, command, { ...this.env, ...env });

  install(args, env) {
    this.run(['npm', 'install', '--prefer-offline', ...args], env);
    return this;
  }

  /** The binaries that start() loaded, or else its error. */
  start() {
    return JSON.parse(this.run([...this.nodeCommand, 'start.cjs']));
  }

  /** The file of a Node's prebuilt recorder. */
  prebuild({ abi }) {
    const folder = path.join(this.home, 'prebuilds', SYSTEM);
    const name = fs.readdirSync(folder).find((file) => file.includes(`.abi${abi}.`));
    return path.join(folder, name);
  }

  /** Puts a file where a build from source leaves the recorder, and returns that place. */
  plant(source) {
    const file = path.join(this.home, 'build/Release/windowprof.node');
    fs.cpSync(source, file);
    return file;
  }

  /** Runs Node with `args`, and has the installed command find the slow function in the log. */
  assertRecords(...args) {
    this.run([...this.nodeCommand, ...args], {
      WINDOWPROF_FILE: 'app.log',
      WINDOWPROF_STALL_MS: '50',
    });
    assert.match(this.run([...this.cliCommand, 'top', 'app.log']), /crunch/);
    fs.renameSync(path.join(this.folder, 'app.log'), path.join(this.folder, 'last.log'));
  }

  assertEverythingWorks() {
    this.assertRecords('app.cjs');
    this.assertRecords('app.mjs');
    this.assertRecords('--require', 'windowprof/register', 'plain.cjs');
    this.assertRecords('--import', 'windowprof/register', 'plain.cjs');
    this.run([...this.cliCommand, 'flame', 'last.log', '-o', 'report.html']);
    assert.match(fs.readFileSync(path.join(this.folder, 'report.html'), 'utf8'), /<script/);
  }

  assertTypesWork() {
    const flags =
      '--noEmit --strict --noUncheckedSideEffectImports --module node16 --target es2022';
    const types = ['--typeRoots', path.join(ROOT, 'node_modules/@types'), '--types', 'node'];
    const tsc = require.resolve('../../node_modules/typescript/bin/tsc');
    this.run(['node', tsc, ...flags.split(' '), ...types, 'types.cts', 'types.mts']);
  }

  /** start() says what to do, and under `register` the application runs after one warning. */
  assertRefuses(code, cause) {
    const error = this.start();
    assert.equal(error.code, code);
    assert.match(error.message, cause);
    assert.match(error.message, /\. Run `npx windowprof build`/);
    const { status, stdout, stderr } = this.attempt([
      ...this.nodeCommand,
      '--require=windowprof/register',
      'plain.cjs',
    ]);
    assert.deepEqual([status, stdout], [0, 'the application ran\n']);
    assert.equal(stderr.split(error.message).length - 1, 1, stderr);
  }
}

const tool = (script) => ['node', path.join(__dirname, 'node_modules', script)];
const registry = run(thisNode, scratch, ['npm', 'config', 'get', 'registry']).trim();

class PnpmProject extends Project {
  pnpm = tool('pnpm/bin/pnpm.mjs');
  env = { PNPM_CONFIG_STORE_DIR: path.join(this.folder, 'store') };

  /** pnpm fails an install that has a build which is neither allowed nor denied. */
  add(tarball, { allowBuild }, env) {
    const selector = `windowprof@file:${path.relative(this.folder, tarball)}`;
    const settings = `allowBuilds:\n  ${selector}: ${allowBuild}\n`;
    fs.writeFileSync(path.join(this.folder, 'pnpm-workspace.yaml'), settings);
    this.run([...this.pnpm, 'add', path.relative(this.folder, tarball)], env);
    return this;
  }
}

/** With Plug'n'Play, which is Yarn's default. */
class YarnProject extends Project {
  yarn = tool('@yarnpkg/cli-dist/bin/yarn.js');
  nodeCommand = [...this.yarn, 'node'];
  cliCommand = [...this.yarn, 'windowprof'];
  env = {
    YARN_GLOBAL_FOLDER: path.join(scratch, 'yarn'),
    YARN_NPM_REGISTRY_SERVER: registry,
    YARN_ENABLE_TELEMETRY: '0',
  };

  add(tarball, { allowBuild }, env) {
    const manifest = allowBuild ? { dependenciesMeta: { windowprof: { built: true } } } : {};
    fs.writeFileSync(path.join(this.folder, 'package.json'), JSON.stringify(manifest));
    this.run([...this.yarn, 'add', `windowprof@${tarball}`], env);
    return this;
  }
}

module.exports = {
  NPM_12: tool('npm/bin/npm-cli.js'),
  PnpmProject,
  Project,
  SYSTEM,
  YarnProject,
  attempt,
  checkout,
  copyCheckout,
  nodes,
  otherNodes,
  pack,
  run,
  scratch,
  thisNode,
};
