// One request to Pyroscope's push API: the Connect protocol, with JSON.

const { InputError } = require('../reader/errors');

/**
 * `refused`: something in the batch never will be taken. `later`: worth another try.
 * @typedef {{ outcome: 'sent' } | { outcome: 'refused' | 'later', reason: string, waitMs?: number }} Reply
 */

const PUSH_PATH = 'push.v1.PusherService/Push';
const REFUSALS = [400, 413, 422];

/** These limits are answered with 429 too, but no wait makes room under them. */
const LASTING_LIMIT =
  /series limit|max(?:imum)? (?:\w+ )?series|exceeds? the (?:size|burst)|limit of \S+ series/i;
/** The Connect code that stands for 400. */
const INVALID = /(?:^|: )invalid_argument: /;
const MAX_REASON_CHARACTERS = 500;

/** The address is not quoted, since it may hold a password. @param {string} address */
function parseUrl(address) {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new InputError('--url must start with http:// or https://');
}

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

/** @param {string | null} header Seconds, or a date. */
function retryAfterMs(header) {
  if (!header) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : ms;
}

/** Connect's errors are `{ code, message }`. A proxy's may be anything. @param {string} body */
function messageOf(body) {
  try {
    return String(JSON.parse(body).message ?? body);
  } catch {
    return body;
  }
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
    const url = parseUrl(address);
    const { authorization, secrets } = credentials(url, env);
    this.url = `${url.origin}${url.pathname.replace(/\/*$/, '/')}${PUSH_PATH}`;
    this.#timeoutMs = timeoutMs;
    this.#secrets = secrets;
    for (const [name, value] of Object.entries({ authorization, 'x-scope-orgid': tenant })) {
      if (!value) continue;
      // fetch() would refuse it too, but with the value in its message.
      if (/[^ -~]/.test(value))
        throw new InputError(`the ${name} header would hold a character that is not allowed`);
      this.#headers[name] = value;
    }
  }

  /**
   * Throws an InputError when the address or the credentials are at fault, and not the records.
   * @param {object[]} series
   * @returns {Promise<Reply>}
   */
  async push(series) {
    let response;
    let body;
    try {
      response = await fetch(this.url, {
        method: 'POST',
        headers: this.#headers,
        body: JSON.stringify({ series }),
        redirect: 'manual',
        signal: AbortSignal.timeout(this.#timeoutMs),
      });
      body = await response.text();
    } catch (/** @type {any} */ error) {
      const cause = error.cause?.message || error.cause?.code || error.message;
      const timedOut = error.name === 'TimeoutError';
      return {
        outcome: 'later',
        reason: timedOut ? `no answer in ${this.#timeoutMs / 1000} s` : cause,
      };
    }

    const { ok, status, headers } = response;
    if (ok && headers.get('content-type')?.startsWith('text/html')) {
      throw new InputError(
        `${this.url} answered with a web page: --url must be Pyroscope's, not Grafana's`,
      );
    }
    if (ok) return { outcome: 'sent' };
    const message = messageOf(body);
    const relayed = status === 500 ? relayedErrors(message) : [];
    const reason = `HTTP ${status} ${this.#redacted(relayed[0] ?? message)}`.trim();
    const isInvalid = relayed.length > 0 && relayed.every((error) => INVALID.test(error));
    const isLasting = status === 429 && LASTING_LIMIT.test(`${message} ${relayed}`);
    if (REFUSALS.includes(status) || isInvalid || isLasting) return { outcome: 'refused', reason };
    if (status === 408 || status === 429 || status >= 500) {
      return { outcome: 'later', reason, waitMs: retryAfterMs(headers.get('retry-after')) };
    }
    const suspect = status === 401 || status === 403 ? 'the credentials and --tenant' : '--url';
    throw new InputError(`${this.url} answered ${reason}: check ${suspect}`);
  }

  /** A server may quote the request back. @param {string} text */
  #redacted(text) {
    const hidden = this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
    const line = hidden.replace(/\s+/g, ' ');
    // Pyroscope puts the labels first, and the cause last.
    const half = MAX_REASON_CHARACTERS / 2;
    return line.length > 2 * half ? `${line.slice(0, half)}…${line.slice(-half)}` : line;
  }
}

module.exports = { Endpoint };
