// A statement's verb and table, such as `SELECT orders`, and nothing else of its text.
//
// The verb comes from a list. The table is a name in the one place where that verb has its table,
// outside literals, comments and all brackets but those of a subquery in that place.
// Reading stops at anything whose end depends on the
// server's settings, such as a backslash in a literal, and what was found until then is the answer.

/** @typedef {'postgres' | 'mysql'} Dialect */
/** A word, a quoted name, or a mark. Every literal is the mark `?`, and `(` has the text after it. @typedef {{ text: string, quoted?: boolean, rest?: string }} Token */

const MAX_READ = 16_384;
const MAX_SUBQUERIES = 4;
const NAME = /^[\p{L}_][\p{L}\p{N}_$]{0,63}$/u;

/** The word that comes before each verb's table. With none, the table follows the verb. */
const BEFORE_TABLE = new Map([
  ['SELECT', 'FROM'],
  ['DELETE', 'FROM'],
  ['INSERT', 'INTO'],
  ['REPLACE', 'INTO'],
  ['MERGE', 'INTO'],
  ['UPDATE', ''],
  ['TRUNCATE', ''],
  ['LOCK', ''],
  ['COPY', ''],
]);

const wordsOf = (/** @type {string} */ text) => new Set(text.split(/\s+/));

const OTHER_VERBS = wordsOf(`ALTER ANALYZE BEGIN CALL CHECKPOINT CLOSE CLUSTER COMMENT COMMIT CREATE
  DEALLOCATE DECLARE DESCRIBE DISCARD DO DROP END EXECUTE EXPLAIN FETCH FLUSH GRANT KILL LISTEN LOAD
  NOTIFY OPTIMIZE PREPARE REFRESH REINDEX RELEASE RENAME RESET REVOKE ROLLBACK SAVEPOINT SET SHOW START
  TABLE UNLISTEN UNLOCK USE VACUUM VALUES`);

/** These may stand between that word and the table. */
const MODIFIERS = wordsOf('ONLY LATERAL TABLE TABLES LOW_PRIORITY IGNORE');

/** After one of these, a FROM or an INTO is another query's. */
const ENDS = wordsOf('; UNION INTERSECT EXCEPT VALUES VALUE SET SELECT WHERE');

/** Each alternative is a named group. Where none matches, reading stops. @param {Record<string, RegExp>} kinds */
function lexer(kinds) {
  const groups = Object.entries(kinds).map(([kind, { source }]) => `(?<${kind}>${source})`);
  return new RegExp(groups.join('|'), 'y');
}

const WORD = /[\w\x80-\uffff][\w$\x80-\uffff]*/;

const LEXERS = {
  postgres: lexer({
    blank: /[ \t\r\n\f]+|--[^\r\n]*|\/\*(?:(?!\/\*)[\s\S])*?\*\//, // Not a nested comment.
    literal: /'(?:[^'\\]|'')*'(?!')|\$?\d+|(?<tag>\$(?:[A-Za-z_]\w*)?\$)[\s\S]*?\k<tag>/,
    quoted: /"(?:[^"]|"")*"(?!")/,
    word: WORD,
    mark: /(?!\/\*)[!#%&(-/:-@[\]^{-~]/,
  }),
  mysql: lexer({
    blank: /[ \t\r\n\f]+|(?:#|--(?=[\0- \x7f]))[^\n]*|\/\*(?!M?!)[\s\S]*?\*\//, // Not one that is run.
    literal: /'(?:[^'\\]|'')*'(?!')|"(?:[^"\\]|"")*"(?!")/,
    quoted: /`(?:[^`]|``)*`(?!`)/,
    word: WORD,
    mark: /(?!\/\*)[!$%&(-/:-@^{-~]/,
  }),
};

/** What is outside all brackets, and `(` for each pair of them. @param {string} sql @param {Dialect} dialect @returns {Generator<Token, undefined>} */
function* tokensOf(sql, dialect) {
  const pattern = LEXERS[dialect];
  const text = sql.slice(0, MAX_READ);
  let depth = 0;
  // `(SELECT ...) UNION (SELECT ...)` is read as its first query.
  for (let at = Math.max(text.search(/[^\s(]/), 0); ; ) {
    pattern.lastIndex = at;
    const { blank, quoted, word, mark } = pattern.exec(text)?.groups ?? { mark: '' };
    at = pattern.lastIndex;
    if (mark === '' || (at === MAX_READ && sql.length > MAX_READ)) return;
    if (blank) continue;
    if (depth === 0 && mark === '(') yield { text: mark, rest: sql.slice(at) };
    else if (depth === 0)
      yield quoted ? { text: quoted.slice(1, -1), quoted: true } : { text: word ?? mark ?? '?' };
    if (mark === '(') depth++;
    if (mark === ')' && --depth < 0) return;
  }
}

/** @param {Token | undefined} token */
const keywordOf = (token) => (!token || token.quoted ? '' : token.text.toUpperCase());

/** A keyword after one of these is a column, a variable or part of `IS DISTINCT FROM`. */
const DISGUISES = wordsOf('. @ AS DISTINCT');

/** Reads up to a keyword that `wanted` accepts, and returns it. @param {Iterator<Token, undefined>} tokens @param {(keyword: string) => boolean} wanted @param {Set<string>} [passed] Gets the others. */
function seek(tokens, wanted, passed) {
  let previous = '';
  for (let token = tokens.next().value; token; token = tokens.next().value) {
    const keyword = keywordOf(token);
    if (wanted(keyword) && !DISGUISES.has(previous)) return keyword;
    previous = keyword;
    passed?.add(token.text.toUpperCase());
  }
}

/** @param {Iterator<Token, undefined>} tokens @param {string} verb @param {(sql: string) => string} ofSubquery */
function tableOf(tokens, verb, ofSubquery) {
  const before = BEFORE_TABLE.get(verb);
  if (before && seek(tokens, (word) => word === before || ENDS.has(word)) !== before) return '';
  let token = tokens.next().value;
  while (MODIFIERS.has(keywordOf(token))) token = tokens.next().value;
  if (token?.rest && verb === 'SELECT')
    return /^SELECT (.+)/.exec(ofSubquery(token.rest))?.[1] ?? '';

  const parts = [];
  for (; token && NAME.test(token.text) && parts.length < 3; token = tokens.next().value) {
    parts.push(token.text);
    const after = keywordOf(tokens.next().value);
    if (after === '.') continue;
    const isFunction = after === '(' && verb === 'SELECT';
    return isFunction || after === '?' || after === '&' ? '' : parts.join('.');
  }
  return '';
}

/** Returns '' if not even the verb is known. @param {unknown} sql @param {Dialect} dialect */
function describeSql(sql, dialect, depth = 0) {
  if (typeof sql !== 'string' || depth > MAX_SUBQUERIES) return '';
  const tokens = tokensOf(sql, dialect);
  let verb = keywordOf(tokens.next().value);
  /** The words before the main query, which include the names of its subqueries. Those are no tables. */
  const passed = new Set();
  if (verb === 'WITH') {
    verb =
      seek(tokens, (word) => /^(?:SELECT|INSERT|UPDATE|DELETE|MERGE|;)$/.test(word), passed) ?? ';';
    if (verb === ';') return 'WITH';
  }
  if (!BEFORE_TABLE.has(verb)) return OTHER_VERBS.has(verb) ? verb : '';
  const table = tableOf(tokens, verb, (inner) => describeSql(inner, dialect, depth + 1));
  return table && !passed.has(table.toUpperCase()) ? `${verb} ${table}` : verb;
}

module.exports = { describeSql };
