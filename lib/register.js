// `node -r windowprof/register app.js`: starts the profiler with options from the environment.
// Whatever goes wrong, the application runs.

const WARNED = 'windowprof.register.warned';

/** Workers inherit the note, so that they do not repeat the warning. */
function hasWarned() {
  try {
    const threads = require('node:worker_threads');
    const warned = threads.getEnvironmentData(WARNED);
    threads.setEnvironmentData(WARNED, true);
    return Boolean(warned);
  } catch {
    return false; // A bundle may have no require(), not even for Node's own modules.
  }
}

/** @param {unknown} error */
function warn(error) {
  const cause = /** @type {Error | undefined} */ (error)?.message ?? error;
  const isOurs = /^windowprof|WINDOWPROF_/.test(`${cause}`);
  const message = `${isOurs ? cause : `windowprof could not be loaded: ${cause}. In a bundle, mark it as external.`}
The application runs without the profiler.`;
  const host = globalThis.process;
  // An edge runtime has no process, or one whose functions throw.
  if (!host?.versions?.node) console.warn(message);
  else host.emitWarning(message, { type: 'WindowprofWarning', code: 'WINDOWPROF_NOT_STARTED' });
}

try {
  const windowprof = require('./index.js');
  const { startFromEnvironment } = require('./recorder/environment');
  const { withoutForeignOutput } = require('./recorder/engine/inherited-output');
  if (!windowprof.stats().running) {
    startFromEnvironment((options) => windowprof.start(withoutForeignOutput(options)));
  }
} catch (error) {
  if (!hasWarned()) warn(error);
}
