const util = require('node:util');

/** Trouble with what the user gave, as opposed to a bug: its message is all that is printed. */
class InputError extends Error {}

/** The filters left nothing. */
class NoMatchError extends InputError {}

/** `no such file or directory` for a system error, else the message. @param {any} error */
function causeOf(error) {
  const system = error.syscall && util.getSystemErrorMap().get(error.errno);
  return system ? system[1] : String(error.message);
}

module.exports = { InputError, NoMatchError, causeOf };
