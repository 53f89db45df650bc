const fs = require('node:fs');
const path = require('node:path');
const { chromium } = require('playwright-core');

/** A program's full path, if it is on PATH. */
function findProgram(name) {
  const candidates = process.env.PATH.split(path.delimiter).map((dir) => path.join(dir, name));
  return candidates.find((file) => fs.existsSync(file));
}

function launchChromium() {
  const executablePath = findProgram('chromium') ?? findProgram('chromium-browser');
  if (!executablePath) throw new Error('the page is tested in Chromium, and there is none on PATH');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

module.exports = { findProgram, launchChromium };
