const { BARE, NONE, WINDOWPROF } = require('../harness/contenders');
const { serving } = require('../harness/servers');
const { comparePairs, printPairs } = require('../harness/pairs');
const { heading } = require('../harness/table');

const HAS_FRAMES = Number.parseInt(process.versions.node, 10) >= 24;

const ATTRIBUTE = { ...WINDOWPROF, name: 'attribute', options: { attribute: true } };
const HOOKS = { ...ATTRIBUTE, name: 'attribute by hooks', flags: ['--no-async-context-frame'] };
const STORAGE = { ...BARE, name: 'bare sampler + AsyncLocalStorage', storage: true };
const OURS_AND_STORAGE = { ...WINDOWPROF, name: 'windowprof + AsyncLocalStorage', storage: true };

module.exports = async (rounds) => {
  heading('CPU per request with `attribute`, small Fastify handler');
  const target = HAS_FRAMES ? { atMost: 2 } : undefined;
  const pairs = [
    { baseline: NONE, candidate: ATTRIBUTE },
    ...(HAS_FRAMES ? [{ baseline: NONE, candidate: HOOKS }] : []),
    { baseline: STORAGE, candidate: ATTRIBUTE, target },
    { baseline: OURS_AND_STORAGE, candidate: ATTRIBUTE, target },
  ];
  printPairs(await comparePairs(pairs, serving('fastify'), rounds));
};
