// Puts records together again from lines that a collector wrapped, split and mixed with others.
//
// One rule says which lines belong together. The first and the last line of a record, like the
// first and the last piece of a line, are known to have one writer. A line between them is that
// writer's if its wrapping has every word that those two have in common.

const {
  anyPrefixLike,
  envelopesOf,
  fromBytes,
  isChanging,
  layersOf,
  MAX_PREFIX_BYTES,
  PIECE_BYTES,
  parseJson,
  peel,
  samePrefixAs,
  toBytes,
  withoutInnerPrefixes,
  wordsOf,
} = require('./wrapping');

/**
 * A line out of its envelopes, in Latin-1.
 * @typedef {object} Line
 * @property {string} text
 * @property {string} around Its envelopes, and its prefix once that is off `text`.
 * @property {number} number In the file.
 * @property {boolean} goesOn It has no line feed, from a collector that keeps them.
 * @property {boolean} mayGoOn That, or it is long enough to be a piece of a longer line.
 */

/** A header, closing line or JSON record that has not ended yet. @typedef {{ pieces: Line[], bytes: number, prefix: string, samePrefix: RegExp }} Unfinished */

/**
 * @typedef {object} Receiver
 * @property {(value: any, line: number) => void} onJson A record in the JSON format.
 * @property {(header: any, stacks: string[], closing: any, line: number) => void} onCollapsed The stacks are Latin-1.
 * @property {(closing: any) => void} onClosing One whose header did not come this way.
 * @property {(line: number, id: unknown) => void} onDamaged
 */

