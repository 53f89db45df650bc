// One request to Pyroscope's push API: the Connect protocol, with JSON.

const { InputError } = require('../../reader/errors');
const { checkHeader, parseUrl, post, redacted } = require('../post');

/** @import { Reply } from '../post' */

const PUSH_PATH = 'push.v1.PusherService/Push';
const REFUSALS = [400, 413, 422];

/** These limits are answered with 429 too, but no wait makes room under them. */
const LASTING_LIMIT =
  /series limit|max(?:imum)? (?:\w+ )?series|exceeds? the (?:size|burst)|limit of \S+ series/i;
/** The Connect code that stands for 400. */
const INVALID = /(?:^|: )invalid_argument: /;

/** @param {URL} url @param {NodeJS.ProcessEnv} env */
function credentials(url, env) {
  const token = env.PYROSCOPE_AUTH_TOKEN?.trim();
  const user = env.PYROSCOPE_BASIC_AUTH_USER?.trim();
  const password = env.PYROSCOPE_BASIC_AUTH_PASSWORD?.replace(/\r?\n$/, '');
  if (url.username || url.password || url.search) {
    throw new InputError(
      '--url must have no credentials or query: set PYROSCOPE_BASIC_AUTH_USER and PYROSCOPE_BASIC_AUTH_PASSWORD',
    );
  }
  if (token && (user || password)) {
    throw new InputError('set PYROSCOPE_AUTH_TOKEN or PYROSCOPE_BASIC_AUTH_USER, not both');
  }
  if (!user !== !password) {
    throw new InputError('set both PYROSCOPE_BASIC_AUTH_USER and PYROSCOPE_BASIC_AUTH_PASSWORD');
  }
  if (token) return { authorization: `Bearer ${token}`, secrets: [token] };
  if (!password) return { authorization: '', secrets: [] };
  const encoded = Buffer.from(`${user}:${password}`).toString('base64');
  return { authorization: `Basic ${encoded}`, secrets: [encoded, password] };
}

/**
 * Alloy answers 500 to whatever Pyroscope said, and quotes that after the labels of each series
 * that failed. Returns Pyroscope's own errors, or none for any other message.
 * @param {string} message
 */
function relayedErrors(message) {
  if (!message.includes('unable to append series ')) return [];
  return message
    .split('\n')
    .filter(Boolean)
    .map((line) => line.replace(/^.* to appendable \d+: /, ''))
    .map((line) => line.replace(/^failed to push to endpoint \S+ \(\d+ retries\): /, ''));
}

class Endpoint {
  /** Safe to print. */
  url;
  #timeoutMs;
  #secrets;
  /** @type {Record<string, string>} */
  #headers = { 'content-type': 'application/json', 'connect-protocol-version': '1' };

  /** @param {{ url: string, tenant?: string, timeoutMs: number }} options @param {NodeJS.ProcessEnv} env */
  constructor({ url: address, tenant, timeoutMs }, env) {
    const url = parseUrl(address, '--url');
    const { authorization, secrets } = credentials(url, env);
    this.url = `${url.origin}${url.pathname.replace(/\/*$/, '/')}${PUSH_PATH}`;
    this.#timeoutMs = timeoutMs;
    this.#secrets = secrets;
    for (const [name, value] of Object.entries({ authorization, 'x-scope-orgid': tenant })) {
      if (value) this.#headers[name] = checkHeader(name, value);
    }
  }

  /**
   * Throws an InputError when the address or the credentials are at fault, and not the records.
   * @param {object[]} series
   * @returns {Promise<Reply>}
   */
  push(series) {
    return post(this.url, this.#headers, JSON.stringify({ series }), this.#timeoutMs, (answer) =>
      this.#judge(answer),
    );
  }

  /** @type {Parameters<typeof post>[4]} */
  #judge({ response: { ok, status, headers }, text, json, waitMs }) {
    if (ok && headers.get('content-type')?.startsWith('text/html')) {
      throw new InputError(
        `${this.url} answered with a web page: --url must be Pyroscope's, not Grafana's`,
      );
    }
    if (ok) return { outcome: 'sent' };
    // Connect's errors are `{ code, message }`. A proxy's may be anything.
    const message = String(json?.message ?? text);
    const relayed = status === 500 ? relayedErrors(message) : [];
    const reason = `HTTP ${status} ${redacted(relayed[0] ?? message, this.#secrets)}`.trim();
    const isInvalid = relayed.length > 0 && relayed.every((error) => INVALID.test(error));
    const isLasting = status === 429 && LASTING_LIMIT.test(`${message} ${relayed}`);
    if (REFUSALS.includes(status) || isInvalid || isLasting) return { outcome: 'refused', reason };
    if (status === 408 || status === 429 || status >= 500) {
      return { outcome: 'later', reason, waitMs };
    }
    const suspect = status === 401 || status === 403 ? 'the credentials and --tenant' : '--url';
    throw new InputError(`${this.url} answered ${reason}: check ${suspect}`);
  }
}

module.exports = { Endpoint };
