// Runs before `npm pack`, so that a tarball has binaries for the Node that packed it, and with `--after`
// takes them away again. Those that `npm run prebuilds` has made are left as they are.

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { prebuildFiles } = require('./prebuild-files');
const { root } = require('./tools');

/** Lists the copies, which would go stale if they stayed. */
const LIST = path.join(root, 'build', 'packed.json');

for (const file of fs.existsSync(LIST) ? require(LIST) : []) fs.rmSync(file, { force: true });
fs.rmSync(LIST, { force: true });

const missing = Object.entries(prebuildFiles()).filter(([, file]) => !fs.existsSync(file));
if (missing.length > 0 && process.argv[2] !== '--after') {
  // npm's own output may be JSON.
  execFileSync(process.execPath, [path.join(__dirname, 'build.js')], { stdio: ['ignore', 2, 2] });
  fs.writeFileSync(LIST, JSON.stringify(missing.map(([, file]) => file)));
  for (const [name, file] of missing)
    fs.cpSync(path.join(root, 'build', 'Release', `${name}.node`), file);
}
