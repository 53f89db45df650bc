// A process under measurement: a script of subjects/ that answers calls.

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

/** V8 resizes the young generation when it sees fit, which moves RSS in steps of many megabytes. */
const STEADY_HEAP = ['--expose-gc', '--min-semi-space-size=4', '--max-semi-space-size=4'];

const makeFolder = () => fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-bench-'));

class Subject {
  #child;
  #folder = makeFolder();
  #ended;

  /** Logs and profiles go to its working directory. With `core` all its threads stay on that one. */
  constructor(script, { core, flags = [] } = {}) {
    const pinning = core === undefined ? [] : ['taskset', '--cpu-list', String(core)];
    const file = path.join(__dirname, '../subjects', script);
    const [command, ...args] = [...pinning, process.execPath, ...flags, file];
    this.#child = spawn(command, args, {
      cwd: this.#folder,
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    this.#ended = once(this.#child, 'exit');
  }

  /** One call at a time. */
  async call(method, argument) {
    this.#child.send({ method, argument });
    const [reply, signal] = await Promise.race([once(this.#child, 'message'), this.#ended]);
    if (reply?.method !== method) throw new Error(`the subject ended (${signal ?? reply})`);
    return reply.result;
  }

  async close() {
    this.#child.kill('SIGKILL');
    await this.#ended;
    fs.rmSync(this.#folder, { recursive: true });
  }
}

/** Runs `use(subjects)`, and ends them however that goes. */
async function withSubjects(subjects, use) {
  try {
    return await use(subjects);
  } finally {
    await Promise.all(subjects.map((subject) => subject.close()));
  }
}

module.exports = { STEADY_HEAP, Subject, makeFolder, withSubjects };
