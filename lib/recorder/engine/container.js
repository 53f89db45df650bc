// Finds where this process's cgroups keep their limits on memory. src/runtime/cgroup.h reads them.

const fs = require('node:fs');
const path = require('node:path');

/**
 * The files, one to a line, from the process's own group up. Inside a container the group's path may be
 * the host's, and then only the top of the mount exists.
 * @param {string} [root] Of the file system.
 */
function findCgroupLimits(root = '/') {
  try {
    const groups = fs.readFileSync(path.join(root, 'proc/self/cgroup'), 'utf8');
    const first = /^\d+:(?:\w+,)*memory(?:,\w+)*:(\/.*)$/m.exec(groups)?.[1];
    const group = first ?? /^0::(\/.*)$/m.exec(groups)?.[1] ?? '';
    const mount = path.join(root, 'sys/fs/cgroup', first ? 'memory' : '');
    const steps = group.split('/').filter((step) => step && step !== '..');
    const name = first ? 'memory.limit_in_bytes' : 'memory.max';
    return (
      [...steps, '']
        .map((_, depth) => path.join(mount, ...steps.slice(0, depth), name))
        .filter((file) => fs.existsSync(file))
        .reverse()
        .join('\n') || undefined
    );
  } catch {
    return undefined; // It is not Linux, or reading is not allowed.
  }
}

module.exports = { findCgroupLimits };
