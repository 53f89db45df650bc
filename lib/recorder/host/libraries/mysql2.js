// mysql2, for MySQL and MariaDB. Its promises are made of the callbacks that these channels trace.

const { poolOf, sqlCall } = require('../../requests/waits/words');

/** @import { Tracer } from './traces' */

/** The text has the query's values in it. @param {any} context */
const describeQuery = ({ serverAddress, serverPort, query }) =>
  sqlCall('mysql', serverAddress, serverPort, query);

/** @param {any} context */
const describePool = ({ serverAddress, serverPort }) => poolOf('mysql', serverAddress, serverPort);

/** @param {import('../../requests/waits/calls').Calls} calls @returns {Record<string, Tracer>} */
function tracers(calls) {
  /** @type {Tracer} */
  const query = {
    callsBack: true,
    begin(trace, context) {
      trace.call = calls.begin(trace.work, describeQuery, context);
    },
  };
  return {
    'mysql2:query': query,
    'mysql2:execute': query,
    'mysql2:pool:connect': {
      callsBack: true,
      begin(trace, context) {
        trace.call = calls.begin(trace.work, describePool, context, 'connection');
      },
    },
  };
}

module.exports = { tracers };
