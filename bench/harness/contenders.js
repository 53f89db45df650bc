// Who is measured. profilers/index.js starts them.

const NONE = { name: 'no profiler' };
const CONTROL = { name: 'no profiler again (control)' };
const BARE = { name: 'bare V8 sampler', profiler: 'bare' };
const WINDOWPROF = { name: 'windowprof', profiler: 'windowprof' };
const FLOOR = { name: 'the floor', profiler: 'floor' };
const DATADOG = { name: '@datadog/pprof', profiler: 'datadog' };
const SENTRY = { name: 'Sentry', profiler: 'sentry' };
const INSPECTOR = { name: 'node:inspector', profiler: 'inspector' };
const PEERS = [DATADOG, SENTRY, INSPECTOR];

function saving(peer, seconds) {
  return { ...peer, name: `${peer.name}, saving every ${seconds} s`, saveEveryMs: seconds * 1000 };
}

/** As often as windowprof takes a profile from V8. */
const PEERS_SAVING = PEERS.map((peer) => saving(peer, 1));

/** All that are left on, as each would be in production. */
const ALWAYS_ON = [BARE, WINDOWPROF, saving(DATADOG, 60), ...PEERS_SAVING];

module.exports = { ALWAYS_ON, BARE, CONTROL, FLOOR, NONE, PEERS, PEERS_SAVING, WINDOWPROF };
