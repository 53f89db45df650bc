// Code that no profiler has seen before.

let serial = 0;

/** A function with a new name, in a new script, that computes for the milliseconds it is given. */
function newFunction() {
  const name = `generated${serial++}`;
  const source = `return function ${name}(ms) {
    const end = performance.now() + ms;
    let total = 0;
    do for (let i = 0; i < 500; i++) total += Math.sqrt(i); while (performance.now() < end);
    return total;
  }
  //# sourceURL=${name}.js`;
  return new Function(source)(); // Node would keep a vm.Script for good, profiler or not.
}

const sized = (bytes) => [bytes.length, ...bytes];

/** A function of a new WebAssembly module, which counts its argument down to zero. */
function newWasmFunction() {
  const name = `countdown${serial++}`;
  // loop; local.get 0; i32.const 1; i32.sub; local.tee 0; br_if 0; end
  const code = [0x03, 0x40, 0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 0x0d, 0, 0x0b];
  const bytes = Uint8Array.from([
    ...[0, ...Buffer.from('asm'), 1, 0, 0, 0],
    ...[1, ...sized([1, 0x60, 1, 0x7f, 0])], // Types: (i32) -> ().
    ...[3, ...sized([1, 0])], // Functions.
    ...[7, ...sized([1, ...sized(Buffer.from(name)), 0, 0])], // Exports.
    ...[10, ...sized([1, ...sized([0, ...code, 0x0b])])], // Bodies.
  ]);
  return new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports[name];
}

module.exports = { newFunction, newWasmFunction };