const MARKS = /^#?\{"windowprof":\d|#?\{"windowprof":\d+,"id"|#\{"end":/g;
const STACK_START = /^\[[^;]*\];/;
const WEIGHT = / \d+$/;
const END_OF_JSON_RECORD = /"ms\\*":\d+\}\],\\*"timeline\\*":\[/;

/** No collector splits a line into shorter pieces. */
const MIN_PIECE_BYTES = 900;
// A record that was cut short never ends. These say when to stop waiting.
const MAX_HELD_BYTES = 32 * 1024 * 1024;
const BYTES_PER_HELD_LINE = 200;
const MAX_LINES_BETWEEN_PIECES = 10_000;
const MAX_WRITERS = 64;

/** Whether a line is from the writer of these two. @param {Line} first @param {Line} last */
function fromWriterOf(first, last) {
  const lastWords = wordsOf(last.around);
  const shared = wordsOf(first.around).filter((word) => lastWords.includes(word));
  /** @param {Line} line */
  return (line) => {
    if (line.around === last.around) return true;
    const words = wordsOf(line.around);
    return shared.every((word) => words.includes(word));
  };
}

/** @param {Line} line @param {string} prefix @returns {Line} */
function withoutPrefix(line, prefix) {
  const text = withoutInnerPrefixes(line.text.slice(prefix.length), prefix);
  return { ...line, text, around: line.around + prefix };
}

/** A collector that drops line feeds makes pieces of one size, so a short line is someone else's. @param {Line} piece @param {Line} first */
const isMiddlePiece = (piece, first) =>
  piece.goesOn || (piece.mayGoOn && piece.text.length >= first.text.length / 2);

/** The stack lines among one writer's lines, with their pieces joined. @param {Line[]} lines */
function stacksAmong(lines) {
  /** @type {string[]} */
  const stacks = [];
  /** @type {Line | undefined} */
  let first;
  let text = '';
  let weightMayGoOn = false;
  for (const line of lines) {
    const whole = text + line.text;
    const isStack = STACK_START.test(whole);
    if (weightMayGoOn && /^\d+$/.test(line.text)) {
      stacks[stacks.length - 1] += line.text;
    } else if (isStack && WEIGHT.test(whole.trimEnd().slice(-20))) {
      stacks.push(whole.trimEnd());
      [first, text] = [undefined, ''];
    } else if (
      first
        ? isMiddlePiece(line, first)
        : isStack
          ? line.mayGoOn
          : line.goesOn && whole.startsWith('[')
    ) {
      [first, text] = [first ?? line, whole];
    }
    weightMayGoOn =
      !first && stacks.length > 0 && (line.goesOn || line.text.length === PIECE_BYTES);
  }
  return stacks;
}

/** A record's first frame, as the recorder spells it. @param {any} header */
function labelFrameOf({ label, trigger }) {
  return `[${String(label ?? trigger).replaceAll(';', ',')}]`;
}

/** A collector that parses JSON lines may nest a record, and sort its keys. @param {any} value @returns {any[]} */
function recordsIn(value, depth = 0) {
  if (typeof value !== 'object' || value === null || depth > 6) return [];
  if (typeof value.windowprof === 'number' && value.stacks !== undefined) return [value];
  return Object.values(value).flatMap((inner) => recordsIn(inner, depth + 1));
}

/** @param {string} text */
const parseMarked = (text) => parseJson(fromBytes(text.slice(text.indexOf('{'))));

class Collected {
  #receiver;
  /** Those around the latest mark. @type {import('./wrapping').Layer[]} */
  #layers = [];
  #keepsLineFeeds = false;
  /** By id, oldest first. @type {Map<unknown, { header: any, line: Line, from: number, heldBefore: number }>} */
  #open = new Map();
  /** @type {Unfinished[]} */
  #unfinished = [];
  /** The lines since the oldest open record began, by their count. @type {Map<number, Line>} */
  #held = new Map();
  #heldCount = 0;
  #heldBytes = 0;

  /** @param {Receiver} receiver */
  constructor(receiver) {
    this.#receiver = receiver;
  }

  /** Whether it needs to see every line, and not only those that may have a mark. */
  get busy() {
    return this.#open.size > 0 || this.#unfinished.length > 0;
  }

  /** @param {string} id */
  awaits(id) {
    return this.#open.has(id);
  }

  /** @param {string} text Latin-1, without its line end. @param {number} number @param {boolean} mayHaveMark */
  read(text, number, mayHaveMark) {
    for (const envelope of mayHaveMark ? envelopesOf(text) : [text]) {
      const own = mayHaveMark ? layersOf(envelope) : undefined;
      if (own?.length || !this.busy) this.#layers = own ?? [];
      const { inside, around } = peel(envelope, own ?? this.#layers);
      this.#keepsLineFeeds ||= inside.startsWith('\n') || inside.endsWith('\n');
      // A process manager puts all that one read returned into one envelope.
      const lines = inside.split(/\r?\n/);
      for (const [i, text] of lines.entries()) {
        const isLast = i === lines.length - 1;
        const goesOn = isLast && (i > 0 || (around !== '' && this.#keepsLineFeeds));
        const mayGoOn = goesOn || (isLast && text.length >= MIN_PIECE_BYTES);
        if (text !== '') this.#readLine({ text, around, number, goesOn, mayGoOn }, mayHaveMark);
      }
    }
    this.#giveUp(number);
  }

  /** The file has ended. */
  end() {
    for (const { pieces } of this.#unfinished.splice(0)) this.#lose(pieces[0]);
    for (const id of this.#open.keys()) this.#abandon(id);
  }

  /** @param {Line} line @param {boolean} mayHaveMark */
  #readLine(line, mayHaveMark) {
    if (mayHaveMark && this.#readMarked(line)) return;
    if (this.#unfinished.length > 0 && this.#continue(line)) return;
    if (mayHaveMark && this.#unfinished.length === 0 && END_OF_JSON_RECORD.test(line.text))
      this.#lose(line);
    if (this.#open.size === 0) return;
    this.#held.set(this.#heldCount++, line);
    this.#heldBytes += line.text.length + line.around.length + BYTES_PER_HELD_LINE;
  }

  /** Returns whether it was the start of something of ours. @param {Line} line */
  #readMarked(line) {
    const starts = Array.from(line.text.matchAll(MARKS), ({ index }) => index);
    // A record may start in the middle of a line that another writer left unfinished.
    const at = starts.at(-1) ?? 0;
    const prefix = starts.length > 1 || at > MAX_PREFIX_BYTES ? '' : line.text.slice(0, at);
    const last = withoutPrefix({ ...line, text: line.text.slice(at - prefix.length) }, prefix);
    const value = starts.length > 0 ? parseMarked(last.text) : undefined;
    if (value === undefined) {
      const records = recordsIn(parseMarked(line.text.replace(/,\s*$/, '')));
      for (const record of records) this.#receiver.onJson(record, line.number);
      if (records.length > 0) return true;
      if (starts.length === 0 || (!line.mayGoOn && /\];.* \d+$/.test(last.text))) return false;
    }

    for (const start of starts.slice(0, -1)) this.#lose({ ...line, text: line.text.slice(start) });
    if (value !== undefined) this.#take(value, last.text.startsWith('#'), last, prefix);
    else if (!line.mayGoOn) this.#lose(last);
    else {
      const samePrefix = samePrefixAs(prefix);
      this.#unfinished.push({ pieces: [last], bytes: last.text.length, prefix, samePrefix });
    }
    return true;
  }

  /** Returns whether the line was the last piece of another. @param {Line} line */
  #continue(line) {
    const words = wordsOf(line.around).filter((word) => !isChanging(word));
    /** @param {Unfinished} one */
    const likeness = ({ pieces, prefix }) =>
      prefix.length + wordsOf(pieces[0].around).filter((word) => words.includes(word)).length;
    // Of two that are as alike, the older was cut short.
    const best = this.#unfinished
      .filter(({ samePrefix }) => samePrefix.test(line.text))
      .sort((a, b) => likeness(a) - likeness(b))
      .at(-1);
    if (!best) return false;

    const prefix = best.samePrefix.exec(line.text)?.[0] ?? '';
    const piece = withoutPrefix(line, prefix);
    const [first, ...middle] = best.pieces;
    if (piece.text.endsWith('}')) {
      const pieces = [first, ...middle.filter(fromWriterOf(first, piece)), piece];
      const value = parseMarked(pieces.map(({ text }) => text).join(''));
      if (value !== undefined) {
        this.#unfinished.splice(this.#unfinished.indexOf(best), 1);
        this.#take(value, first.text.startsWith('#'), { ...piece, number: first.number }, prefix);
        return true;
      }
    }
    if (isMiddlePiece(piece, first)) {
      best.pieces.push(piece);
      best.bytes += piece.text.length;
    }
    return false;
  }

  /** @param {any} value @param {boolean} collapsed @param {Line} line @param {string} prefix */
  #take(value, collapsed, line, prefix) {
    if (!collapsed) {
      this.#receiver.onJson(value, line.number);
    } else if (value.windowprof === undefined) {
      this.#close(value, line, prefix);
    } else {
      this.#abandon(value.id);
      this.#open.set(value.id, {
        header: value,
        line,
        from: this.#heldCount,
        heldBefore: this.#heldBytes,
      });
    }
  }

  /** @param {any} closing @param {Line} last @param {string} prefix */
  #close(closing, last, prefix) {
    const record = this.#open.get(closing.end);
    if (!record) return this.#receiver.onClosing(closing);
    const { header, line: first, from } = record;
    const anyPrefix = anyPrefixLike(prefix);
    const isOurs = fromWriterOf(first, last);
    /** @type {Map<number, Line>} */
    const lines = new Map();
    for (let count = from; count < this.#heldCount; count++) {
      const held = this.#held.get(count);
      const found = held && anyPrefix.exec(held.text);
      const line = found && withoutPrefix(held, found[0]);
      if (line && isOurs(line)) lines.set(count, line);
    }

    // Where the wrapping does not tell two writers apart, the label may.
    let stacks = stacksAmong([...lines.values()]);
    const addsUp = () =>
      stacks.reduce((ms, stack) => ms + Number(stack.slice(stack.lastIndexOf(' '))), 0) ===
      header.ms;
    if (!addsUp()) {
      const label = toBytes(labelFrameOf(header));
      stacks = stacks.filter((stack) => stack.startsWith(label));
    }
    if (this.#open.size > 1 && addsUp()) {
      const taken = new Set(stacks);
      for (const [count, { text }] of lines) if (taken.has(text)) this.#held.delete(count);
    }
    this.#forget(closing.end);
    this.#receiver.onCollapsed(header, stacks, closing, first.number);
  }

  /** @param {number} number The latest line's. */
  #giveUp(number) {
    for (const [id, { heldBefore }] of this.#open) {
      if (this.#open.size <= MAX_WRITERS && this.#heldBytes - heldBefore <= MAX_HELD_BYTES) break;
      this.#abandon(id);
    }
    if (this.#unfinished.length === 0) return;
    let bytes = this.#unfinished.reduce((sum, one) => sum + one.bytes, 0);
    this.#unfinished = this.#unfinished.filter((one, i, { length }) => {
      const recent = number - one.pieces[one.pieces.length - 1].number <= MAX_LINES_BETWEEN_PIECES;
      if (recent && length - i <= MAX_WRITERS && bytes <= MAX_HELD_BYTES) return true;
      bytes -= one.bytes;
      this.#lose(one.pieces[0]);
      return false;
    });
  }

  /** A closing line's loss is counted with its header. @param {Line} line */
  #lose({ text, number }) {
    if (text.startsWith('#{"end"')) return;
    this.#receiver.onDamaged(number, /^[^,]*,"id":"([^"]*)",/.exec(text)?.[1]);
  }

  /** @param {unknown} id */
  #abandon(id) {
    const record = this.#open.get(id);
    if (!record) return;
    this.#forget(id);
    this.#receiver.onDamaged(record.line.number, id);
  }

  /** @param {unknown} id */
  #forget(id) {
    this.#open.delete(id);
    const needed = this.#open.values().next().value?.from ?? this.#heldCount;
    for (const count of this.#held.keys()) {
      if (count >= needed) break;
      this.#held.delete(count);
    }
  }
}

module.exports = { Collected, labelFrameOf };
