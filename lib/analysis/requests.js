// Which slow requests one record counts, and how an id relates to it.

const { foldedOf } = require('../format/upgrade');

/** @import { Header } from '../index' */
/** @import { Counted } from '../format/upgrade' */

/** `own` is the record's own request. @typedef {Counted['relation'] | 'own'} Relation */

/** Some slow requests of one label. @typedef {Omit<Counted, 'relation'> & { relation: Relation }} Batch */

/**
 * The slow requests that a record counts: its own first, if it has one.
 * @param {Header} header
 * @returns {Batch[]}
 */
function requestsOf(header) {
  const { trigger, label = trigger, ms, afterMs } = header;
  // The rest of a request that was stuck adds time, but it has been counted.
  /** @type {Batch[]} */
  const own = trigger === 'slow' ? [{ label, requests: afterMs ? 0 : 1, ms, relation: 'own' }] : [];
  return own.concat(foldedOf(header));
}

/**
 * How many other slow requests a record stands for. Those that the rate limit refused are not
 * among them, since it only carries their number.
 * @param {Header} header
 */
function foldedCount(header) {
  return requestsOf(header)
    .filter(({ relation }) => relation !== 'own' && relation !== 'limit')
    .reduce((total, { requests }) => total + requests, 0);
}

/** Adds what a record says could not be written before it. @param {NonNullable<Header['lost']>} sums @param {Header | null} header */
function addLost(sums, header) {
  sums.records += header?.lost?.records ?? 0;
  sums.requests += header?.lost?.requests ?? 0;
}

/**
 * The id in what somebody pasted: without quotes and spaces, and out of a whole `traceparent`.
 * @param {string} pasted
 */
function idIn(pasted) {
  const bare = pasted.trim().replace(/^(["'])(.*)\1$/, '$2');
  const traceparent = /^(?:traceparent: *)?[\da-f]{2}-([\da-f]{32})-[\da-f]{16}-[\da-f]{2}$/i;
  return traceparent.exec(bare)?.[1].toLowerCase() ?? bare;
}

/**
 * @typedef {object} Match
 * @property {string} id
 * @property {Relation} relation `own` for the record's id too.
 * @property {string} [label]
 * @property {number} ms
 * @property {string} [like]
 */

/**
 * What a record, trace or request id names in a record, if anything.
 * @param {Header} header
 * @param {string} id
 * @returns {Match | undefined}
 */
function findId(header, id) {
  const { http, folded = [], continued = [], also = [] } = header;
  if (id === header.id || id === http?.traceId || id === http?.requestId) {
    return { id, relation: 'own', label: header.label, ms: header.ms + (header.afterMs ?? 0) };
  }
  for (const { label, relation, like, ids = [] } of [...folded, ...continued]) {
    const request = ids.find((entry) => entry.includes(id));
    if (request) return { id, relation, label, ms: request[0], like };
  }
  const event = also.find(({ traceId, requestId }) => id === traceId || id === requestId);
  return event && { id, relation: 'overlap', label: event.label, ms: event.ms };
}

/** @type {Record<string, string>} */
const RELATIONS = {
  own: "this record's own request",
  turn: 'held up by the same blocked turn as this record',
  wait: "waited at the same place as this record's request",
  alike: "has this record's label, and nothing told their causes apart",
  inside: "was tracked inside this record's request or call",
  overlap: 'overlapped this record, and may have had another cause',
  limit: 'rate-limited and only counted here, so this record does not explain it',
};

/** A match in words. @param {Match} match */
function describeMatch({ id, relation, label = 'a request', ms, like }) {
  const how = Object.hasOwn(RELATIONS, relation) ? RELATIONS[relation] : 'counted in this record';
  return `${id} is ${label} (${ms} ms): ${how}${like ? `; record ${like} had its cause` : ''}`;
}

module.exports = { addLost, requestsOf, foldedCount, idIn, findId, describeMatch };
