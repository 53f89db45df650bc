// Installs the package the ways that users do, into projects outside the checkout.
// On Linux the prebuilt binaries need micromamba, for the compiler that scripts/glibc.js fetches.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { after, before, describe, it } = require('node:test');
const { pathToFileURL } = require('node:url');
const esbuild = require('esbuild');
const { cache, portabilityFaults, sysroot } = require('../../scripts/glibc');
const {
  NPM_12,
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
} = require('./install-project');

const NO_COMPILER = { CC: 'false', CXX: 'false' };
const QUICK_BUILD = { CFLAGS: '-O0', CXXFLAGS: '-O0' };
const OTHER_MANAGERS = Object.entries({ pnpm: PnpmProject, Yarn: YarnProject });
const onlyGlibc = { skip: !process.report.getReport().header.glibcVersionRuntime };

before(copyCheckout);
after(() => fs.rmSync(scratch, { recursive: true }));

describe('from source', () => {
  let tarball;
  before(() => {
    tarball = pack(['npm'], '--ignore-scripts');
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
    const project = new Project().install([`git+${pathToFileURL(checkout)}`], QUICK_BUILD);
    project.assertEverythingWorks();
    project.assertTypesWork();
  });

  /** The application runs, and start() leads to the reason. */
  function assertExplainsFailedBuild(project, reason) {
    project.assertRefuses('WINDOWPROF_NO_BINARY', /Its build failed when it was installed/);
    const [, log] = /see (.*\.log)\./.exec(project.start().message);
    assert.match(fs.readFileSync(log, 'utf8'), reason);
    return log;
  }
  const NEEDS_COMPILER = /the build from source failed\. It needs a C and C\+\+/;

  it('without a compiler, the application installs and runs', () => {
    const project = new Project().install([tarball.file], NO_COMPILER);
    assertExplainsFailedBuild(project, NEEDS_COMPILER);
  });

  it('a build that was asked for fails the install, and says what it needs', () => {
    const command = ['npm', 'install', '--prefer-offline', tarball.file];
    const env = { ...NO_COMPILER, npm_config_build_from_source: 'true' };
    const { status, stderr } = new Project().attempt(command, env);
    assert.notEqual(status, 0);
    assert.match(stderr, NEEDS_COMPILER);
  });

  for (const [name, Kind] of OTHER_MANAGERS) {
    it(`${name} installs it without a compiler, and builds it once there is one`, () => {
      const project = new Kind().add(tarball.file, { allowBuild: true }, NO_COMPILER);
      const log = assertExplainsFailedBuild(project, NEEDS_COMPILER);
      project.run([...project.cliCommand, 'build'], QUICK_BUILD);
      project.assertEverythingWorks();
      assert.equal(fs.existsSync(log), false);
    });
  }

  it('with Yarn and no node-gyp to borrow, it says how to name one', () => {
    const env = { npm_config_node_gyp: path.join(scratch, 'missing.js') };
    const project = new YarnProject().add(tarball.file, { allowBuild: true }, env);
    assertExplainsFailedBuild(project, /needs node-gyp.*missing\.js.*set npm_config_node_gyp/);
  });

  it('with --ignore-scripts, the library and the command say what to do', () => {
    const project = new Project().install(['--ignore-scripts', tarball.file]);
    project.assertRefuses('WINDOWPROF_NO_BINARY', /^windowprof: no binary for Node \d+/);
    const { status, stderr } = project.attempt(['node_modules/.bin/windowprof', 'top', 'app.cjs']);
    assert.deepEqual([status, stderr], [2, `${project.start().message}\n`]);
  });
});

