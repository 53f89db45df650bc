import type { Kind } from '../../analysis/frames';
import type { Cause } from '../../analysis/verdict';
import type { Header } from '../../index';
import type { Profile } from './model/profile';

export type { Cause, Kind };

export interface Frame {
  /** As the log has it. */
  text: string;
  name: string;
  /** `file:line:column`, or empty. */
  place: string;
  kind: Kind;
}

/** Stacks, each named by its leaf's node in the pooled tree. */
export interface Stacks {
  nodes: number[];
  weights: number[];
  /** Pairs of (index in `nodes`, or -1 for a stack that was filtered out; ms). May be empty. */
  timeline: number[];
}

export interface PackedRecord extends Stacks {
  header: Header;
  cause: Cause;
  verdict: string;
  /** The frame that the verdict names, if it names one. */
  culprit?: string;
}

/** What the command hands to the page. */
export interface Packed {
  title: string;
  sources: string[];
  unit: string;
  reverse: boolean;
  /** What was skipped, filtered or merged on the way here. */
  notes: string[];
  frames: string[];
  /** For each node of the pooled tree, how far back its parent is. That compresses well. */
  parentGaps: number[];
  nodeFrames: number[];
  records: PackedRecord[];
  /** The stacks of each file that has no records. */
  plain: Stacks[];
  baseline?: Stacks & { source: string; unit: string; records: number };
}

export interface Incident extends PackedRecord {
  /** The window's start, in ms since 1970. */
  at: number;
  label: string;
}

export interface Report extends Omit<Packed, 'frames'> {
  frames: Frame[];
  parents: number[];
  records: Incident[];
}

/** Everything that decides what is on screen. It is kept in the URL's hash. */
export interface State {
  record: string;
  label: string;
  range: number[];
  filter: string;
  grouped: boolean;
  listSort: string;
  view: string;
  zoom: number[];
  /** In time order, a stretch that was dragged across, in ms from the window's start. */
  span: number[];
  reverse: boolean;
  flip: boolean;
  search: string;
  regex: boolean;
  hide: string[];
  mine: boolean;
  idle: boolean;
  split: boolean;
  diff: string;
  fn: string;
  sort: string;
  theme: string;
}

export interface Selection {
  /** The records that pass the filter and the time range. */
  filtered: Incident[];
  /** Those of them that have the chosen label. */
  listed: Incident[];
  /** The one record on show, if there is just one. */
  single?: Incident;
  /** The records whose stacks are drawn. */
  chosen: Incident[];
  /** Those, and while nothing narrows the selection, the files without records. */
  stacks: Stacks[];
  /** The one record or file among them, if it can be put in time order. */
  timed?: Stacks;
}

/** `baseSelf` and `baseTotal` are the other side of a comparison, and otherwise 0. */
export interface Weights {
  self: number;
  total: number;
  baseSelf: number;
  baseTotal: number;
}

export interface FunctionRow extends Weights {
  frame: number;
}

/** A node of the tree on screen, whichever way that tree runs. */
export interface Branch extends FunctionRow {
  parent?: Branch;
  depth: number;
  /** Tells it from its siblings, in the URL. */
  key: number;
  /** In time order only: when it began, from the window's start. */
  at?: number;
  /** Widest first, or in time order. */
  children(): Branch[];
  /** Whether it, or anything that grows from it, matches. */
  reaches(matches: Matches): boolean;
}

export interface Matches {
  /** By frame: 1 if it matches. */
  frames: Uint8Array;
  /** By node: 1 if it or one of its callers matches. */
  above: Uint8Array;
  /** By node: 1 if it or something that it calls matches. */
  below: Uint8Array;
  /** The weight of the stacks with a match, each counted once. */
  weight: number;
  baseWeight: number;
}

/** The other side of a comparison. */
export interface Comparison {
  name: string;
  unit: string;
  stacks: Stacks[];
  /** How many records each side has, if both are made of records. Otherwise shares are compared. */
  records?: [here: number, there: number];
}

/** The state, and all that follows from it. */
export interface Scene {
  state: State;
  selection: Selection;
  /** The view on screen: the state's, unless that one cannot be shown. */
  view: string;
  profile: Profile;
  root: Branch;
  zoomed: Branch;
  /** In time order, the stretch on screen. */
  span: number[];
  matches?: Matches;
  searchError?: string;
  /** What the selection is compared with, if anything. */
  against?: Comparison;
  dark: boolean;
}

export interface App {
  report: Report;
  scene: Scene;
  /** Changes the state and redraws. With `replace`, the Back button skips the previous state. */
  set(change: Partial<State>, options?: { replace?: boolean }): void;
}

export interface View {
  element: HTMLElement;
  render(): void;
  /** What to do for a key pressed anywhere but in a text field. */
  keys?: Record<string, () => void>;
}

/** A view of the stacks, of which one is on screen at a time. */
export interface StackView extends View {
  /** Moves to the next or previous match, and says which that is. */
  step(direction: number): { index: number; count: number };
}
