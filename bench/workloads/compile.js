// The TypeScript compiler checks and emits Fastify's source: deep stacks, and thousands of them.

const fs = require('node:fs');
const path = require('node:path');
const ts = require('typescript');

const SOURCE = path.join(path.dirname(require.resolve('fastify')), 'lib');
const GENERATED = 'config-validator.js'; // One function, which would take a quarter of the time.
const OPTIONS = {
  allowJs: true,
  checkJs: true,
  noResolve: true,
  skipLibCheck: true,
  outDir: 'out',
  lib: ['lib.es5.d.ts'],
  types: [],
  target: ts.ScriptTarget.ES2020,
};

/** Yields after each file, so that a profiler which saves on a timer gets its turn. */
function* compile() {
  const names = fs.readdirSync(SOURCE).filter((name) => name !== GENERATED);
  const files = names.map((name) => path.join(SOURCE, name));
  const program = ts.createProgram(files, OPTIONS);
  for (const file of program.getSourceFiles()) {
    yield program.getSemanticDiagnostics(file);
    yield program.emit(file, () => {});
  }
}

module.exports = { compile };
