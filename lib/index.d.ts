/// <reference types="node" />

/** Flat values added to a record. Keys and strings are cut to 200 characters, and tags to 32. */
export type Tags = Record<string, string | number | boolean>;

export interface Options {
  /**
   * The log. `%p` is the pid, `%i` the thread id, `%t` the start time in ms and `%%` a percent
   * sign. `'-'` is standard output, and `false` writes nothing. Default `'windowprof.log'`.
   */
  file?: string | false;
  /** Default `'collapsed'`. `'json'` is one record object a line. */
  format?: 'collapsed' | 'json';
  /** Added to every record. */
  tags?: Tags;
  /** Sampling interval, 1 to 100. Default 10. */
  intervalMs?: number;
  /** How far back a window may reach. Default 60000. */
  historyMs?: number;
  /** Cap on history, names and queued records together. Default 32. */
  maxMemoryMb?: number;
  /**
   * An HTTP request or tracked call this slow is logged. Default 500. `'auto'` also judges each
   * against its own route's recent times.
   */
  slowMs?: number | false | 'auto';
  /** Thresholds for single labels, such as `{ 'GET /export': 5000, 'GET /health': false }`. */
  slowMsByLabel?: Record<string, number | false>;
  /** An event-loop turn busy for this long is logged when it ends. Default 200. */
  stallMs?: number | false;
  /** A turn busy for this long is logged while it still runs. Default 5000. */
  hangMs?: number | false;
  /**
   * Tell which request each sample belongs to. Default `'auto'`: on where AsyncLocalStorage needs no
   * async hooks, which is from Node 24.
   */
  attribute?: boolean | 'auto';
  /** With attribution, find where slow requests wait. Default `true`. */
  awaits?: boolean;
  /**
   * Sample allocations, for `memory` records: always, or with `'auto'` while the heap looks to be in
   * trouble. Default `false`, since V8 has only one heap profiler, which the application may need.
   */
  allocations?: boolean | 'auto';
  /**
   * Packages whose code counts as the application's, such as `['@acme/*', 'parse-server']`. They add
   * to all that is outside `node_modules`, and the entry point's package with its scope.
   */
  ownPackages?: string[];
  /** A file, or `'-'` for standard output, that gets one small JSON line with each record's verdict. */
  verdicts?: string | false;
  /** Limit on `slow` records, and separately on `stall` records. Default 60. */
  maxRecordsPerMinute?: number;
  /** Past it the lightest stacks are merged into their callers. Default 512. */
  maxRecordKb?: number;
  /** The size at which the log rotates. `false` leaves rotation to others. Default 256. */
  maxFileMb?: number | false;
  /** How many rotated files to keep. Default 3. */
  keepFiles?: number;
  /** A signal that logs the whole history. */
  signal?: NodeJS.Signals;
  /** Keep the map file that lets Linux `perf` name JavaScript frames. Default `false`. */
  perfMap?: boolean;
}

/** The last `lastMs` (default 1000), or `since` to `until` on the `performance.now()` clock. */
export type Window = (
  | { lastMs?: number; since?: undefined; until?: undefined }
  | { since: number; until?: number; lastMs?: undefined }
) & { label?: string; tags?: Tags };

export type Trigger =
  'manual' | 'slow' | 'stall' | 'hang' | 'signal' | 'crash' | 'memory' | 'counts';

/** Where the time went, in milliseconds that add up to the record's `ms`. */
export interface Spent {
  js: number;
  gc: number;
  native: number;
  compile: number;
  idle: number;
  unsampled: number;
}

export interface HttpDetails {
  method: string;
  /** Only if it was sent. */
  status?: number;
  /** For a gRPC call, whose `status` is always 200. */
  grpcStatus?: number;
  /** The size of the response's body, where it was sent with one. */
  bytes?: number;
  aborted?: true;
  open?: true;
  traceId?: string;
  requestId?: string;
  /** How long the loop had been busy when the request was first seen. */
  lagMs: number;
}

/** One place where a request waited, with all of its waits there. */
export interface Await {
  /** Such as `postgres db:5432 SELECT orders` or `timer`. Absent if that is not known. */
  what?: string;
  /** The application's innermost frame, at the line of the `await`. Absent if that is not known. */
  site?: string;
  /** V8 gave the statement after the `await`, so the true line is this one or just before. */
  near?: true;
  /** It had not ended when the request, or the record, did. */
  pending?: true;
  /** A time-out ended it, or ended the request's wait for it. */
  timedOut?: true;
  count: number;
  ms: number;
}

