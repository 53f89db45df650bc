// Tells when process.execve() is about to replace the process, and when it has failed to.
//
// The sampler must be stopped by then. A tick that arrives during the system call stays pending, and
// kills the new program, which has no handler for it.

const { channel } = require('node:diagnostics_channel');

// Node holds channels weakly, so this reference is what keeps a subscription alive.
const announcements = channel('process.execve');

/**
 * Returns a function that ends the watching.
 * @param {() => void} before @param {() => void} afterFailure
 */
function watchExecve(before, afterFailure) {
  const original = process.execve;
  if (typeof original !== 'function') return () => {};
  let announced = false;

  function onAnnounced() {
    announced = true;
    before();
    // For a caller that took the function before it was wrapped.
    Promise.resolve().then(onReturned);
  }

  function onReturned() {
    if (!announced) return;
    announced = false;
    afterFailure();
  }

  // Node announces every call, but not that one has failed.
  const wrapped = new Proxy(original, {
    apply(execve, self, args) {
      try {
        return Reflect.apply(execve, self, args);
      } finally {
        onReturned();
      }
    },
  });

  announcements.subscribe(onAnnounced);
  Reflect.set(process, 'execve', wrapped);
  return () => {
    announced = false;
    announcements.unsubscribe(onAnnounced);
    if (process.execve === wrapped) Reflect.set(process, 'execve', original);
  };
}

module.exports = { watchExecve };
