const assert = require('node:assert/strict');
const fs = require('node:fs');
const http = require('node:http');
const { once } = require('node:events');
const { test } = require('node:test');
const { fileURLToPath } = require('node:url');
const { INCIDENTS, record, write } = require('../page/logs');
const { visit, writePage } = require('./page-driver');

const ODD = `</title></script><!--<img src=x onerror=document.title=1>"'\\n $& \`&amp 日本語 שלום 😀`;

test('markup and any script in a name, label, tag or title show as typed', async (t) => {
  const odd = record({
    id: ODD,
    label: ODD,
    host: ODD,
    tags: { [ODD]: ODD, constructor: 'plain' },
    waits: [{ target: ODD, at: 0, ms: 5 }],
    deopts: [{ frame: ODD, reason: ODD, count: 1 }],
    stacks: [[`__proto__;${ODD} (a.js:1:1)`, 900]],
  });
  const url = writePage(write('odd.log', INCIDENTS + odd), '--title', `${ODD}&lt;`);
  const { page, text, keys, tooltipAt, rows } = await visit(t, url);
  assert.equal(await text('h1'), `${ODD}&lt;`);
  assert.ok((await text('#problems')).includes(`${ODD}, a.js:1 ${ODD}: 1`));
  await keys('j', 'j');
  assert.equal(await text('#summary h2'), ODD);
  assert.equal(await text('.verdict'), `100% in ${ODD}, a.js:1`);
  await page.click('summary');
  assert.ok((await text('details')).includes(`tags.${ODD} ${ODD} tags.constructor plain`));
  assert.ok((await tooltipAt(2, 0.5)).startsWith(`${ODD} a.js:1:1`));
  await keys('2');
  assert.equal(await text('.wait'), `${ODD} 5 ms`);
  await keys('5');
  await page.getByPlaceholder('Search').fill(ODD);
  await page.reload();
  assert.equal(await text('output'), '100.0% matched, 900 ms');
  assert.deepEqual(await rows('Functions'), [`900 ms 100.0% 900 ms 100.0% ${ODD} a.js:1:1`]);
  assert.equal(await page.locator('img').count(), 0);
  assert.equal(await page.title(), `${ODD}&lt;`);
});

test('the policy lets nothing out of the page', async (t) => {
  let requests = 0;
  const server = http.createServer((_, response) => response.end(String(++requests)));
  t.after(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { page, trouble } = await visit(t, writePage(write('slow.log', INCIDENTS)));
  assert.deepEqual(trouble, []);
  page.removeAllListeners('console');
  page.removeAllListeners('request');
  const refusedBy = await page.evaluate((address) => {
    fetch(address, { mode: 'no-cors' }).catch(() => {});
    return new Promise((resolve) => {
      document.addEventListener('securitypolicyviolation', (event) =>
        resolve(event.originalPolicy),
      );
    });
  }, `http://127.0.0.1:${server.address().port}/`);
  assert.match(refusedBy, /^default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-/);
  assert.equal(requests, 0);
});

test('a page whose data was damaged says so', async (t) => {
  const url = writePage(write('slow.log', INCIDENTS));
  const html = fs.readFileSync(fileURLToPath(url), 'utf8');
  fs.writeFileSync(fileURLToPath(url), html.replace(/(id="data"[^>]*>[^<]{40})[^<]*/, '$1'));
  const { text } = await visit(t, url);
  assert.match(await text('[role=alert]'), /^This report cannot be shown/);
});
