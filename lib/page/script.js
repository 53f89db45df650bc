// Joins the page's CommonJS modules into one script, so that there is nothing to build.

const fs = require('node:fs');
const path = require('node:path');

const REQUIRE = /\brequire\('(\.[^']+)'\)/g;

/** Runs in the page. @param {Function[]} factories The first is the entry. */
function runModules(factories) {
  /** @type {{ exports: unknown }[]} */
  const loaded = [];
  /** @param {number} id */
  function load(id) {
    if (!loaded[id]) {
      loaded[id] = { exports: {} };
      factories[id](loaded[id], load);
    }
    return loaded[id].exports;
  }
  load(0);
}

/**
 * One script that runs `entry`. Modules may require each other by relative paths, and nothing else.
 * @param {string} entry
 */
function assembleScript(entry) {
  const files = [entry];
  const factories = [];
  for (const file of files) {
    const source = fs.readFileSync(file, 'utf8').replace(REQUIRE, (_, relative) => {
      const required = require.resolve(path.resolve(path.dirname(file), relative));
      if (!files.includes(required)) files.push(required);
      return `require(${files.indexOf(required)})`;
    });
    factories.push(`(module, require) => {\n${source}}`);
  }
  return `'use strict';\n(${runModules})([\n${factories.join(',\n')}\n]);\n`;
}

module.exports = { assembleScript };