describe('as the README says, with no install script', () => {
  let tarball;
  before(() => {
    tarball = pack(NPM_12);
  });

  it('npm pack adds the binaries of its Node, and leaves none behind to go stale', () => {
    assert.equal(tarball.names.filter((name) => name.endsWith('.node')).length, 2);
    const left = fs.readdirSync(path.join(checkout, 'prebuilds'), { recursive: true });
    assert.deepEqual(
      left.filter((name) => name.endsWith('.node')),
      [],
    );
  });

  it('npm 12 installs the tarball, and needs no compiler', () => {
    const project = new Project();
    project.run([...NPM_12, 'install', '--prefer-offline', tarball.file], NO_COMPILER);
    assert.deepEqual(project.start(), [project.prebuild(thisNode)]);
    project.assertEverythingWorks();
  });

  for (const [name, Kind] of OTHER_MANAGERS) {
    it(`so does ${name}`, () => {
      new Kind().add(tarball.file, { allowBuild: false }, NO_COMPILER).assertEverythingWorks();
    });
  }

  it('npm 12 installs a git URL when allowed to, and `windowprof build` compiles it', () => {
    const project = new Project();
    project.run(
      [
        ...NPM_12,
        'install',
        '--prefer-offline',
        '--allow-git=all',
        `git+${pathToFileURL(checkout)}`,
      ],
      QUICK_BUILD,
    );
    project.assertRefuses('WINDOWPROF_NO_BINARY', /^windowprof: no binary for Node \d+/);
    const command = [...NPM_12, 'exec', '--no', '--', 'windowprof', 'build'];
    assert.equal(project.attempt(command, NO_COMPILER).status, 2);
    project.run(command, QUICK_BUILD);
    project.assertEverythingWorks();
  });
});

describe('prebuilt', () => {
  let tarball;
  const installed = (node) => new Project(node).install(['--ignore-scripts', tarball.file]);

  before(() => {
    const executables = nodes.map(({ bin }) => path.join(bin, 'node'));
    run(thisNode, checkout, ['npm', 'run', 'prebuilds', '--', ...executables], {
      WINDOWPROF_CI_CACHE: cache,
    });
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
        const cause = `built for V8 .* \\(Node ${other.major}\\), and this Node has V8 ${node.v8}`;
        project.assertRefuses('WINDOWPROF_BAD_BINARY', new RegExp(cause));
      }
    }
  });

  for (const [name, Kind] of OTHER_MANAGERS) {
    it(`works with ${name}, which need not run its script`, () => {
      new Kind().add(tarball.file, { allowBuild: false }, NO_COMPILER).assertEverythingWorks();
    });
  }

  it('no binary needs more than glibc 2.28, or a folder of the build machine', onlyGlibc, () => {
    const { home } = installed();
    const binaries = tarball.names.filter((name) => name.endsWith('.node'));
    assert.deepEqual(
      binaries.map((name) => portabilityFaults(path.join(home, name))),
      binaries.map(() => []),
    );
  });

  it('under glibc 2.28 itself, every symbol resolves and it records', onlyGlibc, () => {
    const project = installed();
    const libraries = path.join(sysroot, 'lib64');
    const searched = [libraries, path.join(sysroot, '../../lib')].join(':');
    const loader = [path.join(libraries, 'ld-2.28.so'), '--library-path', searched];
    project.nodeCommand = [...loader, process.execPath];
    project.cliCommand = [...project.nodeCommand, 'node_modules/.bin/windowprof'];
    project.env = { LD_BIND_NOW: '1' };
    const version = 'process.report.getReport().header.glibcVersionRuntime';
    assert.equal(project.run([...project.nodeCommand, '-p', version]), '2.28\n');
    project.assertEverythingWorks();
  });

  it('binaries that need more are refused, and are not left to be packed', onlyGlibc, () => {
    fs.rmSync(path.join(checkout, 'prebuilds'), { recursive: true });
    const env = { ...QUICK_BUILD, CC: 'gcc', CXX: 'g++', LDFLAGS: '-Wl,-rpath,/opt/private' };
    const { status, stderr } = attempt(thisNode, checkout, ['npm', 'run', 'prebuilds'], env);
    assert.equal(status, 1);
    assert.match(stderr, /windowprof\.abi\d+\.glibc\.node needs GLIBC_2\.3\d/);
    assert.match(stderr, /windowprof_reader\.glibc\.node looks for libraries in \/opt\/private/);
    assert.deepEqual(
      pack(['npm'], '--ignore-scripts').names.filter((name) => name.endsWith('.node')),
      [],
    );
  });

  it('works with --ignore-scripts', () => {
    installed().assertEverythingWorks();
  });

  it('with no binary for its Node, the advised command builds one', () => {
    const project = installed(otherNodes[0]);
    fs.rmSync(project.prebuild(project.node));
    project.assertRefuses('WINDOWPROF_NO_BINARY', /^windowprof: no binary for Node \d+/);
    project.run(/`(.*?)`/.exec(project.start().message)[1].split(' '), QUICK_BUILD);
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
