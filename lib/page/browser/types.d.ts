import type { Judged as Ranked } from '../../analysis/judge';
import type { LabelSummary } from '../../analysis/label-summary';
import type { Leaves } from '../../analysis/leaves';
import type { Ranking } from '../../analysis/problems';
import type { Match } from '../../analysis/requests';
import type { Kind } from '../../format/frames';
import type { Tier } from '../../index';
import type { Profile } from './model/profile';

export type { Kind };

/**
 * What a bracketed frame says. `label` is a record's. `running`, `waiting` and `blocked` are what its
 * request was doing, and `awaited` is what it waited for.
 */
export type Role = 'label' | 'running' | 'waiting' | 'blocked' | 'awaited';

export interface Frame {
  /** As the log has it. */
  text: string;
  name: string;
  /** `file:line:column`, or empty. */
  place: string;
  kind: Kind;
  role?: Role;
  /** The frame that stands for it in a comparison, where a function may be on another line. */
  comparedAs: number;
}

/** Stacks, each named by its leaf's node in the pooled tree. */
export interface Stacks {
  nodes: number[];
  weights: number[];
  /** Pairs of (index in `nodes`, or -1 for a stack that was filtered out; ms). May be empty. */
  timeline: number[];
}

/** A record's header and its verdict, as lib/analysis takes them. */
export interface Judged extends Ranked {
  verdict: string;
  /** The frame that the verdict names, if it names one. */
  blamed?: string;
}

export interface PackedRecord extends Judged, Stacks {
  /** For a hang that was logged in parts: those, as the log has them, and last its request's record. */
  parts?: Judged[];
  /** It is a request's record, which tells the whole of a hang. */
  hang?: true;
  leaves: Leaves;
}

export interface PackedLog {
  sources: string[];
  unit: string;
  records: PackedRecord[];
  /** The stacks of each file that has no records. */
  plain: Stacks[];
}

/** What the command hands to the page. */
export interface Packed extends PackedLog {
  title: string;
  reverse: boolean;
  /** By a line's number, a space and its function's frame. */
  sourceLines: Record<string, string>;
  /** What the page must know of the command's filters. */
  filters: {
    /** Those of `--id`. */
    ids?: string[];
    /** They chose among one label's records. */
    gaps?: boolean;
    /** With `--label`: the labels that it matches. Other requests are not ranked. */
    labels?: string[];
  };
  /** What was skipped, filtered or merged on the way here. */
  notes: string[];
  frames: string[];
  /** The packages that count as the application's. */
  own?: string[];
  /** For each node of the pooled tree, how far back its parent is. That compresses well. */
  parentGaps: number[];
  nodeFrames: number[];
  baseline?: PackedLog;
}

/** One row of the list: a record, or all the records of one hang. */
export interface Incident extends PackedRecord {
  /** The log's records. */
  parts: Judged[];
  /** Its start, in ms since 1970. */
  at: number;
  /** Its length. A hang's may be more than its stacks cover. */
  ms: number;
  label: string;
}

export interface Log extends PackedLog {
  records: Incident[];
}

export interface Report extends Log, Omit<Packed, keyof Log | 'frames'> {
  frames: Frame[];
  /** The frames' texts, and the way back. */
  texts: string[];
  frameByText: Map<string, number>;
  parents: number[];
  baseline?: Log;
  /** Its records are from more than one day. */
  dated: boolean;
}

/** Everything that decides what is on screen. It is kept in the URL's hash. */
export interface State {
  record: string;
  /** A problem's key. */
  problem: string;
  label: string;
  range: number[];
  filter: string;
  /** The clock that a time in the filter was typed on, in minutes behind UTC. */
  zone: string;
  grouped: boolean;
  listSort: string;
  view: string;
  /** The frames from the root to the one that the flame graph is zoomed to. */
  zoom: number[];
  /** The stretch that time order is zoomed to, in ms from the window's start. */
  span: number[];
  reverse: boolean;
  flip: boolean;
  search: string;
  regex: boolean;
  hide: string[];
  mine: boolean;
  idle: boolean;
  split: boolean;
  tiers: boolean;
  diff: string;
  fn: string;
  sort: string;
  theme: string;
}

export interface Running {
  ran: Map<Incident, Stacks>;
  delay: Weighed[];
}

export interface Selection {
  /** The records that pass the filter and the time range. */
  filtered: Incident[];
  /** Those of them that have the chosen label and problem. */
  listed: Incident[];
  /** The one record on show, if there is just one. */
  single?: Incident;
  /** What an id in the filter names in that record. */
  match?: Match;
  /** Whether anything narrows the selection. */
  narrowed: boolean;
  /** The records whose stacks are drawn. */
  chosen: Incident[];
  /** Those, and while nothing narrows the selection, the files without records. */
  stacks: Stacks[];
  /** By each chosen record: the share of its stacks that no other has shown already. */
  shares: Map<Incident, number>;
  /** The same stacks by the time that their code ran, and by how long it held other requests up. */
  running(): Running;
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
  /** It is part of a waiting stack, which is known only of those that run from the root. */
  waiting?: boolean;
  /** In time order only: when it began, from the window's start. */
  at?: number;
  /** Widest first, or in time order. */
  children(): Branch[];
  /** Whether it, or anything that grows from it, matches. In time order, whether that may be. */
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

/** The two sides of a comparison. */
export interface Comparison {
  /** Of the other side. */
  name: string;
  unit: string;
  /** What the weights have been divided by. With `total` they have not, and shares are compared. */
  per: 'request' | 'record' | 'total';
  before: Weighed;
  after: Weighed;
  /** How many requests or records each side has. */
  counts: { before: number; after: number };
  /** The other side holds only the selection's labels. */
  narrowed: boolean;
  /** The two sides were chosen in different ways. */
  unlike: boolean;
}

export type Weighed = Pick<Stacks, 'nodes' | 'weights'>;

/** The state, and all that follows from it. */
export interface Scene {
  state: State;
  selection: Selection;
  /** The problems and the labels of the records that pass the filter and the time range. */
  ranking(): Ranking;
  labels(): LabelSummary[];
  /** The selection's time by function, and then by line or by tier. */
  leaves(): { lines: Map<string, Map<number, number>>; tiers: Map<string, Map<Tier, number>> };
  /** The view on screen: the state's, unless that one cannot be shown. */
  view: string;
  profile: Profile;
  root: Branch;
  zoomed: Branch;
  /** The change that undoes the zoom on screen, if there is one. */
  unzoom?: Partial<State>;
  /** In time order, the stretch on screen. */
  span: number[];
  matches?: Matches;
  searchError?: string;
  /** What the selection is compared with, if anything. */
  against?: Comparison;
  /** Why a comparison that was asked for cannot be made. */
  notCompared?: string;
  dark: boolean;
}

export interface App {
  report: Report;
  scene: Scene;
  /**
   * Changes the state and redraws. With `replace`, the Back button skips the previous state. With
   * `focus`, the list or the open view of the stacks takes the keyboard.
   */
  set(change: Partial<State>, options?: { replace?: boolean; focus?: 'list' | 'stacks' }): void;
}

export interface View {
  element: HTMLElement;
  render(): void;
  /** What to do for a key pressed anywhere but in a text field. */
  keys?: Record<string, () => void>;
  focus?(options?: FocusOptions): void;
}

/** A view of the stacks, of which one is on screen at a time. */
export interface StackView extends View {
  /** Moves to the next or previous match, and says which that is. */
  step(direction: number): { index: number; count: number };
}
