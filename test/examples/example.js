// Runs a file of examples/ as its reader would, and reads the records that it leaves.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const EXAMPLES = path.join(__dirname, '../../examples');
const PATIENCE_MS = 60_000;
const RECORD = /^#(\{"windowprof".*)\n((?:[^#].*\n)*)#\{"end".*\n/gm;

/** The headers of the log's whole records, each with its `stacks`. */
function parseLog(text) {
  return [...text.matchAll(RECORD)].map(([, header, lines]) => ({
    ...JSON.parse(header),
    stacks: [...lines.matchAll(/^(.*) \d+$/gm)].map(([, stack]) => ({ frames: stack.split(';') })),
  }));
}

class Example {
  stdout = '';
  #log;

  /** Starts it in an empty folder, and ends it with the test. */
  constructor(t, name, { env, cwd } = {}) {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-example-'));
    this.#log = path.join(folder, 'slow.log');
    this.child = spawn(process.execPath, [path.join(EXAMPLES, name)], {
      cwd: cwd ?? folder,
      env: { ...process.env, PORT: '0', HOST: '127.0.0.1', ...env },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.child.stdout.setEncoding('utf8').on('data', (text) => {
      this.stdout += text;
    });
    this.closed = once(this.child, 'close');
    t.after(async () => {
      this.child.kill('SIGKILL');
      await this.closed;
      fs.rmSync(folder, { recursive: true });
    });
  }

  /** Polls until `find` has a result. */
  async until(what, find) {
    const deadline = Date.now() + PATIENCE_MS;
    while (!find()) {
      assert.equal(this.child.exitCode, null, `the example exited before ${what}`);
      assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
      await sleep(20);
    }
    return find();
  }

  /** Sends a request that must succeed, and returns the body. */
  async request(target, options) {
    const [, port] = await this.until('its port', () => /on port (\d+)\n/.exec(this.stdout));
    const response = await fetch(`http://127.0.0.1:${port}${target}`, options);
    assert.equal(response.status, 200);
    return response.text();
  }

  /** A loaded machine adds stalls of its own, so only the `slow` records count. */
  slowRecords() {
    return parseLog(fs.readFileSync(this.#log, 'utf8')).filter(({ trigger }) => trigger === 'slow');
  }

  async awaitSlowRecords(count) {
    await this.until(`${count} slow records`, () => this.slowRecords().length >= count);
    return this.slowRecords();
  }
}

/** Checks the label, the tags, and that the heaviest stack of JavaScript runs through `guilty`. */
function assertRecord(record, { label, tags, guilty }) {
  assert.equal(record.label, label);
  assert.deepEqual(record.tags, tags);
  const { frames } = record.stacks.find((stack) => stack.frames.length > 2);
  assert.equal(frames[0], `[${label}]`);
  assert.match(frames.join(';'), new RegExp(`;${guilty} \\([^;]*demo/work\\.js:\\d+:\\d+\\)`));
}

module.exports = { EXAMPLES, Example, assertRecord };
