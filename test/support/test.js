// node:test's test(), for tests that need the sampler to have run.
//
// A virtual machine's host can freeze one CPU for 100 ms at a time. If the sampler is on it, the
// profile truthfully says `(unsampled)`, and the test has measured nothing. So a test that fails
// while the kernel reports such stolen time is measured again. Any other failure stands.

const fs = require('node:fs');
const { test: nodeTest } = require('node:test');

const ATTEMPTS = 6;
const FREEZE_MS = 40;

function stolenMs() {
  if (process.platform !== 'linux') return 0;
  return Number(fs.readFileSync('/proc/stat', 'utf8').split(/\s+/, 9)[8]) * 10;
}

function test(...args) {
  const body = args.pop();
  return nodeTest(...args, async (t) => {
    for (let attempt = 1; ; attempt++) {
      const before = stolenMs();
      try {
        return await body(t);
      } catch (error) {
        const stolen = stolenMs() - before;
        if (stolen < FREEZE_MS || attempt === ATTEMPTS) throw error;
        t.diagnostic(
          `measuring again, as the host stole ${stolen} ms: ${error.message.slice(0, 200)}`,
        );
      }
    }
  });
}

module.exports = { test };
