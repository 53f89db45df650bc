// `npm run prebuilds [-- NODE...]`: builds the binaries that a release ships, into prebuilds/, for
// each Node executable that is given, or else for this one. It replaces build/.

const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
// @ts-expect-error It has no types.
const prebuildify = require('prebuildify');
const { PREBUILD_ROOTS } = require('../lib/addon');
const { localHeaders, root, run } = require('./tools');

function libcTag() {
  if (process.platform !== 'linux') return undefined;
  const { header } = /** @type {any} */ (process.report.getReport());
  return header.glibcVersionRuntime ? 'glibc' : 'musl';
}

async function buildForThisNode() {
  const libc = libcTag();
  Object.assign(process.env, localHeaders(), { JOBS: 'max', npm_config_loglevel: 'warn' });
  await promisify(prebuildify)({ cwd: root, targets: [process.version], tagLibc: libc });

  // prebuildify has taken the recorder. The reader is the same for every Node, so it has no ABI tag.
  const build = path.join(root, 'build');
  const system = `${process.platform}-${process.arch}`;
  const name = ['windowprof_reader', libc, 'node'].filter(Boolean).join('.');
  fs.cpSync(
    path.join(build, 'Release', 'windowprof_reader.node'),
    path.join(PREBUILD_ROOTS.windowprof_reader, 'prebuilds', system, name),
  );
  fs.rmSync(build, { recursive: true });
}

const nodes = process.argv.slice(2);
if (nodes.length === 0) buildForThisNode();
for (const node of nodes) run(node, [__filename]);
