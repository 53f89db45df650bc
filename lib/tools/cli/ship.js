// `windowprof ship`: sends verdicts to an OpenTelemetry receiver, or profiles to Grafana Pyroscope.

const { Option } = require('commander');
const { isAppendable } = require('../reader/bytes');
const { InputError } = require('../reader/errors');
const { withoutRotated } = require('../reader/follow');
const { Seen } = require('../reader/seen');
const { DEFAULT_RETRIES, Shipment } = require('../ship/shipment');
const {
  addInputOptions,
  filesOrDefault,
  nonNegative,
  readRecords,
  wholeNumber,
} = require('./input');
const { note, warn } = require('./terminal');

/** @typedef {import('./input').Flags} Flags */

const DEFAULT_TAGS = 'service,env,environment,release,version,region,zone,cluster,namespace,pod';
const EXIT_INCOMPLETE = 1;

/** @param {Flags} flags */
function destinationsOf({ url, otlp, service, tenant, timeout, keepTags }) {
  if (timeout < 0.001 || timeout > 3600)
    throw new InputError('--timeout must be from 0.001 to 3600 seconds');
  const timeoutMs = timeout && Math.round(timeout * 1000);
  if (otlp !== undefined)
    return require('../ship/otlp').otlp(
      { url: otlp === true ? undefined : otlp, service, timeoutMs },
      warn,
    );
  if (url === undefined)
    throw new InputError('give --otlp for an OpenTelemetry receiver, or --url for Pyroscope');
  const tags = keepTags
    .split(',')
    .map((/** @type {string} */ tag) => tag.trim())
    .filter(Boolean);
  return [
    require('../ship/pyroscope').pyroscope(
      { url, service, tenant, timeoutMs: timeoutMs ?? 10_000, tags },
      warn,
    ),
  ];
}

/** Pipes and compressed files have no position to come back to. @param {string[]} files @param {Flags} flags @param {Shipment[]} shipments */
async function sendStreams(files, flags, shipments) {
  /** @type {import('../reader/model').RecordEntry[]} */
  const records = [];
  const drain = async () => {
    for (const record of records.splice(0)) for (const one of shipments) await one.add(record);
    for (const { sender } of shipments) await sender.flush();
  };
  await readRecords(files, { ...flags, drain }, (record) => records.push(record));
  await drain();
}

/** @param {string[]} given @param {Flags} flags */
async function ship(given, flags) {
  const files = filesOrDefault(given);
  const logs = files.filter(isAppendable);
  const streams = files.filter((file) => !logs.includes(file));
  const stopping = new AbortController();
  const seen = [new Seen(), new Seen()];
  const shipments = destinationsOf(flags).map(
    (destination, i) => new Shipment(destination, { ...flags, seen: seen[i] }, stopping.signal),
  );
  try {
    if (streams.length > 0) await sendStreams(streams, { ...flags, seen: seen[0] }, shipments);
    // A request under way is seen to its end, so that a restart sends nothing twice.
    for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stopping.abort());
    /** @type {unknown[]} */
    const errors = [];
    const onError = (/** @type {unknown} */ error) =>
      errors.push(error) && flags.follow && stopping.abort();
    if (logs.length > 0)
      await Promise.all(shipments.map((one) => one.sendLogs(withoutRotated(logs)).catch(onError)));
    if (errors.length > 0) throw errors[0];
  } catch (/** @type {any} */ error) {
    if (error.name !== 'AbortError') throw error;
    if (!flags.follow) throw new InputError('interrupted: run it again to send the rest');
  } finally {
    note(shipments.map((one) => one.describe()).join('; '));
  }
  if (shipments.some(({ lost, sender }) => lost > 0 || (sender.refused > 0 && !flags.follow)))
    process.exitCode = EXIT_INCOMPLETE;
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('ship')
    .description('send verdicts over OpenTelemetry, or profiles to Grafana Pyroscope')
    .addOption(
      new Option(
        '--otlp [url]',
        'an OTLP/HTTP receiver (default: OTEL_EXPORTER_OTLP_ENDPOINT)',
      ).conflicts('url'),
    )
    .option('--url <url>', "Pyroscope's address")
    .option('--service <name>', "the service's name (default with --otlp: OTEL_SERVICE_NAME)")
    .option('-f, --follow', 'keep sending as the log grows and rotates')
    .addOption(
      new Option('--tenant <id>', 'sent to Pyroscope as X-Scope-OrgID').env('PYROSCOPE_TENANT_ID'),
    )
    .option('--keep-tags <names>', "the tags that become Pyroscope's labels", DEFAULT_TAGS)
    .option(
      '--checkpoint <file>',
      'where progress is kept (default: .LOG.shipped* beside each log)',
    )
    .option('--timeout <seconds>', 'for each request (default: 10)', nonNegative)
    .option(
      '--retries <count>',
      `before giving up (default: ${DEFAULT_RETRIES}, or no limit with --follow)`,
      wholeNumber,
    )
    .addHelpText(
      'after',
      `
--otlp follows the standard OTEL_* variables. Pyroscope's credentials come from
PYROSCOPE_BASIC_AUTH_USER and PYROSCOPE_BASIC_AUTH_PASSWORD, or from PYROSCOPE_AUTH_TOKEN.

Examples:
  windowprof ship slow.log --otlp http://collector:4318 --service shop --follow
  windowprof ship slow.log --url http://pyroscope:4040 --service shop --follow
  windowprof ship slow.log --url http://pyroscope:4040 --service shop --since 1h --keep-tags plan`,
    );
  addInputOptions(command).action(ship);
}

module.exports = { register };
