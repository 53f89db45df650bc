// Turns the frameworks' ways to write a route into patterns, as src/core/record/routes.h defines
// them: `:name` is some of one segment, `*name` is anything, and nothing is optional.

/** Each optional part doubles a route's patterns. */
const MAX_VARIANTS = 16;

/** A parameter's regular expression that lets it take slashes too. */
const TAKES_SLASHES = /^(?:\*|(?:\.|\[\^\]|\[\\s\\S\])[*+])/;

/** @param {string[]} heads @param {string[]} tails */
const joinEach = (heads, tails) =>
  [...new Set(heads.flatMap((head) => tails.map((tail) => head + tail)))].slice(0, MAX_VARIANTS);

/** The position after the bracket that closes the one at `from`. @param {string} text @param {number} from */
function endOfGroup(text, from) {
  const close = text[from] === '(' ? ')' : '}';
  let depth = 0;
  for (let at = from; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === text[from]) depth++;
    else if (text[at] === close && --depth === 0) return at + 1;
  }
  return text.length;
}

/**
 * Leaves out the regular expressions that restrict parameters: `:id(\d+)`, or Hono's `:id{\d+}`.
 * @param {string} template @param {'(' | '{'} [bracket]
 */
function withoutConstraints(template, bracket = '(') {
  let rest = template;
  let plain = '';
  const opening = bracket === '(' ? /(:\w+)?(?<!\\)\(/ : /(:\w+)?\{/;
  for (let found = opening.exec(rest); found; found = opening.exec(rest)) {
    const from = found.index + found[0].length;
    const name = found[1]?.slice(1) ?? '';
    plain += `${rest.slice(0, found.index)}${TAKES_SLASHES.test(rest.slice(from)) ? '*' : ':'}${name}`;
    rest = rest.slice(endOfGroup(rest, from - 1));
  }
  return plain + rest;
}

/** `/a{/b}` is `/a/b` and `/a`. @param {string} text @returns {string[]} */
function expandOptional(text) {
  const from = text.indexOf('{');
  if (from < 0) return [text];
  const end = endOfGroup(text, from);
  const choices = joinEach(
    [text.slice(0, from)],
    [...expandOptional(text.slice(from + 1, end - 1)), ''],
  );
  return joinEach(choices, expandOptional(text.slice(end)));
}

/**
 * The patterns of a template of Express, Fastify, Koa or Hono, and whether they match more than it.
 * @param {string} template @param {'(' | '{'} [bracket] What opens a parameter's regular expression.
 */
function parseTemplate(template, bracket) {
  const plain = withoutConstraints(template, bracket);
  const braced = plain
    .replace(/([/.]?[:*]\w*)\?/g, '{$1}')
    .replace(/\/:(\w+)\*/g, '{/*$1}')
    .replace(/:(\w+)\+/g, '*$1')
    .replace(/::|\\(.)/g, (_, escaped) => escaped ?? ':');
  const patterns = expandOptional(braced).map((pattern) => pattern || '/');
  return { patterns, loose: plain !== template };
}

/**
 * Patterns for a regular expression. Express keeps no more than that of where a router is mounted.
 * @param {RegExp} regexp @param {{ name: string | number }[]} [keys] The names of its groups.
 */
function patternsOfRegExp({ source }, keys = []) {
  let at = 0;
  let groups = 0;

  /** @param {RegExp} token */
  function take(token) {
    const found = token.exec(source.slice(at));
    at += found?.[0].length ?? 0;
    return found;
  }

  /** @returns {string[]} */
  function readAtom() {
    if (take(/^[$^]/)) return [''];
    if (take(/^\.[*+]\??/)) return ['*'];
    if (take(/^(?:\.|\\[a-z]|\[(?:\\.|[^\]])*\])/i)) return [':id'];
    const group = take(/^\((?:\?(:|<?[=!])|\?<(\w+)>)?/);
    if (!group) return [take(/^\\?(.)/s)?.[1] ?? ''];
    const [, kind, ownName] = group;
    const name = kind ? '' : (keys[groups++]?.name ?? ownName ?? 'id');
    const takesSlashes = TAKES_SLASHES.test(source.slice(at));
    const inside = readAlternatives();
    at++;
    if (kind) return kind === ':' ? inside : [''];
    if (typeof name === 'number') return [takesSlashes ? '*' : ':id'];
    return [`${takesSlashes ? '*' : ':'}${name}`];
  }

  function readAlternatives() {
    const finished = [];
    let current = [''];
    while (at < source.length && source[at] !== ')') {
      if (take(/^\|/)) {
        finished.push(...current);
        current = [''];
        continue;
      }
      let choices = readAtom();
      if (take(/^\?\??/)) choices = choices.join() === '/' ? [''] : [...choices, ''];
      else if (take(/^(?:[*+]|\{[\d,]+\})\??/)) choices = [':id'];
      current = joinEach(current, choices);
    }
    return [...finished, ...current];
  }

  return readAlternatives().map((pattern) => pattern.replace(/(?::id)+/g, ':id'));
}

/**
 * The same as parseTemplate(), for a path below `prefix` that may also be a regular expression.
 * @param {string} prefix @param {string | RegExp} path
 */
function parseRoute(prefix, path) {
  if (typeof path === 'string') {
    const template = path === '/' && prefix !== '' ? prefix : prefix + path;
    return { template, ...parseTemplate(template) };
  }
  const anchored = path.source.startsWith('^');
  const patterns = anchored
    ? joinEach(parseTemplate(prefix).patterns.map(withoutLastSlash), patternsOfRegExp(path))
    : [];
  return { template: prefix + path, patterns, loose: true };
}

/** @param {string} path */
const withoutLastSlash = (path) => (path.endsWith('/') ? path.slice(0, -1) : path);

/** A request target without its query string, or the authority that a proxy is sent. @param {string} target */
function pathOf(target) {
  const end = target.search(/[?#]/);
  const path = end < 0 ? target : target.slice(0, end);
  return path[0] === '/' ? path : path.replace(/^[^/]+\/\/[^/]*\/?/, '/');
}

module.exports = { parseRoute, parseTemplate, pathOf, patternsOfRegExp, withoutLastSlash };
