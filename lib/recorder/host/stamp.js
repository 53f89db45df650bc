// A base for classes that put a private field on somebody else's object. Such a field is as cheap as
// a property, and unlike one it cannot be seen: not by the application, and not by console.log().

class Stamp {
  /** @param {object} target */
  constructor(target) {
    // biome-ignore lint/correctness/noConstructorReturn: The subclass's fields then land on it.
    return target;
  }
}

module.exports = { Stamp };
