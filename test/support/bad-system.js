// Builds bad_system.c, and gives the environment that preloads it.

const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { newFolder } = require('./scenario');

let library;

function badSystem() {
  if (!library) {
    library = path.join(newFolder(), 'bad_system.so');
    const env = { ...process.env, LD_PRELOAD: '' };
    execFileSync('cc', ['-shared', '-fPIC', '-o', library, path.join(__dirname, 'bad_system.c')], {
      env,
    });
  }
  return { LD_PRELOAD: `${process.env.LD_PRELOAD ?? ''} ${library}`.trim() };
}

module.exports = { badSystem };
