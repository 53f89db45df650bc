// Reads what a function has closed over. A server knows only its request listener, and most
// frameworks keep their routes where nothing but that listener's closure leads. V8's inspector can
// look there, on this thread and with no port and no debugger, so nothing of the framework has to be patched.

const { types } = require('node:util');

const KEY = 'windowprof.closures';

/** In the inspector's expressions, the object through which values pass in and out. */
const BOX = `globalThis[Symbol.for('${KEY}')]`;

/** V8 copies all of a function's outer variables for each look, and a bundle has very many. This many take about 50 ms. */
const MAX_COPIED = 150_000;

/** Use one for a single synchronous search, and then close it. */
class Closures {
  /** How many variables V8 has copied so far. */
  copied = 0;
  /** Opened at the first need. Null if it cannot be. @type {import('node:inspector').Session | null | undefined} */
  #session;
  /** @type {{ value?: any }} */
  #box = {};
  /** @type {Map<Function, Map<string, any>>} */
  #read = new Map();

  /**
   * The values of the outer variables that the function's source mentions, by name. A bound function
   * has `[[BoundThis]]` and `[[TargetFunction]]` instead. Empty where there is no inspector.
   * @param {Function} fn @returns {Map<string, any>}
   */
  variablesOf(fn) {
    const known = this.#read.get(fn);
    if (known) return known;
    const variables = new Map();
    this.#read.set(fn, variables);
    if (this.copied >= MAX_COPIED || !this.#open()) return variables;
    const { internalProperties = [] } = this.#post('Runtime.getProperties', {
      objectId: this.#idOf(fn),
      ownProperties: true,
    });
    for (const { name, value } of internalProperties) {
      if (!value?.objectId) continue;
      if (name === '[[BoundThis]]' || name === '[[TargetFunction]]') {
        variables.set(name, this.#valueOf(value.objectId));
      } else if (name === '[[Scopes]]') {
        const mentioned = new Set(
          Function.prototype.toString.call(fn).match(/(?<![\w$]|[^.]\.)[\w$]+/g),
        );
        // They run from the innermost to the global object, whose getters are best left alone.
        for (const { object } of Array.from(this.#valueOf(value.objectId)).slice(0, -1)) {
          this.copied += Object.keys(object).length;
          for (const word of mentioned) {
            if (!variables.has(word)) readVariable(object, word, variables);
          }
        }
      }
    }
    return variables;
  }

  close() {
    // Whatever watches the routes may keep this object, and must not keep what it has seen.
    this.#read.clear();
    this.#box.value = undefined;
    if (!this.#session) return;
    this.#session.disconnect();
    Reflect.deleteProperty(globalThis, Symbol.for(KEY));
  }

  #open() {
    if (this.#session === undefined) {
      this.#session = null;
      try {
        const session = new (require('node:inspector').Session)();
        session.connect();
        this.#session = session;
        Object.defineProperty(globalThis, Symbol.for(KEY), {
          value: this.#box,
          configurable: true,
        });
        if (!this.#idOf(this)) throw new Error('this is not the main context');
      } catch {
        // Node was built without it, the permission model forbids it, or we run in a sandbox.
        this.close();
        this.#session = null;
      }
    }
    return this.#session !== null;
  }

  /** A session on its own thread answers before post() returns. @param {string} method @param {object} params @returns {any} */
  #post(method, params) {
    let answer;
    let failure;
    this.#session?.post(method, params, (error, result) => {
      failure = error;
      answer = result;
    });
    if (failure) throw failure;
    return answer;
  }

  /** @param {object} value @returns {string | undefined} */
  #idOf(value) {
    this.#box.value = value;
    return this.#post('Runtime.evaluate', { expression: `${BOX}?.value`, silent: true }).result
      .objectId;
  }

  /** @param {string} objectId */
  #valueOf(objectId) {
    this.#post('Runtime.callFunctionOn', {
      objectId,
      functionDeclaration: `function () { ${BOX}.value = this; }`,
      silent: true,
    });
    return this.#box.value;
  }
}

/** @param {object} scope @param {string} name @param {Map<string, any>} variables Gets it, if the scope has it. */
function readVariable(scope, name, variables) {
  try {
    const variable = Object.getOwnPropertyDescriptor(scope, name);
    if (variable) variables.set(name, variable.value);
  } catch {
    variables.set(name, undefined); // Its declaration has not run yet.
  }
}

/**
 * An own property's value, with no getter called: what a closure holds may be anything.
 * @param {any} object @param {string} name @returns {any}
 */
function own(object, name) {
  if (Object(object) !== object || types.isProxy(object)) return undefined;
  return Object.getOwnPropertyDescriptor(object, name)?.value;
}

module.exports = { Closures, own };
