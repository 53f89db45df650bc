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
  return parts.flatMap(({ header: { id, http, also = [], folded = [] } }) =>
    [
      id,
      ...[http, ...also].flatMap((each) => [each?.traceId, each?.requestId]),
      ...folded.flatMap(({ ids = [] }) => ids.flat()),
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
    Object.entries(tags).map(([key, value]) => `${key}=${value}`),
    [...also, ...incident.parts.map(({ header }) => header)].map((entry) => entry.trigger),
    awaits.flatMap(({ what, site }) => [what, site]),
  ]
    .flat()
    .join('\n')
    .toLowerCase();
}

/**
 * Whether an incident was under way during a minute or a second of any day, on the reader's clock.
 * @param {string[]} time As TIME matched it.
 * @returns {(incident: Incident) => boolean}
 */
function atTime([, hours, minutes, seconds]) {
  const length = seconds === undefined ? 60_000 : 1000;
  return ({ at, ms }) =>
    [at, at + ms].some((moment) => {
      const from = new Date(moment).setHours(+hours, +minutes, +(seconds ?? 0), 0);
      return at < from + length && at + ms >= from;
    });
}

/**
 * @param {string[]} date As DATE matched it.
 * @returns {(incident: Incident) => boolean}
 */
function onDate([, year, month, day]) {
  const [from, to] = [+day, +day + 1].map((each) => +new Date(+year, +month - 1, each));
  return ({ at, ms }) => at < to && at + ms >= from;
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
   * @param {string} query
   */
  find(query) {
    const terms = this.#termsOf(query.toLowerCase());
    if (terms.length === 0) return { found: this.#incidents, ids: [] };
    const tests = terms.map((term) => this.#testFor(term));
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
   * @param {string} term
   * @returns {(incident: Incident, index: number) => boolean}
   */
  #testFor(term) {
    const texts = this.#index();
    if (this.#ids.has(term)) return (_, i) => texts[i].ids.includes(`\n${term}\n`);
    if (Object.hasOwn(CAUSES, term)) {
      return (incident) =>
        incident.cause === term ||
        labelsOf(incident).some((label) => label.toLowerCase().split(/\W/).includes(term));
    }
    const [time, date] = [TIME.exec(term), DATE.exec(term)];
    const isThen = time ? atTime(time) : date && onDate(date);
    // Among thousands of random ids, some would hold any short word, and every status.
    const inIds = term.length >= SHORTEST_PART_OF_ID;
    return (incident, i) =>
      isThen?.(incident) || texts[i].words.includes(term) || (inIds && texts[i].ids.includes(term));
  }
}

module.exports = { Finder };
