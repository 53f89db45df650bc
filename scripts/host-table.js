// Writes the table in docs/host.md from the catalog of what the recorder touches.

const fs = require('node:fs');
const path = require('node:path');
const { CATALOG } = require('../lib/recorder/host/catalog');

const PAGE = path.join(__dirname, '../docs/host.md');
const HEAD = '| What | When | Why |\n| --- | --- | --- |\n';

/** The page as it should be. */
function hostPage() {
  const rows = Object.values(CATALOG).map((cells) => `| ${cells.join(' | ')} |\n`);
  const page = fs.readFileSync(PAGE, 'utf8').replaceAll('\r\n', '\n');
  return page.replace(/\| What \| When \| Why \|\n(?:\|.*\n)*/, () => HEAD + rows.join(''));
}

if (require.main === module) fs.writeFileSync(PAGE, hostPage());

module.exports = { PAGE, hostPage };
