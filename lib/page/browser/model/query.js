// What is typed in the list's filter.

/** @import { Incident } from '../types' */
const { idIn, requestsOf } = require('../../../analysis/requests');
const { CAUSES, causeOf } = require('../colors');

/** A phrase in any kind of quotes, with the comma that follows it in JSON, or else a word. */
const TERM = /["'`“‘]([^"'`”’]*)["'`”’],?|\S+/g;
const TIME = /^(\d{1,2}):([0-5]\d)(?::([0-5]\d))?$/;
const DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
const SHORTEST_PART_OF_ID = 6;

/**
 * Every id that leads to an incident: its records', and the trace and request ids that they hold.
 * @param {Incident} incident
 * @returns {string[]}
 */
function idsOf({ parts }) {
  return parts.flatMap(({ header: { id, http, also = [], folded = [], continued = [] } }) =>
    [
      id,
      ...[http, ...also].flatMap((each) => [each?.traceId, each?.requestId]),
      ...[...folded, ...continued].flatMap(({ ids = [] }) => ids.flat()),
    ].filter((each) => typeof each === 'string'),
  );
}

/**
 * The labels that an incident has, or counts requests of.
 * @param {Incident} incident
 */
function labelsOf({ label, header }) {
  return [label, ...requestsOf(header).map((batch) => batch.label)];
}

/** @param {Incident} incident */
function wordsOf(incident) {
  const { trigger, host, http, tags = {}, also = [], awaits = [] } = incident.header;
  return [
    labelsOf(incident),
    [incident.verdict, causeOf(incident.cause).name, trigger, host, http?.status],
    [
      http?.aborted && 'aborted',
      http?.open && 'still open',
      (trigger === 'hang' || incident.hang) && 'hung',
      (trigger === 'crash' || (trigger === 'memory' && incident.header.fatal)) && 'died',
      awaits.some(({ timedOut }) => timedOut) && 'timed out',
    ].filter(Boolean),
    Object.entries(tags).map(([key, value]) => `${key}=${value}`),
    [...also, ...incident.parts.map(({ header }) => header)].map((entry) => entry.trigger),
    awaits.flatMap(({ what, site }) => [what, site]),
  ]
    .flat()
    .join('\n')
    .toLowerCase();
}

const DAY_MS = 86_400_000;

/** The reader's clock when a log began, in minutes behind UTC. @param {Incident[]} incidents */
const zoneAt = (incidents) => new Date(incidents[0]?.at ?? 0).getTimezoneOffset();

/** Whether a filter means something else on another clock. @param {string} query */
const hasTime = (query) => timesIn(query).length > 0;

/** @param {string} query */
const timesIn = (query) =>
  query.split(/[\s"']/).filter((term) => TIME.test(term) || DATE.test(term));

/**
 * Whether an incident was under way during a minute or a second of any day.
 * @param {string[]} time As TIME matched it. @param {(at: number) => number} onClock
 * @returns {(incident: Incident) => boolean}
 */
function atTime([, hours, minutes, seconds], onClock) {
  const length = seconds === undefined ? 60_000 : 1000;
  const ofDay = ((+hours * 60 + +minutes) * 60 + +(seconds ?? 0)) * 1000;
  return (incident) => {
    const [at, end] = [incident.at, incident.at + incident.ms].map(onClock);
    return [at, end].some((moment) => {
      const from = Math.floor(moment / DAY_MS) * DAY_MS + ofDay;
      return at < from + length && end >= from;
    });
  };
}

/**
 * @param {string[]} date As DATE matched it. @param {(at: number) => number} onClock
 * @returns {(incident: Incident) => boolean}
 */
function onDate([, year, month, day], onClock) {
  const from = Date.UTC(+year, +month - 1, +day);
  return ({ at, ms }) => onClock(at) < from + DAY_MS && onClock(at + ms) >= from;
}

/** Finds incidents. What it needs to know of them is worked out at the first query. */
class Finder {
  #incidents;
  /** @type {{ words: string, ids: string }[] | undefined} */
  #texts;
  /** From lower case to the log's own spelling. @type {Map<string, string>} */
  #ids = new Map();

  /** @param {Incident[]} incidents */
  constructor(incidents) {
    this.#incidents = incidents;
  }

  /**
   * The incidents that match every term, and the ids that were among the terms.
   * @param {string} query @param {string} [zone] That of whoever typed it, if it is known.
   */
  find(query, zone = '') {
    const terms = this.#termsOf(query.toLowerCase());
    if (terms.length === 0) return { found: this.#incidents, ids: [] };
    const isOwn = zone === '' || Number(zone) === zoneAt(this.#incidents);
    const onClock = (/** @type {number} */ at) =>
      at - 60_000 * (isOwn ? new Date(at).getTimezoneOffset() : Number(zone));
    const tests = terms.map((term) => this.#testFor(term, onClock));
    return {
      found: this.#incidents.filter((incident, i) => tests.every((test) => test(incident, i))),
      ids: terms.flatMap((term) => this.#ids.get(term) ?? []),
    };
  }

  /** @param {string} query */
  #termsOf(query) {
    if (query.trim() === '') return [];
    this.#index();
    // A request id may have spaces or quotes in it, or be a whole traceparent.
    const id = [query.trim(), idIn(query)].find((each) => this.#ids.has(each));
    if (id) return [id];
    const terms = Array.from(query.matchAll(TERM), ([word, quoted]) => quoted ?? word);
    // A quote that is not closed yet is still being typed.
    return terms.map((term) => idIn(term.replace(/^["'`“‘]/, ''))).filter(Boolean);
  }

  #index() {
    this.#texts ??= this.#incidents.map((incident) => {
      const ids = idsOf(incident);
      for (const id of ids) this.#ids.set(id.toLowerCase(), id);
      return { words: wordsOf(incident), ids: `\n${ids.join('\n')}\n`.toLowerCase() };
    });
    return this.#texts;
  }

  /**
   * @param {string} term @param {(at: number) => number} onClock
   * @returns {(incident: Incident, index: number) => boolean}
   */
  #testFor(term, onClock) {
    const texts = this.#index();
    if (this.#ids.has(term)) return (_, i) => texts[i].ids.includes(`\n${term}\n`);
    if (Object.hasOwn(CAUSES, term)) {
      return (incident) =>
        incident.cause === term ||
        causeOf(incident.cause).name.toLowerCase().startsWith(`${term} `) ||
        incident.verdict.startsWith(`${term} `) ||
        labelsOf(incident).some((label) => label.toLowerCase().split(/\W/).includes(term));
    }
    const [time, date] = [TIME.exec(term), DATE.exec(term)];
    const isThen = time ? atTime(time, onClock) : date && onDate(date, onClock);
    // Among thousands of random ids, some would hold any short word, and every status.
    const inIds = term.length >= SHORTEST_PART_OF_ID;
    return (incident, i) =>
      isThen?.(incident) || texts[i].words.includes(term) || (inIds && texts[i].ids.includes(term));
  }
}

module.exports = { Finder, hasTime, timesIn, zoneAt };
