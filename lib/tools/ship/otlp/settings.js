// OpenTelemetry's standard variables, for one signal.

const { InputError } = require('../../reader/errors');
const { checkHeader, parseUrl } = require('../post');

const DEFAULT_ENDPOINT = 'http://localhost:4318';

/** `key=value,key=value`, percent-encoded. The text may be a secret. @param {string} name @param {string} [text] */
function pairsOf(name, text = '') {
  try {
    const pairs = text.split(',').filter((pair) => pair.trim());
    return Object.fromEntries(
      pairs.map((pair) => {
        const [, key, value] = /** @type {string[]} */ (/^\s*([^=\s]+)\s*=(.*)$/s.exec(pair));
        return [decodeURIComponent(key), decodeURIComponent(value.trim())];
      }),
    );
  } catch {
    throw new InputError(
      `${name} must be key=value,key=value, with other commas and % percent-encoded`,
    );
  }
}

/**
 * @param {'logs' | 'metrics'} signal @param {{ url?: string, service?: string, timeoutMs?: number }} flags They win.
 * @param {NodeJS.ProcessEnv} env
 */
function settingsOf(signal, flags, env) {
  const own = (/** @type {string} */ key) => `OTEL_EXPORTER_OTLP_${signal.toUpperCase()}_${key}`;
  /** The signal's own variable if that is set, and else the general one. @param {string} key */
  function variable(key) {
    const name = env[own(key)]?.trim() ? own(key) : `OTEL_EXPORTER_OTLP_${key}`;
    return { name, value: env[name]?.trim() || undefined };
  }
  /** @param {string} key @param {RegExp} pattern @param {string} expected */
  function checked(key, pattern, expected) {
    const { name, value } = variable(key);
    if (value && !pattern.test(value)) throw new InputError(`${name} must be ${expected}`);
    return value?.toLowerCase();
  }

  const endpoint = flags.url ? { name: '--otlp', value: flags.url } : variable('ENDPOINT');
  const url = parseUrl(endpoint.value ?? DEFAULT_ENDPOINT, endpoint.name);
  if (url.username || url.password)
    throw new InputError(
      `${endpoint.name} must have no credentials: set OTEL_EXPORTER_OTLP_HEADERS`,
    );
  if (endpoint.name !== own('ENDPOINT'))
    url.pathname = `${url.pathname.replace(/\/*$/, '')}/v1/${signal}`;
  // A receiver takes both encodings on one port.
  if (!flags.url)
    checked(
      'PROTOCOL',
      /^http\/(?:json|protobuf)$/i,
      'http/json or http/protobuf, or give --otlp the HTTP address',
    );

  const { name, value } = variable('HEADERS');
  const headers = Object.entries(pairsOf(name, value)).map(([key, text]) => {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(key))
      throw new InputError(`${name} has a name that no header can have`);
    return [key.toLowerCase(), checkHeader(key, text)];
  });
  const resource = pairsOf('OTEL_RESOURCE_ATTRIBUTES', env.OTEL_RESOURCE_ATTRIBUTES);
  resource['service.name'] =
    flags.service || env.OTEL_SERVICE_NAME || resource['service.name'] || 'unknown_service:node';
  const timeoutMs = Number(checked('TIMEOUT', /^\d{1,9}$/, 'a number of milliseconds') ?? 10_000);
  return {
    url,
    resource,
    /** @type {Record<string, string>} */
    headers: Object.fromEntries(headers),
    // 0 means no limit.
    timeoutMs: flags.timeoutMs ?? (timeoutMs || 2 ** 31 - 1),
    gzip: checked('COMPRESSION', /^(?:gzip|none)$/i, 'gzip or none') === 'gzip',
  };
}

module.exports = { settingsOf };
