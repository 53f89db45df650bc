// Who is measured. profilers/index.js starts them.

const HAS_FRAMES = Number.parseInt(process.versions.node, 10) >= 24;

const NONE = { name: 'no profiler' };
const CONTROL = { name: 'no profiler again (control)' };
const BARE = { name: 'bare V8 sampler', profiler: 'bare' };
const WINDOWPROF = { name: 'windowprof', profiler: 'windowprof' };
const FLOOR = { name: 'the floor', profiler: 'floor' };
const DATADOG = { name: '@datadog/pprof', profiler: 'datadog' };
const SENTRY = { name: 'Sentry', profiler: 'sentry' };
const INSPECTOR = { name: 'node:inspector', profiler: 'inspector' };
const PEERS = [DATADOG, SENTRY, INSPECTOR];

const MODES = {
  unattributed: { ...WINDOWPROF, name: 'attribute: false', options: { attribute: false } },
  unawaited: { ...WINDOWPROF, name: 'awaits: false', options: { awaits: false } },
  automatic: { ...WINDOWPROF, name: "slowMs: 'auto'", options: { slowMs: 'auto' } },
  allocating: { ...WINDOWPROF, name: 'allocations: true', options: { allocations: true } },
  hooks: {
    ...WINDOWPROF,
    name: 'attribution by async hooks',
    options: { attribute: true },
    flags: HAS_FRAMES ? ['--no-async-context-frame'] : [],
  },
};

/** The least that any recorder of requests' owners, and of their awaits, can cost. */
const FLOORS = {
  context: { ...FLOOR, name: 'the floor with a context', options: { storage: true } },
  hooked: {
    ...FLOOR,
    name: 'the floor with hooks used once',
    options: { storage: true, hooksOnce: true },
  },
};

function saving(peer, seconds) {
  return { ...peer, name: `${peer.name}, saving every ${seconds} s`, saveEveryMs: seconds * 1000 };
}

/** All that are left on, as each would be in production. */
const ALWAYS_ON = [BARE, WINDOWPROF, saving(DATADOG, 60), saving(SENTRY, 1)];

const TRACING = { name: 'OpenTelemetry tracing', profiler: 'opentelemetry' };

module.exports = {
  TRACING,
  ALWAYS_ON,
  BARE,
  CONTROL,
  FLOOR,
  FLOORS,
  MODES,
  NONE,
  PEERS,
  WINDOWPROF,
};
