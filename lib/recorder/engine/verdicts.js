// The `verdicts` option: each record's lines go to a file of their own. Only a process that asks loads this.

const { explain } = require('../../analysis/explain');
const { VerdictLines } = require('../../analysis/verdict-lines');
const { fail } = require('../../errors');
const { addon } = require('./binary');
const { checkPermission, destination } = require('./destination');

class Verdicts {
  #lines = new VerdictLines();
  #lost = 0;
  #handle;
  #warnings;

  /**
   * @param {import('../options').Settings} settings @param {number} threadId
   * @param {import('./native').Handle} handle @param {import('./warnings').Warnings} warnings
   */
  constructor(settings, threadId, handle, warnings) {
    const file = destination({ ...settings, file: settings.verdicts }, threadId);
    checkPermission(file.path);
    const status = addon.openVerdicts(handle, file.path, file.descriptor, file.maxFileBytes);
    if (status !== 0) {
      const code = require('node:util').getSystemErrorName(status);
      throw fail(code, `cannot open ${file.path ?? 'the output'} for verdicts: ${code}`);
    }
    this.#handle = handle;
    this.#warnings = warnings;
  }

  /** @param {import('../../index').ProfileRecord} record */
  add(record) {
    for (const line of this.#lines.of(record, explain(record)))
      addon.writeVerdict(this.#handle, `${JSON.stringify(line)}\n`);
    this.check(false);
  }

  get isWriting() {
    return addon.isWritingVerdicts(this.#handle);
  }

  /** Warns of lines that were dropped. @param {boolean} drain First waits for those that are queued. */
  check(drain) {
    const lost = addon.lostVerdicts(this.#handle, drain) ?? 0;
    if (lost > this.#lost)
      this.#warnings.report(
        'WINDOWPROF_VERDICTS_LOST',
        `verdict lines could not be written: ${lost} so far`,
      );
    this.#lost = lost;
  }
}

module.exports = { Verdicts };
