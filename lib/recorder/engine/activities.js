// A table of what is going on, in memory that the recorder's thread reads: it builds a `hang`
// record while JavaScript cannot run. src/core/record/activity.h has the layout and the protocol.

const { activityLayout: layout } = require('./binary').addon;

const SLOT_BYTES = layout.bytes;
const LABEL = layout.label;
const LABEL_BYTES = layout.labelBytes;

// Positions in the typed arrays of each field's width.
const VERSION = layout.version / 4;
const OWNER = layout.owner / 4;
const START = layout.start / 8;
const END = layout.end / 8;
const LABEL_SIZE = layout.labelSize / 2;
const LABEL_IS_RAW = layout.labelIsRaw / 2;
const WAITING_SIZE = layout.waitingSize / 2;

const IS_ORDERED = process.arch === 'x64';
const MAX_METHOD = 32;
const SPACE = 0x20;
const QUESTION_MARK = 0x3f;

/** What open() returns when every slot is open. The other methods accept it. */
const NO_SLOT = -1;

/** A slot is known by its offset in bytes. */
class Activities {
  /** @type {number[]} */
  #free;
  /** Slots that have ended and stay listed, until their room is needed. @type {number[]} */
  #ended = [];
  #bytes;
  #shorts;
  #words;
  #times;

  /** @param {number} count */
  constructor(count) {
    this.buffer = new ArrayBuffer(count * SLOT_BYTES);
    this.#bytes = Buffer.from(this.buffer);
    this.#shorts = new Uint16Array(this.buffer);
    this.#words = new Int32Array(this.buffer);
    this.#times = new Float64Array(this.buffer);
    this.#free = Array.from({ length: count }, (_, i) => (count - 1 - i) * SLOT_BYTES);
  }

  /** Whether more than half of the slots are open. */
  get crowded() {
    return (this.#free.length + this.#ended.length) * 2 < this.buffer.byteLength / SLOT_BYTES;
  }

  /** @param {number} start @param {number} owner @param {string} label */
  open(start, owner, label) {
    const slot = this.#take(start, owner);
    if (slot === NO_SLOT) return slot;
    this.#writeLabel(slot, label);
    this.#flip(slot);
    return slot;
  }

  /**
   * Every request comes through here, so this only copies bytes. The recorder masks them.
   * @param {number} start @param {number} owner @param {string} method @param {string} target
   */
  openRequest(start, owner, method, target) {
    const slot = this.#take(start, owner);
    if (slot === NO_SLOT) return slot;
    const bytes = this.#bytes;
    const first = slot + LABEL;
    let at = first;
    for (let i = 0; i < method.length && i < MAX_METHOD; i++) bytes[at++] = method.charCodeAt(i);
    bytes[at++] = SPACE;
    const length = Math.min(target.length, first + LABEL_BYTES - at);
    for (let i = 0; i < length; i++) {
      const code = target.charCodeAt(i);
      if (code === QUESTION_MARK) break;
      bytes[at++] = code;
    }
    this.#shorts[(slot >> 1) + LABEL_SIZE] = at - first;
    this.#shorts[(slot >> 1) + LABEL_IS_RAW] = 1;
    this.#flip(slot);
    return slot;
  }

  /** @param {number} slot @param {string} label */
  rename(slot, label) {
    this.#change(slot, () => this.#writeLabel(slot, label));
  }

  /** Says which call the request has open, or with '' that it has none. @param {number} slot @param {string} what */
  setWaiting(slot, what) {
    this.#change(slot, () => {
      const size = this.#bytes.write(what, slot + layout.waiting, layout.waitingBytes);
      this.#shorts[(slot >> 1) + WAITING_SIZE] = size;
    });
  }

  /** Ends an activity that records should still list. @param {number} slot @param {number} end @param {string} [label] Its final one. */
  end(slot, end, label) {
    this.#change(slot, () => {
      if (label !== undefined) this.#writeLabel(slot, label);
      this.#shorts[(slot >> 1) + WAITING_SIZE] = 0;
      this.#times[(slot >> 3) + END] = end;
      this.#ended.push(slot);
    });
  }

  /** Ends one that they should not. @param {number} slot */
  forget(slot) {
    if (slot === NO_SLOT) return;
    this.#flip(slot);
    this.#free.push(slot);
  }

  /**
   * Shows a hidden slot to the recorder, or hides a shown one. No write moves past an atomic
   * read-modify-write in either direction, which a plain store promises only on x64.
   * @param {number} slot
   */
  #flip(slot) {
    if (IS_ORDERED) this.#words[(slot >> 2) + VERSION]++;
    else Atomics.add(this.#words, (slot >> 2) + VERSION, 1);
  }

  /** @param {number} slot @param {() => void} write */
  #change(slot, write) {
    if (slot === NO_SLOT) return;
    this.#flip(slot);
    write();
    this.#flip(slot);
  }

  /** @param {number} slot @param {string} label */
  #writeLabel(slot, label) {
    this.#shorts[(slot >> 1) + LABEL_SIZE] = this.#bytes.write(label, slot + LABEL, LABEL_BYTES);
    this.#shorts[(slot >> 1) + LABEL_IS_RAW] = 0;
  }

  /** @param {number} start @param {number} owner */
  #take(start, owner) {
    if (this.#free.length === 0) this.#makeRoom(start);
    const slot = this.#free.pop();
    if (slot === undefined) return NO_SLOT;
    this.#words[(slot >> 2) + OWNER] = owner;
    this.#times[(slot >> 3) + START] = start;
    this.#times[(slot >> 3) + END] = 0;
    this.#shorts[(slot >> 1) + WAITING_SIZE] = 0;
    return slot;
  }

  /** Forgets the half of what has ended that is least likely to be listed: the short and the old. @param {number} time */
  #makeRoom(time) {
    /** @param {number} slot */
    const worth = (slot) => {
      const end = this.#times[(slot >> 3) + END];
      return (end - this.#times[(slot >> 3) + START]) / (time - end + 1000) ** 2;
    };
    this.#ended.sort((a, b) => worth(b) - worth(a));
    for (const slot of this.#ended.splice(this.#ended.length >> 1)) this.forget(slot);
  }
}

module.exports = { Activities, NO_SLOT };
