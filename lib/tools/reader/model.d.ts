import type { Header, ProfileRecord } from '../../index';
import type { Seen } from './seen';
import type { StackTree } from './tree';

/** One record, or all the stacks of a file that has no records. */
export interface Entry extends Pick<ProfileRecord, 'lines' | 'tiers'> {
  /** `null` for a collapsed file or a `.cpuprofile`. */
  header: Header | null;
  /** The same for every entry of one read, except with `recordsOnly` and in a `Follower`. */
  tree: StackTree;
  /** The stacks, as nodes of `tree`, and their weights. With source maps a node may repeat. */
  nodes: number[];
  weights: number[];
  /**
   * Pairs of (index in `nodes`, ms) in time order. The index is -1 where a filter hid the stack.
   * Empty for a collapsed file. `exactTimeline()` makes it agree with `weights`.
   */
  timeline: number[];
  /** A collapsed file does not say what it counts. */
  unit: 'ms' | 'samples' | 'bytes';
  /** The file's name, for messages. */
  file: string;
  /** The stacks before `--include`, `--exclude` or `--no-idle`, if one was given. */
  unfiltered?: Entry;
}

export interface RecordEntry extends Entry {
  header: Header;
}

/** Entries added together. */
export interface Profile {
  tree: StackTree;
  /** The weight of the stacks that end at each node. Its length is `tree.size`. */
  self: Float64Array;
  total: number;
  unit: 'ms' | 'samples' | 'bytes';
  /** How many records went into it. Windows can overlap, so `total` is not elapsed time. */
  records: number;
}

/** Lists match if any of their items does. Patterns are explained in filters.js. */
export interface Filters {
  id?: string[];
  label?: string[];
  trigger?: string[];
  cause?: string[];
  /** Such as 500, 5xx or aborted. */
  status?: string[];
  /** Milliseconds since 1970. */
  since?: number;
  until?: number;
  minMs?: number;
  /** `KEY` or `KEY=VALUE`. Each key must match one of its values. */
  tag?: string[];
  include?: string[];
  exclude?: string[];
  idle?: boolean;
}

export interface ReadOptions extends Filters {
  /** `true` for maps beside or inside the scripts, or a folder to look in first. */
  sourceMaps?: boolean | string;
  /** More packages that count as the application's. */
  own?: string[];
  /**
   * Refuse a file that has stacks but no records. Each record then stands alone: the tree is
   * replaced from time to time, so that memory does not grow with the log.
   */
  recordsOnly?: boolean;
  /** In place of the records, give the stacks that allocated what each run had alive at its last `memory` record. */
  allocations?: boolean;
  /** Shared by reads that together must give each record once. By default a read has its own. */
  seen?: Seen;
  /** Awaited between chunks of input, for a consumer that is slower than the reader. */
  drain?: () => Promise<void>;
  onWarning?: (message: string) => void;
  /** `size` is 0 when it is not known. */
  onProgress?: (file: string, bytes: number, size: number) => void;
}
