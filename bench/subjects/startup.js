// Prints how many milliseconds it takes to load and start a profiler, with nothing else loaded.

const { startProfiler } = require('../profilers');

const start = process.hrtime.bigint();
startProfiler(JSON.parse(process.argv[2]));
const ms = Number(process.hrtime.bigint() - start) / 1e6;
process.stdout.write(String(ms), () => process.exit()); // Some profilers keep a process alive.
