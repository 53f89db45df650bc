// Options as environment variables: slowMs is WINDOWPROF_SLOW_MS.

const { typeError } = require('../errors');
const { RULES } = require('./options');

/** @import { Rule } from './options' */

/** @param {string} option */
function variableOf(option) {
  return `WINDOWPROF_${option.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}

/** @param {string} variable @param {string} expected @param {string} text */
function parseJson(variable, expected, text) {
  try {
    return JSON.parse(text);
  } catch {
    throw typeError(variable, expected, text);
  }
}

/** A JSON object, or `key=value,key=value`. @param {string} variable @param {string} text */
function parseTags(variable, text) {
  const expected = 'key=value,key=value or a JSON object';
  if (text.startsWith('{')) return parseJson(variable, expected, text);
  const pairs = text.split(',').map((pair) => {
    const equals = pair.indexOf('=');
    if (equals < 1) throw typeError(variable, expected, text);
    return [pair.slice(0, equals).trim(), pair.slice(equals + 1).trim()];
  });
  return Object.fromEntries(pairs);
}

/**
 * The checked value of an option that was given as text.
 * @param {string} name What to call it in an error. @param {Rule} rule @param {string} text
 */
function parseOption(name, { type, check }, text) {
  if (type === 'tags') return check(name, parseTags(name, text));
  if (type === 'list')
    return check(
      name,
      text.startsWith('[') ? parseJson(name, 'a JSON array', text) : text.split(/\s*,\s*/),
    );
  if (type === 'json') return check(name, parseJson(name, 'a JSON object', text));
  if (text === 'false' || (type === 'boolean' && text === '0')) return check(name, false);
  if (type === 'boolean' && (text === 'true' || text === '1')) return true;
  const isNumber = type === 'number' && /^-?[\d.]+(e\d+)?$/.test(text) && !Number.isNaN(+text);
  return check(name, isNumber ? Number(text) : text);
}

/**
 * In cluster mode pm2 starts a worker with its daemon's variables and folder. The application's own
 * come as JSON in one variable, which pm2 unpacks only after the preloaded modules have run.
 * @param {NodeJS.ProcessEnv} env @returns {Record<string, unknown>}
 */
function pendingFromPm2(env) {
  return env.pm2_env?.startsWith('{') ? JSON.parse(env.pm2_env) : {};
}

/** An empty variable counts as unset. @param {NodeJS.ProcessEnv} env @returns {import('../index').Options} */
function optionsFromEnvironment(env) {
  const pending = pendingFromPm2(env);
  const entries = Object.entries(RULES).flatMap(([option, rule]) => {
    const variable = variableOf(option);
    const text = String(pending[variable] ?? env[variable] ?? '').trim();
    return text ? [[option, parseOption(variable, rule, text)]] : [];
  });
  return Object.fromEntries(entries);
}

/**
 * Calls `start` with the environment's options, in the folder that the application will run in: the
 * log's path and the paths of frames count from there.
 * @param {(options: import('../index').Options) => void} start
 */
function startFromEnvironment(start) {
  const options = optionsFromEnvironment(process.env);
  const folder = pendingFromPm2(process.env).pm_cwd;
  // pm2 makes the same move before it loads the application.
  if (typeof folder === 'string' && require('node:worker_threads').isMainThread)
    process.chdir(folder);
  start(options);
}

module.exports = {
  optionsFromEnvironment,
  parseOption,
  pendingFromPm2,
  startFromEnvironment,
  variableOf,
};
