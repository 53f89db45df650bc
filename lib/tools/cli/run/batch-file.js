// On Windows, `npm` and most commands that packages install are batch files. Only cmd.exe runs
// those, and it reads some characters of their arguments as syntax.

const fs = require('node:fs');
const { win32 } = require('node:path');
const { InputError } = require('../../reader/errors');

const RUNNABLE = /\.(?:com|exe|bat|cmd)$/i;
const BATCH = /\.(?:bat|cmd)$/i;

/** Between quotes only these still mean something, and no escape holds for every batch file. */
const UNQUOTABLE = /["%\r\n]/;

/** Windows ignores the case of a variable's name. @param {NodeJS.ProcessEnv} env @param {string} name */
function variable(env, name) {
  return Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1];
}

/**
 * The file that a command names. A bare name is looked for on the PATH alone.
 * @param {string} command @param {NodeJS.ProcessEnv} env @param {(file: string) => boolean} exists
 */
function find(command, env, exists) {
  const known = (variable(env, 'PATHEXT') ?? '.COM;.EXE;.BAT;.CMD').split(';');
  const endings = RUNNABLE.test(command) ? [''] : known.filter((ending) => RUNNABLE.test(ending));
  const path = (variable(env, 'PATH') ?? '').replaceAll('"', '').split(';').filter(Boolean);
  const folders = /[\\/]/.test(command) ? [''] : path;
  return folders
    .flatMap((folder) => endings.map((ending) => win32.join(folder, command + ending)))
    .find((file) => exists(file));
}

/** @param {string} word */
function quoted(word) {
  if (UNQUOTABLE.test(word)) {
    throw new InputError(
      `cannot pass ${JSON.stringify(word)} safely to a batch file, as it has a quote, a % or a line break: run node itself`,
    );
  }
  // The program behind the batch file would take a last backslash for an escape of the quote.
  return `"${word.replace(/\\+$/, '$&$&')}"`;
}

/**
 * What to give spawn() for a command line.
 * @param {string[]} commandLine @param {NodeJS.ProcessEnv} env
 * @param {{ platform: string, exists: (file: string) => boolean }} [system]
 */
function spawnable(
  [command, ...args],
  env,
  system = { platform: process.platform, exists: fs.existsSync },
) {
  const file = system.platform === 'win32' ? find(command, env, system.exists) : undefined;
  if (!file || !BATCH.test(file)) return { command, args, verbatim: false };
  const shell = win32.join(variable(env, 'SYSTEMROOT') ?? 'C:\\Windows', 'System32', 'cmd.exe');
  // No AutoRun commands, no expansion of `!`, and only the outer quotes are taken off.
  const switches = ['/d', '/v:off', '/s', '/c'];
  const line = `"${[file, ...args].map(quoted).join(' ')}"`;
  return { command: shell, args: [...switches, line], verbatim: true };
}

module.exports = { spawnable };
