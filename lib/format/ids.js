// A record's id is `RUN-N`, with N from 1.

/** Any other id has no run, and the number 0. @param {string} id */
function splitId(id) {
  const parts = /^(.*)-(\d{1,15})$/.exec(id);
  return parts ? { run: parts[1], number: Number(parts[2]) } : { run: '', number: 0 };
}

module.exports = { splitId };
