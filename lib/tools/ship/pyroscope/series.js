// A record as series of Pyroscope's push API.

const { createHash } = require('node:crypto');
const zlib = require('node:zlib');
const { labelOf } = require('../../../analysis/label');
const { InputError } = require('../../reader/errors');
const { boundedValues } = require('../bounded');
const { dateOf } = require('./timestamps');

/** @typedef {import('../../reader/model').RecordEntry} RecordEntry */

/**
 * @typedef {object} Series
 * @property {number} at The profile's date.
 * @property {string} stamp Stands for its labels and date, which no other profile may share.
 * @property {number} bytes The profile's size before compression, which is what Pyroscope limits.
 * @property {{ labels: { name: string, value: string }[], samples: object[] }} message
 */

/** A profile type of its own keeps slow windows out of a service's `wall` and `process_cpu`. */
const PROFILE_NAME = 'slow_windows';
const FIXED_LABELS = ['service_name', 'host', 'trigger', 'label'];
/** Pyroscope takes 30 labels on a series, and adds some itself. */
const MAX_TAGS = 16;
const MAX_VALUE_CHARACTERS = 500;
/** Half of the burst that Pyroscope allows by default. What is over that gets 429 for ever. */
const MAX_PUSH_BYTES = 1024 * 1024;
/** Pyroscope's default limit on the stacks of one profile. */
const MAX_STACKS = 16_000;

/** Names are letters, digits and `_`, and Pyroscope reserves those that start with `__`. @param {string} tag */
function labelName(tag) {
  const name = tag.replace(/\W/g, '_');
  return /^[a-z]/i.test(name) && !FIXED_LABELS.includes(name) ? name : `tag_${name}`;
}

/** The same for every attempt at one record. @param {string} id */
function uuidOf(id) {
  const hex = createHash('sha256').update(id).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}

/** @param {RecordEntry} record @param {number} at */
function encode(record, at) {
  // Loaded late, so that `windowprof --help` does without its library.
  const { PprofBuilder } = require('../../export/pprof');
  const builder = new PprofBuilder();
  // Pyroscope makes a series of each distinct set of sample labels, so the samples get none.
  builder.add({ ...record, header: { ...record.header, start: new Date(at).toISOString() } }, []);
  return builder.encode();
}

/** @param {RecordEntry} record @returns {RecordEntry[]} */
function halves(record) {
  const middle = record.nodes.length >> 1;
  return [[0, middle], [middle]].map((range) => ({
    ...record,
    nodes: record.nodes.slice(...range),
    weights: record.weights.slice(...range),
  }));
}

/**
 * A record's profile, or several that add up to it if one would be too large.
 * @param {RecordEntry} record @param {number} at
 * @returns {{ part: RecordEntry, profile: Uint8Array }[]}
 */
function profilesOf(record, at) {
  if (record.nodes.length <= MAX_STACKS) {
    const profile = encode(record, at);
    if (profile.length <= MAX_PUSH_BYTES || record.nodes.length === 1) {
      return [{ part: record, profile }];
    }
  }
  return halves(record).flatMap((half) => profilesOf(half, at));
}

/**
 * @param {string} service
 * @param {string[]} tags Those that become labels.
 * @param {InstanceType<typeof import('./timestamps').Timestamps>} timestamps
 * @param {(message: string) => void} onWarning
 * @returns {(record: RecordEntry) => Series[]}
 */
function seriesMaker(service, tags, timestamps, onWarning) {
  if (tags.length > MAX_TAGS) throw new InputError(`--keep-tags takes at most ${MAX_TAGS} names`);
  if (new Set(tags.map(labelName)).size < tags.length) {
    throw new InputError('--keep-tags has two names that would be the same label');
  }
  const bounded = boundedValues(onWarning);

  return (record) => {
    const { id, host, trigger } = record.header;
    const kept = Object.entries(record.header.tags ?? {}).filter(([tag]) => tags.includes(tag));
    const pairs = {
      __name__: PROFILE_NAME,
      service_name: service,
      host,
      trigger,
      label: labelOf(record.header),
      ...Object.fromEntries(kept.map(([tag, value]) => [labelName(tag), String(value)])),
    };
    const labels = Object.entries(pairs).flatMap(([name, value]) =>
      value
        ? { name, value: bounded(name, value.slice(0, MAX_VALUE_CHARACTERS).toWellFormed()) }
        : [],
    );

    const wanted = dateOf(record.header, Date.now());
    return profilesOf(record, wanted).map(({ part, profile: asWanted }, index) => {
      const { at, stamp } = timestamps.take(labels, wanted);
      const profile = at === wanted ? asWanted : encode(part, at);
      const ID = uuidOf(index === 0 ? id : `${id} ${index}`);
      const sample = { ID, rawProfile: zlib.gzipSync(profile).toString('base64') };
      return { at, stamp, bytes: profile.length, message: { labels, samples: [sample] } };
    });
  };
}

module.exports = { MAX_PUSH_BYTES, seriesMaker };
