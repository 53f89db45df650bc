// Finds the cgroup whose limit on memory this process would be killed at.

const fs = require('node:fs');
const path = require('node:path');

/** Version 1 spells "no limit" as a number near 2 ** 63. */
const UNLIMITED = 2 ** 60;

/** @param {string} file */
function read(file) {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    return ''; // It is not Linux, or not this version of cgroups, or not allowed.
  }
}

/**
 * The tightest limit from the process's own group up. Inside a container the group's path may be the
 * host's, and then only the top of the mount exists.
 * @param {string} [root] Of the file system.
 * @returns {{ containerLimit: number, containerStat?: string }} 0 if there is none.
 */
function findContainer(root = '/') {
  const groups = read(path.join(root, 'proc/self/cgroup'));
  const first = /^\d+:(?:\w+,)*memory(?:,\w+)*:(\/.*)$/m.exec(groups)?.[1];
  const group = first ?? /^0::(\/.*)$/m.exec(groups)?.[1];
  const mount = path.join(root, 'sys/fs/cgroup', first ? 'memory' : '');
  const steps = group?.split('/').filter((step) => step && step !== '..') ?? [];
  /** @type {ReturnType<typeof findContainer>} */
  let found = { containerLimit: 0 };
  for (let depth = group ? steps.length : -1; depth >= 0; depth--) {
    const folder = path.join(mount, ...steps.slice(0, depth));
    const limit = Number(read(path.join(folder, first ? 'memory.limit_in_bytes' : 'memory.max')));
    if (limit > 0 && limit < (found.containerLimit || UNLIMITED))
      found = { containerLimit: limit, containerStat: path.join(folder, 'memory.stat') };
  }
  return found;
}

module.exports = { findContainer };
