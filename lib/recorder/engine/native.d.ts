// The addon's side of things, as src/binding/ implements it. Times are on the performance.now() clock.

import type { Stats, Trigger } from '../../index';

export type Handle = object;
export type JobKind = 'log' | 'capture' | 'barrier' | 'flush' | 'stall';
export type Trouble = 'wedged' | 'samplesLost' | 'perfMap' | 'stopped' | 'queueFull' | 'dump';

export interface NativeSettings {
  run: string;
  /** A JSON object of header keys, for the records that JavaScript has no part in. */
  details: string;
  /** As for wp_name_is_applications() in src/core/names.h. */
  own?: string;
  /** With forward slashes. */
  cwd: string;
  path?: string;
  /** Written to if there is no path. -1 for none. */
  descriptor: number;
  perfMap?: string;
  origin: bigint;
  requests: ArrayBuffer;
  calls: ArrayBuffer;
  traffic: ArrayBuffer;
  /** One 32-bit word, which a tick sets to 1 and `takeRunners` clears. */
  ticked: ArrayBuffer;
  json: boolean;
  attribute: boolean;
  intervalMs: number;
  historyMs: number;
  /** 0 for never, and so with the next three. */
  slowMs: number;
  stallMs: number;
  hangMs: number;
  maxFileBytes: number;
  keepFiles: number;
  maxRecordBytes: number;
  maxMemoryBytes: number;
  /** The part of that which JavaScript keeps for waits and totals. */
  jsBytes: number;
  mainThread: boolean;
  /** A wp_leaks_mode. */
  allocations: number;
  /** As in src/runtime/cgroup.h. */
  cgroupLimits?: string;
  /** The limits of V8's two generations, or 0 where no option gives one. */
  oldLimitBytes: number;
  youngLimitBytes: number;
  onOutcomes(outcomes: Outcomes): void;
}

/** Where a request waited, and for what. */
export interface Place {
  /** Root first, joined by `;`. */
  frames?: string;
  what?: string;
  site?: string;
  near: boolean;
  pending: boolean;
  timedOut: boolean;
  count: number;
}

export interface Story {
  /** Four numbers for each wait: from, ready, until, and a position in `places`. */
  waits: Float64Array;
  places: Place[];
  /** Without the short gaps between waits that `waits` includes. */
  waitedMs: number;
}

export interface NativeJob {
  kind: number;
  ticket: number;
  trigger: number;
  since: number;
  until: number;
  clipped: boolean;
  /** As in src/runtime/job.h, like the next. */
  requests: number;
  reminder: boolean;
  label?: string;
  /** JSON objects. */
  details: string;
  http?: string;
  /** Sorted. */
  own?: Uint32Array;
  story?: Story;
  turn: number;
  turnMs: number;
}

export interface Stall {
  since: number;
  until: number;
  turn: number;
  turnMs: number;
}

export interface LongTurn {
  turn: number;
  since: number;
  until: number;
  /** How many began or ended in it, and the longest time in which none did. */
  requests: number;
  longestGapMs: number;
}

/** A job that has ended. `header` and `record` are JSON, and `error` is a system error code. */
export interface Outcome extends Stall {
  kind: number;
  ticket: number;
  error?: string;
  header?: string;
  record?: string;
}

/** `troubles` has a bit for each. */
export type Outcomes = Outcome[] & { troubles: number };
export type NativeCounts = Omit<Stats, 'running' | 'suppressed'>;

export interface Addon {
  triggers: Record<Trigger, number>;
  jobKinds: Record<JobKind, number>;
  troubles: Record<Trouble, number>;
  /** Offsets and sizes in bytes. */
  activityLayout: Record<string, number>;
  trafficLayout: Record<string, number>;
  /** How long an exit waits for the disk. */
  patienceMs: number;
  /** No worker is. */
  onDefaultLoop: boolean;
  /** libuv's clock, which no test library can fake. */
  hrtime(): bigint;
  /** Returns 0 or a libuv error. */
  openVerdicts(
    handle: Handle,
    path: string | undefined,
    descriptor: number,
    maxBytes: number,
  ): number;
  isWritingVerdicts(handle: Handle): boolean | undefined;
  writeVerdict(handle: Handle, line: string): void;
  /** How many lines were dropped so far. With `drain` it first waits for the rest, for up to 2 s. */
  lostVerdicts(handle: Handle, drain: boolean): number | undefined;
  /** The most bytes that can go to this descriptor in one piece. */
  largestWrite(descriptor: number): number;
  /** As in src/runtime/stream.h, like the next two. */
  wantsRoom(descriptor: number): boolean;
  beginLine(descriptor: number): void;
  endLine(descriptor: number): void;

  open(settings: NativeSettings): { handle?: Handle; part?: string; code: string; cause: string };
  randomBits(): bigint;
  /** `routes` is as in src/core/record/routes.h, with its NUL. */
  mask(methodAndTarget: string, routes: Buffer): string;
  /** Where the line after the first that matches begins, or 0. */
  matchRoute(methodAndPath: string, routes: Buffer): number;
  /** 0 for pending, 1 for fulfilled or no promise, and 2 for rejected. */
  promiseState(promise: unknown): number;
  /** As in src/v8/promises.h, like the next. */
  promiseReason(promise: unknown): unknown;
  runningSource(name: string): string | undefined;
  /** How many of libuv's requests have not finished, those in the thread pool among them. */
  loopRequests(): number;
  /** Whether ticks can read the AsyncLocalStorage context that this is called in. */
  readsContexts(): boolean;
  /** How many bytes a `#` line takes to spell this JSON. */
  spelledSize(json: string): number;

  ask(h: Handle, job: NativeJob): boolean;
  hold(h: Handle, job: NativeJob | undefined): void;
  collect(h: Handle): Outcomes | undefined;
  setListening(h: Handle, listening: boolean): void;
  setSampling(h: Handle, sampling: boolean): void;
  renew(h: Handle): void;
  /** The application has stopped listening for a signal that ends the process. */
  expectSignal(h: Handle): void;
  counts(h: Handle): NativeCounts | undefined;
  drain(h: Handle, disk: boolean, briefly: boolean): void;
  close(h: Handle): NativeCounts | undefined;

  /** Returns the time. */
  markOwner(h: Handle, owner: number): number;
  useContexts(h: Handle, storage: object): boolean;
  /** Pairs of a Work and how many ticks it was seen running at, since the last call. */
  takeRunners(h: Handle): unknown[] | undefined;
  labelOwner(h: Handle, owner: number, label: string, raw: boolean): void;
  declareRoutes(h: Handle, lines: string): void;
  /** As in src/core/record/subject.h. */
  declareSituation(h: Handle, members: string): void;
  /** Until `hold` is cleared, they are logged if the thread ends without notice. */
  countUnwritten(h: Handle, label: string, requests: number, ms: number): void;
  spellFrame(h: Handle, name: string, url: string, line: number, column: number): string;
  /**
   * The earliest that what the running turn was woken for can have been ready. -1 is no socket. The
   * kernel is not asked about a delay that cannot be as long as `leastMs`.
   */
  earliestReady(h: Handle, descriptor: number, leastMs: number): number;
  /** The latest, oldest first, and then the running turn. */
  longTurns(h: Handle): LongTurn[] | undefined;
}