/** Slow requests of one label that have no record of their own, and that this record counts. */
export interface Folded {
  label: string;
  requests: number;
  /** Their lengths, added up. */
  ms: number;
  /**
   * `turn`: one blocked turn held both them and the record. `wait`: they waited where the record's
   * request did. `alike`: they have its label, and nothing tells their causes apart. `inside`: they
   * were tracked inside it. `limit`: the rate limit refused them, and they have nothing to do with
   * the record that counts them.
   */
  relation: 'turn' | 'wait' | 'alike' | 'inside' | 'limit';
  /** With `limit`: the id of this run's last record that had their label and cause. */
  like?: string;
  /** For as many of them as fit: the length, then the trace id, the request id or both. */
  ids?: [ms: number, ...ids: string[]][];
}

/** Running totals for one label since `start()`. */
export interface Route {
  /** May be an estimate. */
  requests: number;
  slow: number;
  slowMs: number;
  /** The median, which may be an estimate. */
  typicalMs: number;
  /** Where the threshold is learnt: the median of the recent requests that were not slow. */
  normalMs?: number;
}

/** Open requests of one label that wait at one place. */
export interface Stuck {
  label: string;
  what?: string;
  site?: string;
  /** The application's frame that awaits `site`. */
  from?: string;
  count: number;
  oldestMs: number;
}

/** Connections of a pool that requests of one label took at one place. */
export interface Holder {
  label: string;
  site?: string;
  /** The pool, where the record is not one request's. */
  what?: string;
  /** What those requests were themselves waiting for, in the words of `what`. */
  waiting?: string;
  /** Those requests have ended, and did not give them back. */
  ended?: boolean;
  count: number;
  oldestMs: number;
}

/** Times are milliseconds. Lists are longest first and hold at most 20 entries. */
export interface Header {
  windowprof: 1;
  id: string;
  /** The window's start, as ISO time. */
  start: string;
  /** The window's start, on the `performance.now()` clock. */
  since: number;
  ms: number;
  trigger: Trigger;
  spent: Spent;
  pid: number;
  thread: number;
  host: string;
  cwd: string;
  intervalMs: number;
  label?: string;
  tags?: Tags;
  /** The packages that count as the application's. */
  own?: string[];
  /** The window reached past the history, and was cut to it. */
  clipped?: true;
  http?: HttpDetails;
  turn?: number;
  /** On a slow record: the most of it that one turn took, or 0 if none took 50 ms. */
  turnMs?: number;
  blocked?: true;
  /** `waiting` is a call that the request has open, where one is known. */
  inFlight?: { label: string; ms: number; waiting?: string }[];
  /** All the open requests, by where they wait, largest group first. */
  stuck?: Stuck[];
  /** With a wait for a pool: who has its connections. With a call that was queued on a connection: who was ahead. */
  holders?: Holder[];
  /** A tracked call or a job that had not ended. A request has `http.open`. */
  open?: true;
  /** So much of this request came before, and was logged and counted while it was stuck. */
  afterMs?: number;
  /** A stall while the application was loading. */
  startup?: true;
  /** On a stall: the requests that ran in its turn, and how long the usual and the longest ran. */
  load?: { requests: number; typicalMs: number; longestMs?: number };
  also?: { trigger: Trigger; label?: string; ms: number; traceId?: string; requestId?: string }[];
  suppressed?: number;
  blame?: { own: number; others: { label: string; ms: number }[] };
  waits?: { target: string; at: number; ms: number; own?: boolean }[];
  deopts?: { frame: string; reason: string; count: number }[];
  awaits?: Await[];
  /** Some waits have no stack or were forgotten, to stay within a budget. */
  coarse?: true;
  folded?: Folded[];
  /** Like `folded`, for the rest of the time of requests that were counted while they were stuck. */
  continued?: Folded[];
  route?: Route;
  /**
   * In bytes. With a nearly full heap, and on a `memory` record, `oldUsed` is what the last full
   * collection kept, and `oldLimit` is where the heap runs out.
   */
  memory?: {
    heapUsed: number;
    heapLimit: number;
    rss: number;
    oldUsed?: number;
    oldLimit?: number;
    /** Buffers and the like. */
    external?: number;
    /** On a `memory` record: how long ago the heap began to fill fast, if it did. */
    growingMs?: number;
    containerLimit?: number;
    /** Where the container's limit is what the record is about. */
    containerUsed?: number;
    /** With that, the part that grew. */
    grew?: 'heap' | 'external' | 'other';
  };
  /** On a `memory` record: what was allocated in the last `sinceMs` and is still alive, with its heaviest stacks. */
  allocations?: { sinceMs: number; bytes: number; stacks: { frames: string[]; bytes: number }[] };
  /** On `memory` and `signal`: this is what ended the thread. */
  fatal?: true;
  /** On `manual`: `windowprof dump` asked for it. */
  requested?: true;
  /** What could not be written since the last record that was, and the slow requests that it counted. */
  lost?: { records: number; requests: number };
  /** On a crash. Never the message. */
  error?: { name: string; code?: string; frame?: string };
}

