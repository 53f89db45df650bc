// Tells when process.execve() is about to replace the process, and when it has failed to.
//
// The sampler must be stopped by then. A tick that arrives during the system call stays pending, and
// kills the new program, which has no handler for it.

/** @param {import('./registry').Registry} host @param {() => void} before @param {() => void} afterFailure */
function watchExecve(host, before, afterFailure) {
  const original = process.execve;
  if (typeof original !== 'function') return;
  let announced = false;

  const onReturned = host.guard(() => {
    if (announced) afterFailure();
    announced = false;
  });

  host.subscribe('execve', {
    'process.execve'() {
      announced = true;
      before();
      // For a caller that took the function before it was wrapped.
      Promise.resolve().then(onReturned);
    },
  });

  // Node announces every call, but not that one has failed.
  /** @param {unknown[]} args */
  const value = function execve(...args) {
    try {
      return Reflect.apply(original, process, args);
    } finally {
      onReturned();
    }
  };
  host.define('execve', process, 'execve', { value });
}

module.exports = { watchExecve };
