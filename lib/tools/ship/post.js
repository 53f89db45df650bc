// One HTTP request to a destination, and what all destinations make of its answer alike.

const { InputError } = require('../reader/errors');
const { parseJson } = require('../reader/wrapping');

/**
 * `refused`: something in the batch never will be taken. `later`: worth another try.
 * `rejected` counts the part of a batch that was sent and not taken.
 * @typedef {{ outcome: 'sent', rejected?: number, reason?: string } | { outcome: 'refused' | 'later', reason: string, waitMs?: number }} Reply
 */

const MAX_REASON_CHARACTERS = 500;

/** The address is not quoted, since it may hold a password. @param {string} address @param {string} name */
function parseUrl(address, name) {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new InputError(`${name} must start with http:// or https://`);
}

/** fetch() would refuse it too, but with the value in its message. @param {string} name @param {string} value */
function checkHeader(name, value) {
  if (/[^ -~]/.test(value))
    throw new InputError(`the ${name} header would hold a character that is not allowed`);
  return value;
}

/** @param {string | null} header Seconds, or a date. */
function retryAfterMs(header) {
  if (!header) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : ms;
}

/**
 * @param {string} url @param {Record<string, string>} headers @param {string | Uint8Array<ArrayBuffer>} body @param {number} timeoutMs
 * @param {(answer: { response: Response, text: string, json: any, waitMs?: number }) => Reply} judge
 * @returns {Promise<Reply>}
 */
async function post(url, headers, body, timeoutMs, judge) {
  let response;
  let text;
  try {
    const signal = AbortSignal.timeout(timeoutMs);
    response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal });
    text = await response.text();
  } catch (/** @type {any} */ error) {
    const cause = error.cause?.message || error.cause?.code || error.message;
    return {
      outcome: 'later',
      reason: error.name === 'TimeoutError' ? `no answer in ${timeoutMs / 1000} s` : cause,
    };
  }
  return judge({
    response,
    text,
    json: parseJson(text),
    waitMs: retryAfterMs(response.headers.get('retry-after')),
  });
}

/** A server may quote the request back. The cause may be at either end. @param {string} text @param {string[]} secrets */
function redacted(text, secrets) {
  const line = secrets
    .reduce((rest, secret) => rest.replaceAll(secret, '***'), text)
    .replace(/\s+/g, ' ');
  const half = MAX_REASON_CHARACTERS / 2;
  return line.length > 2 * half ? `${line.slice(0, half)}…${line.slice(-half)}` : line;
}

module.exports = { checkHeader, parseUrl, post, redacted };