export interface ProfileRecord extends Header {
  /** Heaviest first. Frames are root first. */
  stacks: { frames: string[]; ms: number }[];
  /** Pairs of (index in `stacks`, milliseconds), in time order. */
  timeline: number[];
  /** Where the application's innermost function of a stack was, as far as that is known. */
  lines?: [stack: number, line: number, ms: number][];
  /** How the last function of a stack was running, likewise. */
  tiers?: [stack: number, tier: Tier, ms: number][];
}

export type Tier = 'interpreted' | 'baseline' | 'optimized';

export type DumpResult =
  | ({ written: true } & Header)
  | { written: false; reason: 'not-running' | 'queue-full' | 'timeout' | (string & {}) };

export interface Stats {
  running: boolean;
  samples: number;
  records: number;
  /** Triggers that were folded into another's record, or rate-limited. */
  suppressed: number;
  /** Records that were lost: to a full queue, a lack of memory or a failed write. */
  dropped: number;
  writeErrors: number;
  samplerRestarts: number;
  memoryBytes: number;
  /** How far back the history really reaches. */
  historyMs: number;
}

export interface Warning extends Error {
  code: string;
}

export interface TrackOptions {
  slowMs?: number | false;
  tags?: Tags;
}

export interface Annotation extends TrackOptions {
  label?: string;
}

/** Starts sampling. Throws on a bad option, a log that cannot be opened, or a second start. */
export function start(options?: Options): void;

/** Appends one record. Never rejects. A bad argument throws at the call. */
export function dump(window?: Window): Promise<DumpResult>;

/** The same window without the log. `null` when not running. */
export function capture(window?: Window): Promise<ProfileRecord | null>;

/** Runs `fn`, passes its result or error through, and logs its window if it was slow. */
export function track<T>(label: string, fn: () => T, options?: TrackOptions): T;

/**
 * Names, tags or exempts (`slowMs: false`) one HTTP request, any time before it ends. `req` is
 * Node's or Express's request, an HTTP/2 stream, Fastify's request, or Koa's or Hono's context.
 */
export function annotate(req: object, annotation: Annotation): void;

export type Cause =
  | 'code'
  | 'neighbour'
  | 'upstream'
  | 'wait'
  | 'client'
  | 'idle'
  | 'overload'
  | 'gc'
  | 'memory'
  | 'compile'
  | 'unsampled'
  | 'blocked'
  | 'crash'
  | 'limit'
  | 'empty';

/** Why a record was slow, as `windowprof list` says it. `culprit` is the same for one problem's records. */
export function explain(record: ProfileRecord): { cause: Cause; culprit: string; text: string };

/** Suspends sampling and triggers. Paused time shows as `(unsampled)`. */
export function pause(): void;
export function resume(): void;

export function stats(): Stats;

export function on(event: 'record', listener: (record: ProfileRecord) => void): void;
export function on(event: 'warning', listener: (warning: Warning) => void): void;
export function off(event: 'record', listener: (record: ProfileRecord) => void): void;
export function off(event: 'warning', listener: (warning: Warning) => void): void;

/** Writes what is pending, then frees everything. */
export function stop(): Promise<void>;

/** One line of the `verdicts` file. A key that has no value is left out. */
export interface VerdictLine {
  windowprof_verdict: number;
  time: string;
  /** The record's. */
  id: string;
  trigger: Trigger;
  label?: string;
  /** These four are only on the line of the record's own subject. */
  ms?: number;
  status?: number;
  traceId?: string;
  requestId?: string;
  cause: Cause;
  culprit?: string;
  verdict: string;
  /** The slow requests that this line counts, and their time. */
  requests: number;
  waitedMs: number;
  host?: string;
  pid?: number;
  tags?: Tags;
}
