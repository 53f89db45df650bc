const windowprof = require('windowprof');
const { loadOrders, rebuildIndex } = require('./demo/work');

// A worker has no requests to keep waiting, so a long turn alone is no incident.
windowprof.start({ file: 'slow.log', stallMs: false });

const kinds = {
  sync: { run: loadOrders, slowMs: 60_000 },
  reindex: { run: rebuildIndex, slowMs: 250 },
};

async function consume(queue) {
  for await (const job of queue) {
    const { run, slowMs } = kinds[job.kind];
    await windowprof.track(`job ${job.kind}`, () => run(job), { slowMs, tags: { job: job.id } });
  }
  await windowprof.stop();
}

consume([
  { id: 1, kind: 'sync' },
  { id: 2, kind: 'reindex' },
]);
