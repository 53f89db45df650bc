// `npm run prebuilds [-- NODE...]`: builds the binaries that a release ships, into prebuilds/, for
// each Node executable that is given, or else for this one. It replaces build/.

const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
// @ts-expect-error It has no types.
const prebuildify = require('prebuildify');
const { oldGlibcCompiler, portabilityFaults } = require('./glibc');
const { libcTag, prebuildFiles } = require('./prebuild-files');
const { exitWith, localHeaders, root, run } = require('./tools');

/** Deletes the binaries if any has a fault, so that it cannot be packed. @param {string[]} binaries */
function refuseUnportable(binaries) {
  const faults = binaries.flatMap((file) =>
    portabilityFaults(file).map((fault) => `${path.basename(file)} ${fault}`),
  );
  if (faults.length === 0) return;
  for (const file of binaries) fs.rmSync(file);
  exitWith(`these binaries would not load everywhere that Node does:\n${faults.join('\n')}`);
}

async function buildForThisNode() {
  const libc = libcTag();
  Object.assign(process.env, localHeaders(), { JOBS: 'max', npm_config_loglevel: 'warn' });
  if (libc === 'glibc') Object.assign(process.env, oldGlibcCompiler());
  await promisify(prebuildify)({ cwd: root, targets: [process.version], tagLibc: libc });

  // prebuildify has taken the recorder. The reader is the same for every Node, so it has no ABI tag.
  const build = path.join(root, 'build');
  const { windowprof: recorder, windowprof_reader: reader } = prebuildFiles();
  fs.cpSync(path.join(build, 'Release', 'windowprof_reader.node'), reader);
  fs.rmSync(build, { recursive: true });

  if (libc === 'glibc') refuseUnportable([recorder, reader]);
}

const nodes = process.argv.slice(2);
if (nodes.length === 0) buildForThisNode();
for (const node of nodes) run(node, [__filename]);
