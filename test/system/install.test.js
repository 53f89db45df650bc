// Installs the package the ways that users do, into projects outside the checkout.
// WINDOWPROF_TEST_NODES lists other Nodes to use too: prefixes with a bin/node, joined by colons.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { after, before, describe, it } = require('node:test');
const { pathToFileURL } = require('node:url');
const esbuild = require('esbuild');

const ROOT = path.join(__dirname, '../..');
const SYSTEM = `${process.platform}-${process.arch}`;
const NO_COMPILER = { CC: 'false', CXX: 'false' };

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
  const { node, modules } = JSON.parse(
    run({ bin }, ROOT, ['node', '-p', 'JSON.stringify(process.versions)']),
  );
  return { bin, major: Number.parseInt(node, 10), abi: modules };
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

function pack() {
  const folder = fs.mkdtempSync(path.join(scratch, 'pack-'));
  const command = ['npm', 'pack', '--json', '--pack-destination', folder];
  const [{ filename, files }] = JSON.parse(run(thisNode, checkout, command));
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

  attempt = (command, env) => attempt(this.node, this.folder, command, env);
  run = (command, env) => run(this.node, this.folder, command, env);

  install(args, env) {
    this.run(['npm', 'install', '--prefer-offline', ...args], env);
    return this;
  }

  /** The binaries that start() loaded, or else its error. */
  start() {
    return JSON.parse(this.run(['node', 'start.cjs']));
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
    this.run(['node', ...args], { WINDOWPROF_FILE: 'app.log', WINDOWPROF_STALL_MS: '50' });
    assert.match(this.run(['node_modules/.bin/windowprof', 'top', 'app.log']), /crunch/);
    fs.renameSync(path.join(this.folder, 'app.log'), path.join(this.folder, 'last.log'));
  }

  assertEverythingWorks() {
    this.assertRecords('app.cjs');
    this.assertRecords('app.mjs');
    this.assertRecords('--require', 'windowprof/register', 'plain.cjs');
    this.assertRecords('--import', 'windowprof/register', 'plain.cjs');
    this.run(['node_modules/.bin/windowprof', 'flame', 'last.log', '-o', 'report.html']);
    assert.match(fs.readFileSync(path.join(this.folder, 'report.html'), 'utf8'), /<script/);
  }

  assertTypesWork() {
    const flags =
      '--noEmit --strict --noUncheckedSideEffectImports --module node16 --target es2022';
    const types = ['--typeRoots', path.join(ROOT, 'node_modules/@types'), '--types', 'node'];
    const tsc = require.resolve('typescript/bin/tsc');
    this.run(['node', tsc, ...flags.split(' '), ...types, 'types.cts', 'types.mts']);
  }

  /** start() says what to do, and under `register` the application runs after one warning. */
  assertRefuses(code, cause) {
    const error = this.start();
    assert.equal(error.code, code);
    assert.match(error.message, cause);
    assert.match(error.message, /\. Run `npm rebuild windowprof/);
    const { status, stdout, stderr } = this.attempt([
      'node',
      '--require=windowprof/register',
      'plain.cjs',
    ]);
    assert.deepEqual([status, stdout], [0, 'the application ran\n']);
    assert.equal(stderr.split(error.message).length - 1, 1, stderr);
  }
}

before(copyCheckout);
after(() => fs.rmSync(scratch, { recursive: true }));

describe('from source', () => {
  let tarball;
  before(() => {
    tarball = pack();
  });

  it('the package holds only what users need', () => {
    const needed = [
      /^(package\.json|README\.md|LICENSE|binding\.gyp)$/,
      /^lib\/(.*\.(js|css)|\w+\.d\.ts)$/,
      /^src\/.*\.(c|cc|h|gypi)$/,
      /^scripts\/(build|install|tools)\.js$/,
    ];
    const extra = tarball.names.filter((name) => !needed.some((pattern) => pattern.test(name)));
    assert.deepEqual(extra, []);
  });

  it('a tarball installs', () => {
    const project = new Project().install([tarball.file]);
    project.assertEverythingWorks();
    project.assertTypesWork();
    assert.deepEqual(project.start(), [path.join(project.home, 'build/Release/windowprof.node')]);
  });

  it('a git URL installs', () => {
    const project = new Project().install([`git+${pathToFileURL(checkout)}`]);
    project.assertEverythingWorks();
    project.assertTypesWork();
  });

  it('without a compiler, the install fails and says what it needs', () => {
    const command = ['npm', 'install', '--prefer-offline', tarball.file];
    const { status, stderr } = new Project().attempt(command, NO_COMPILER);
    assert.notEqual(status, 0);
    assert.match(stderr, /windowprof: the build from source failed\. It needs a C and C\+\+/);
  });

  it('with --ignore-scripts, the library and the command say what to do', () => {
    const project = new Project().install(['--ignore-scripts', tarball.file]);
    project.assertRefuses('WINDOWPROF_NO_BINARY', /^windowprof: no binary for Node \d+/);
    const { status, stderr } = project.attempt(['node_modules/.bin/windowprof', 'top', 'app.cjs']);
    assert.deepEqual([status, stderr], [2, `${project.start().message}\n`]);
  });
});

describe('prebuilt', () => {
  let tarball;
  const installed = (node) => new Project(node).install(['--ignore-scripts', tarball.file]);

  before(() => {
    const executables = nodes.map(({ bin }) => path.join(bin, 'node'));
    run(thisNode, checkout, ['npm', 'run', 'prebuilds', '--', ...executables]);
    tarball = pack();
  });

  it('the package holds a recorder for each ABI and one reader, tagged by libc', () => {
    const binaries = tarball.names.filter((name) => name.endsWith('.node'));
    const libc = process.platform === 'linux' ? '.LIBC' : '';
    const expected = [
      ...nodes.map(({ abi }) => `prebuilds/${SYSTEM}/windowprof.abi${abi}${libc}.node`),
      `prebuilds/reader/prebuilds/${SYSTEM}/windowprof_reader${libc}.node`,
    ];
    const found = binaries.map((name) => name.replace(/glibc|musl/, 'LIBC'));
    assert.deepEqual(found.sort(), expected.sort());
  });

  for (const node of nodes) {
    it(`Node ${node.major} needs no compiler, and loads only its own recorder`, () => {
      const project = new Project(node).install([tarball.file], NO_COMPILER);
      assert.deepEqual(project.start(), [project.prebuild(node)]);
      project.assertEverythingWorks();
    });
  }

  const skip = otherNodes.length === 0 && 'WINDOWPROF_TEST_NODES names no other Node';
  it('every Node refuses the binary of every other', { skip }, () => {
    const project = installed();
    for (const node of nodes) {
      project.node = node;
      for (const other of nodes.filter((candidate) => candidate !== node)) {
        project.plant(project.prebuild(other));
        const cause = `built for the V8 of Node ${other.major}, and this is Node ${node.major}`;
        project.assertRefuses('WINDOWPROF_BAD_BINARY', new RegExp(cause));
      }
    }
  });

  it('works with --ignore-scripts', () => {
    installed().assertEverythingWorks();
  });

  it('with no binary for its Node, the advised command builds one', () => {
    const project = installed(otherNodes[0]);
    fs.rmSync(project.prebuild(project.node));
    project.assertRefuses('WINDOWPROF_NO_BINARY', /^windowprof: no binary for Node \d+/);
    project.run(/`(.*)`/.exec(project.start().message)[1].split(' '));
    project.assertEverythingWorks();
  });

  it('a file that is no binary is refused by name', () => {
    const project = installed();
    const file = project.plant(path.join(project.folder, 'app.cjs'));
    project.assertRefuses('WINDOWPROF_BAD_BINARY', /^windowprof: cannot load /);
    assert.ok(project.start().message.includes(file));
  });

  it('the reader is never taken for a missing recorder', () => {
    const project = installed();
    const folder = path.join(project.home, 'prebuilds/reader/prebuilds', SYSTEM);
    const reader = path.join(folder, fs.readdirSync(folder)[0]);
    fs.cpSync(reader, path.join(project.home, 'build/Release/windowprof_reader.node'));
    fs.rmSync(project.prebuild(thisNode));
    assert.equal(project.start().code, 'WINDOWPROF_NO_BINARY');
  });

  describe('in an esbuild bundle', () => {
    /** Returns the bundle's file. */
    function bundle(project, entry, options) {
      const outfile = path.join(project.folder, 'dist', entry);
      const entryPoints = [path.join(project.folder, entry)];
      esbuild.buildSync({ entryPoints, outfile, bundle: true, platform: 'node', ...options });
      return outfile;
    }

    it('works when it is external', () => {
      const project = installed();
      const external = ['windowprof'];
      project.assertRecords(bundle(project, 'app.cjs', { external }));
      project.assertRecords(bundle(project, 'app.mjs', { external, format: 'esm' }));
    });

    it('says so when it is not', () => {
      const project = installed();
      const { code, message } = JSON.parse(project.run(['node', bundle(project, 'start.cjs')]));
      assert.equal(code, 'WINDOWPROF_NO_BINARY');
      assert.match(message, /In a bundle, mark windowprof as external/);
    });
  });
});
