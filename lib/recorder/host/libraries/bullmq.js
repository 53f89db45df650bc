// BullMQ's workers. Each job is tracked, from the call of its processor to the outcome.

const { cut } = require('../../arguments');
const { DEFAULT_SLOW_MS } = require('../../options');
const { Vocabulary } = require('../../requests/labels/operations');
const { Tracked, track } = require('../../requests/track');

class Job extends Tracked {
  /** A job is meant to take its time, so by default it is judged against its own. @param {number | false | 'auto'} slowMs */
  defaultSlowMs(slowMs) {
    return slowMs === DEFAULT_SLOW_MS ? 'auto' : slowMs;
  }
}

/** @param {any} exported @param {import('./index').Means} means */
function follow({ Worker: { prototype } }, { host, workload }) {
  const { callProcessJob: original } = prototype;
  if (typeof original !== 'function')
    throw new Error('this version of bullmq has no callProcessJob');
  const names = new Vocabulary();
  const jobOf = host.guard((/** @type {any} */ worker, /** @type {any} */ job) => {
    // The worker's loop has the context of whoever made it, and a job is no part of that.
    workload.owners?.enter(undefined);
    return new Job(cut(`job ${worker.name}/${names.admit(String(job.name))}`));
  });
  /** @this {unknown} @param {unknown[]} args */
  function callProcessJob(...args) {
    const job = jobOf(this, args[0]);
    return job
      ? track(workload, job, () => original.apply(this, args), {})
      : original.apply(this, args);
  }
  host.define('bullmq', prototype, 'callProcessJob', { value: callProcessJob });
}

module.exports = { follow };
