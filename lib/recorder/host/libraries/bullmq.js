// BullMQ's workers. Each job is a work of its own, from the call of its processor to the outcome.

const { cut } = require('../../arguments');
const { DEFAULT_SLOW_MS } = require('../../options');
const { Vocabulary } = require('../../requests/labels/operations');
const { Work } = require('../../requests/work');

class Job extends Work {
  /** A job is meant to take its time, so by default it is judged against its own. @param {number | false | 'auto'} slowMs */
  defaultSlowMs(slowMs) {
    return slowMs === DEFAULT_SLOW_MS ? 'auto' : slowMs;
  }
}

/** @param {any} exported @param {import('./index').Means} means */
function follow({ Worker, AsyncFifoQueue }, { host, workload }) {
  /** @type {WeakMap<object, Job>} */
  const running = new WeakMap();
  const names = new Vocabulary();

  host.intercept('bullmq', Worker?.prototype, 'callProcessJob', (worker, [job]) => {
    if (workload.paused) return;
    const work = new Job(cut(`job ${worker.name}/${names.admit(String(job.name))}`));
    running.set(job, work);
    workload.begin(work);
    workload.owners?.enterNew(work);
  });
  // The worker's own loop, which has just started a job, goes on from here.
  host.intercept('bullmq', AsyncFifoQueue?.prototype, 'add', () =>
    workload.owners?.enter(undefined),
  );

  for (const [method, ending] of /** @type {const} */ ([
    ['handleCompleted', 'done'],
    ['handleFailed', 'failed'],
  ])) {
    host.intercept('bullmq', Worker?.prototype, method, (_, [, job]) => {
      const work = running.get(job);
      if (work) workload.end(work, ending);
    });
  }
}

module.exports = { follow };
