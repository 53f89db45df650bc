// npm's install step: builds from source unless both binaries are there and load.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { root } = require('./tools');

/** In another process, since a damaged binary can crash the one that loads it. */
function binariesLoad() {
  const check = "const addon = require('./lib/addon'); addon.loadRecorder(); addon.loadReader();";
  return spawnSync(process.execPath, ['-e', check], { cwd: root }).status === 0;
}

if (process.env.npm_config_build_from_source === 'true' || !binariesLoad()) {
  fs.rmSync(path.join(root, 'build'), { recursive: true, force: true });
  require('./build');
}
