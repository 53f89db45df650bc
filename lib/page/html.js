// The single file: a policy, the style, the data and the script.

const crypto = require('node:crypto');
const fs = require('node:fs');
const zlib = require('node:zlib');
const { assembleScript } = require('./script');

const STYLES = ['base', 'table', 'incidents', 'problems', 'summary', 'stacks', 'narrow'];
const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Cpath fill='%23ee8a2b' d='M0 1h16v4H0zM0 6h11v4H0zM0 11h6v4H0z'/%3E%3C/svg%3E";

/**
 * How a policy names inline text. A browser hashes it after turning CRLF into LF.
 * @param {string} text
 */
function hashSource(text) {
  const hash = crypto.createHash('sha256').update(text.replaceAll('\r\n', '\n'));
  return `'sha256-${hash.digest('base64')}'`;
}

/**
 * All of the user's text but the title travels compressed, where no HTML parser sees it.
 * @param {import('./browser/types').Packed} packed
 */
function renderHtml(packed) {
  const script = assembleScript(require.resolve('./browser/main.js'));
  const style = STYLES.map((name) =>
    fs.readFileSync(`${__dirname}/browser/styles/${name}.css`, 'utf8'),
  ).join('\n');
  const data = zlib.gzipSync(JSON.stringify(packed), { level: 1 }).toString('base64');
  const title = packed.title.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const policy = [
    "default-src 'none'",
    `script-src ${hashSource(script)}`,
    `style-src ${hashSource(style)}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
</head>
<body>
<p class="empty">Opening the report. If this stays, scripts are blocked here: save the file and open it in a browser.</p>
<script id="data" type="text/plain">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}

module.exports = { renderHtml };
