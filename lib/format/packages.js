// Whose code a file is: which package it lies in, and whether that counts as the application's.

/** The recorder's own files, also where it is linked or bundled, and so not under `node_modules`. */
const RECORDER =
  /(?:^|\/)lib\/recorder\/(?:(?:engine|host|requests|triggers)\/|(?:run|clock|guard)\.js$)/;

/** Clients of databases and services, with their parsers, pools and mappers. Their work is part of a call. */
const DRIVERS =
  /^(?:(?:pg|postgres|mysql2?|ioredis|redis|mongodb)(?:-.*)?|mariadb|@redis\/.*|bson|mongoose|kareem|mquery|knex|tarn|sequelize(?:-pool)?|retry-as-promised|typeorm|drizzle-orm|kysely|\.prisma|@prisma\/.*|undici|axios|got|node-fetch|follow-redirects|@grpc\/.*)$/;

/** Commands that only start an application, whose own entry point they load. */
const LAUNCHERS =
  /^(?:windowprof|next|nux[ti]|astro|vite|tsx|ts-node(?:-dev)?|pm2|nodemon|micro|fastify-cli|aws-lambda-ric|@nestjs\/cli|@babel\/node|@(?:remix-run|react-router)\/serve|@google-cloud\/functions-framework)$/;

/** The innermost package that a path lies in, or ''. @param {string} file */
function packageOf(file) {
  if (!file.includes('node_modules')) return RECORDER.test(file) ? 'windowprof' : '';
  const parts = file.split(/[\\/]/);
  const at = parts.lastIndexOf('node_modules');
  if (at < 0 || at === parts.length - 1) return '';
  return parts.slice(at + 1, at + (parts[at + 1].startsWith('@') ? 3 : 2)).join('/');
}

/** @param {string} name A package's. */
const isDriver = (name) => DRIVERS.test(name);

/** @param {string} name A package's. */
const isLauncher = (name) => LAUNCHERS.test(name);

/** A package's name, or how such names begin and then `*`. @param {unknown} pattern */
const isPattern = (pattern) =>
  typeof pattern === 'string' && /^[@\w][\w./~-]{0,213}\*?$/.test(pattern);

/** @param {readonly string[]} patterns @param {string} name A package's. */
const isAmong = (patterns, name) =>
  patterns.some((one) => (one.endsWith('*') ? name.startsWith(one.slice(0, -1)) : name === one));

module.exports = { isAmong, isDriver, isLauncher, isPattern, packageOf };
