// Looks at a function's calls without appearing in their stack traces.
//
// A wrapper in JavaScript is a frame under whatever the function throws or calls. JavaScript has no
// tail calls, but WebAssembly does. So the function becomes a Proxy whose trap is this:
//
//   (func (param $choose $target $self $args)
//     (return_call $apply (call $ask $choose $target $self $args) $self $args))

const REF = 0x6f;

// biome-ignore format: One section to a line.
const MODULE = [
  0, 0x61, 0x73, 0x6d, 1, 0, 0, 0,
  1, 16, 2, 0x60, 4, REF, REF, REF, REF, 1, REF, 0x60, 3, REF, REF, REF, 1, REF, // The two types.
  2, 13, 2, 1, 0x6d, 1, 0x61, 0, 0, 1, 0x6d, 1, 0x62, 0, 1, // It imports m.a and m.b,
  3, 2, 1, 0, 7, 5, 1, 1, 0x66, 0, 2, // and exports f.
  10, 20, 1, 18, 0, 0x20, 0, 0x20, 1, 0x20, 2, 0x20, 3, 0x10, 0, 0x20, 2, 0x20, 3, 0x12, 1, 0x0b,
];

/** @typedef {(target: Function, self: any, args: any[]) => Function} Chooser */

/** @type {(choose: Chooser, target: Function, self: unknown, args: unknown[]) => Function} */
const ask = (choose, target, self, args) => choose(target, self, args);

/** @returns {(...args: Parameters<typeof ask>) => unknown} */
function compile() {
  const wasm = /** @type {any} */ (globalThis).WebAssembly;
  // Under --jitless there is none, and the frame cannot be helped.
  if (!wasm)
    return (choose, target, self, args) => Reflect.apply(choose(target, self, args), self, args);
  const imports = { m: { a: ask, b: Reflect.apply } };
  return new wasm.Instance(new wasm.Module(Uint8Array.from(MODULE)), imports).exports.f;
}

const trap = compile();

/**
 * A function like `fn`. Each call first asks `choose` which function to run, and with that has
 * returned. It may change `args`.
 * @template {Function} F @param {F} fn @param {Chooser} choose @returns {F}
 */
const frameless = (fn, choose) =>
  new Proxy(fn, { apply: /** @type {any} */ (trap.bind(null, choose)) });

module.exports = { frameless };
