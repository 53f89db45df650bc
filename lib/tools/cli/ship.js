// `windowprof ship`: sends records to Grafana Pyroscope.

const { setTimeout: sleep } = require('node:timers/promises');
const { Option } = require('commander');
const { refining } = require('../reader');
const { isAppendable } = require('../reader/bytes');
const { InputError } = require('../reader/errors');
const { recordFilter } = require('../reader/filters');
const { withoutRotated } = require('../reader/follow');
const { counted } = require('../../analysis/wording');
const { Seen } = require('../reader/seen');
const { Backlog } = require('../ship/backlog');
const { Checkpoint } = require('../ship/checkpoint');
const { Endpoint } = require('../ship/endpoint');
const { Sender } = require('../ship/sender');
const { seriesMaker } = require('../ship/series');
const { Timestamps } = require('../ship/timestamps');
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
const EXIT_INCOMPLETE = 1;

/**
 * Applies the filters and source maps to one record, and gives nothing for one that they drop.
 * @param {import('../reader/model').ReadOptions} options
 * @returns {(record: RecordEntry) => RecordEntry | undefined}
 */
function chooser(options) {
  const wants = recordFilter(options);
  /** @type {any[]} */
  const refined = [];
  const refine = refining(options, (record) => refined.push(record));
  return (record) => {
    if (wants(record.header)) refine(record);
    return refined.pop();
  };
}

class Shipment {
  empty = 0;
  lost = 0;
  sender;

  #flags;
  #signal;
  #destination;
  #toSeries;
  #timestamps = new Timestamps();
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
    this.#toSeries = seriesMaker(service, tags.filter(Boolean), this.#timestamps, warn);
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
    const choose = chooser(readOptions(this.#flags));
    const backlogs = files.map((file) => this.#open(file));
    for (;;) {
      for (const backlog of backlogs) await this.#catchUp(backlog, choose);
      if (!follow) break;
      await sleep(POLL_MS, undefined, { signal: this.#signal });
    }
    const barren = backlogs.filter(({ follower }) => follower.foreign).map(({ file }) => file);
    if (barren.length > 0) throw new InputError(`no windowprof records in ${barren.join(', ')}`);
  }

  /**
   * @param {Backlog} backlog
   * @param {ReturnType<typeof chooser>} choose
   * @returns {Promise<void>}
   */
  async #catchUp(backlog, choose) {
    const lostBefore = backlog.lost;
    this.#save = () => backlog.save();
    try {
      for (const { record, done, skip } of backlog.poll(!this.#flags.follow)) {
        const chosen = choose(record);
        if (chosen) await this.#add(chosen, done);
        else await this.sender.add({ id: record.header.id, series: [], done: skip });
      }
      await this.sender.flush();
    } finally {
      const lost = backlog.lost - lostBefore;
      this.lost += lost;
      if (lost > 0)
        warn(`${backlog.file}: ${counted(lost, 'record')} rotated away before being sent`);
      backlog.save();
    }
  }

  /** @param {string} file */
  #open(file) {
    const checkpoint = new Checkpoint(file, this.#destination, this.#flags.checkpoint);
    const backlog = new Backlog(file, checkpoint, { onWarning: warn, seen: this.#flags.seen });
    if (!backlog.follower.exists && !this.#flags.follow)
      throw new InputError(`cannot read ${file}: no such file or directory`);
    backlog.checkSaving();
    if (!backlog.follower.exists) note(`waiting for ${file} to appear`);
    this.#timestamps.remember(backlog.stamps);
    return backlog;
  }

  /** @param {RecordEntry} record @param {(stamps: string[]) => void} done */
  async #add(record, done) {
    const series = record.nodes.length > 0 ? this.#toSeries(record) : [];
    if (series.length === 0) this.empty++;
    const stamps = series.map(({ stamp }) => stamp);
    await this.sender.add({ id: record.header.id, series, done: () => done(stamps) });
  }
}

/** @param {string[]} given @param {Flags} flags */
async function ship(given, flags) {
  const files = filesOrDefault(given);
  const logs = files.filter(isAppendable);
  const streams = files.filter((file) => !logs.includes(file));
  const stopping = new AbortController();
  const shipment = new Shipment({ ...flags, seen: new Seen() }, stopping.signal);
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
      shipment.lost && `${shipment.lost} lost to rotation`,
      shipment.empty && `${shipment.empty} had no stacks`,
    ];
    note([`sent ${counted(sent, 'record')}`, ...rest.filter(Boolean)].join(', '));
  }
  const isIncomplete = shipment.lost > 0 || (shipment.sender.refused > 0 && !flags.follow);
  if (isIncomplete) process.exitCode = EXIT_INCOMPLETE;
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
