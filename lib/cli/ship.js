// `windowprof ship`: sends records to Grafana Pyroscope.

const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Option } = require('commander');
const { isAppendable } = require('../reader/bytes');
const { InputError } = require('../reader/errors');
const { Follower, withoutRotated } = require('../reader/follow');
const { counted } = require('../reader/log');
const { Checkpoint } = require('../ship/checkpoint');
const { Endpoint } = require('../ship/endpoint');
const { Sender } = require('../ship/sender');
const {
  addInputOptions,
  filesOrDefault,
  nonNegative,
  readOptions,
  readRecords,
  wholeNumber,
} = require('./input');
const { note, warn } = require('./terminal');

/** @typedef {import('../reader/model').RecordEntry} RecordEntry */
/** @typedef {import('./input').Flags} Flags */

const DEFAULT_TAGS = 'service,env,environment,release,version,region,zone,cluster,namespace,pod';
const DEFAULT_RETRIES = 5;
const POLL_MS = 500;
const EXIT_REFUSED = 1;

class Shipment {
  empty = 0;
  sender;

  #flags;
  #signal;
  #destination;
  #toSeries;
  /** Saves the position in the log being sent. */
  #save = () => {};

  /** @param {Flags} flags @param {AbortSignal} signal */
  constructor(flags, signal) {
    const { url, tenant, service, timeout, follow } = flags;
    if (!service.trim()) throw new InputError('--service must not be empty');
    if (timeout < 0.001 || timeout > 3600)
      throw new InputError('--timeout must be from 0.001 to 3600 seconds');
    const endpoint = new Endpoint(
      { url, tenant, timeoutMs: Math.round(timeout * 1000) },
      process.env,
    );
    const retries = flags.retries ?? (follow ? Number.POSITIVE_INFINITY : DEFAULT_RETRIES);
    const tags = flags.keepTags.split(',').map((/** @type {string} */ tag) => tag.trim());
    this.sender = new Sender({
      endpoint,
      retries,
      signal,
      onSettled: () => this.#save(),
      onWarning: warn,
    });
    this.#flags = flags;
    this.#signal = signal;
    this.#destination = [endpoint.url, service, tenant].filter(Boolean).join(' ');
    this.#toSeries = require('../ship/series').seriesMaker(service, tags.filter(Boolean), warn);
  }

  /** Pipes and compressed files have no position to come back to. @param {string[]} files */
  async sendStreams(files) {
    /** @type {RecordEntry[]} */
    const records = [];
    const drain = async () => {
      for (const record of records.splice(0)) await this.#add(record, () => {});
      await this.sender.flush();
    };
    await readRecords(files, { ...this.#flags, drain }, (record) => records.push(record));
    await drain();
  }

  /** @param {string[]} files */
  async sendLogs(files) {
    const { follow } = this.#flags;
    const logs = files.map((file) => this.#open(file));
    const barren = [];
    for (;;) {
      for (const { file, follower, checkpoint } of logs) {
        this.#save = () => {
          if (follower.exists) checkpoint.save(follower.positions());
        };
        for (const { record, done } of follower.poll(!follow)) await this.#add(record, done);
        await this.sender.flush();
        if (!follow && follower.foreign) barren.push(file);
      }
      if (barren.length > 0) throw new InputError(`no windowprof records in ${barren.join(', ')}`);
      if (!follow) return;
      await sleep(POLL_MS, undefined, { signal: this.#signal });
    }
  }

  /** @param {string} file */
  #open(file) {
    const checkpoint = new Checkpoint(file, this.#destination, this.#flags.checkpoint);
    const known = checkpoint.load();
    const follower = new Follower(file, readOptions(this.#flags), known);
    if (!follower.exists && !this.#flags.follow)
      throw new InputError(`cannot read ${file}: no such file or directory`);
    if (!follower.exists) note(`waiting for ${file} to appear`);
    else if (known.length > 0 && follower.positions().length === 0) {
      warn(
        `the last record sent from ${file} is in none of its files: any that were rotated away since are lost`,
      );
    }
    // Find out that it cannot be saved before anything is sent.
    if (follower.exists || fs.existsSync(path.dirname(file))) checkpoint.save(known);
    return { file, follower, checkpoint };
  }

  /** @param {RecordEntry} record @param {() => void} done */
  async #add(record, done) {
    if (record.nodes.length === 0) this.empty++;
    else await this.sender.add({ series: this.#toSeries(record), done });
  }
}

/** @param {string[]} given @param {Flags} flags */
async function ship(given, flags) {
  const files = filesOrDefault(given);
  const logs = files.filter(isAppendable);
  const streams = files.filter((file) => !logs.includes(file));
  const stopping = new AbortController();
  const shipment = new Shipment(flags, stopping.signal);
  try {
    if (streams.length > 0) await shipment.sendStreams(streams);
    // A request under way is seen to its end, so that a restart sends nothing twice.
    for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stopping.abort());
    if (logs.length > 0) await shipment.sendLogs(withoutRotated(logs));
  } catch (/** @type {any} */ error) {
    if (error.name !== 'AbortError') throw error;
    if (!flags.follow) throw new InputError('interrupted: run it again to send the rest');
  } finally {
    const { sent, refused } = shipment.sender;
    const rest = [
      refused && `${refused} refused`,
      shipment.empty && `${shipment.empty} had no stacks`,
    ];
    note([`sent ${counted(sent, 'record')}`, ...rest.filter(Boolean)].join(', '));
  }
  if (shipment.sender.refused > 0 && !flags.follow) process.exitCode = EXIT_REFUSED;
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('ship')
    .description('send records to Grafana Pyroscope')
    .requiredOption('--url <url>', "Pyroscope's address")
    .requiredOption('--service <name>', 'the service_name label')
    .option('-f, --follow', 'keep sending as the log grows and rotates')
    .addOption(new Option('--tenant <id>', 'sent as X-Scope-OrgID').env('PYROSCOPE_TENANT_ID'))
    .option('--keep-tags <names>', 'the tags that become labels', DEFAULT_TAGS)
    .option('--checkpoint <file>', 'where progress is kept (default: .LOG.shipped beside each log)')
    .option('--timeout <seconds>', 'for each request', nonNegative, 10)
    .option(
      '--retries <count>',
      `before giving up (default: ${DEFAULT_RETRIES}, or no limit with --follow)`,
      wholeNumber,
    )
    .addHelpText(
      'after',
      `
Credentials come from PYROSCOPE_BASIC_AUTH_USER and PYROSCOPE_BASIC_AUTH_PASSWORD, or from
PYROSCOPE_AUTH_TOKEN.

Examples:
  windowprof ship slow.log --url http://pyroscope:4040 --service shop --follow
  windowprof ship slow.log --url http://pyroscope:4040 --service shop --since 1h --keep-tags plan`,
    );
  addInputOptions(command).action(ship);
}

module.exports = { register };
