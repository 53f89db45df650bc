// Rate-limited requests are counted by whichever record came next. They belong with the record that
// they are like, so a selection takes them along from wherever they are.

/** @import { Incident, Judged } from '../types' */

/** @param {Judged} record */
const limitedIn = ({ header }) =>
  header.folded?.filter(({ relation }) => relation === 'limit') ?? [];

/**
 * The log's records for some incidents, and a count for each other record that has rate-limited requests.
 * @param {Incident[]} incidents @param {Incident[]} all
 * @param {(label: string) => string | undefined} exampleOf For those that do not say what they are like.
 * @returns {Judged[]}
 */
function withLimited(incidents, all, exampleOf) {
  const chosen = new Set(incidents);
  return all.flatMap((incident) =>
    incident.parts.flatMap((part) => {
      const { header } = part;
      const limited = limitedIn(part).map((entry) => ({
        ...entry,
        like: entry.like ?? exampleOf(entry.label),
      }));
      if (limited.length === 0) return chosen.has(incident) ? [part] : [];
      const rest = header.folded?.filter(({ relation }) => relation !== 'limit') ?? [];
      if (chosen.has(incident))
        return [{ ...part, header: { ...header, folded: [...rest, ...limited] } }];
      const { windowprof, id, start, since, pid, thread, host, cwd, intervalMs, spent, tags } =
        header;
      const counts = {
        windowprof,
        id: `${id}+`,
        start,
        since,
        pid,
        thread,
        host,
        cwd,
        intervalMs,
        spent,
        tags,
        ms: 0,
        folded: limited,
      };
      return [
        { cause: 'limit', culprit: '', verdict: '', header: { ...counts, trigger: 'counts' } },
      ];
    }),
  );
}

module.exports = { withLimited };
