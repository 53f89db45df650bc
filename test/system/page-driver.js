// Opens the pages that `windowprof flame` writes, and reads them as a person would.

const assert = require('node:assert/strict');
const path = require('node:path');
const { after } = require('node:test');
const { pathToFileURL } = require('node:url');
const { flame, folder } = require('../page/logs');
const { launchChromium } = require('./chromium');

const ROW_HEIGHT = 20;

let launched;
let pages = 0;
after(async () => (await launched)?.close());

/** Runs the command and returns its page's address. */
function writePage(...args) {
  const name = `page-${pages++}.html`;
  const { status, stderr } = flame([...args, '-o', name]);
  assert.equal(status, 0, stderr);
  return pathToFileURL(path.join(folder, name)).href;
}

/** Opens a page. The test fails if it reports an error or asks for anything but itself. */
async function visit(t, url, options) {
  launched ??= launchChromium();
  const defaults = { viewport: { width: 1400, height: 1000 }, timezoneId: 'UTC' };
  const page = await (await launched).newPage({ ...defaults, ...options });
  const trouble = [];
  page.on('pageerror', (error) => trouble.push(error.stack));
  page.on('console', (message) => trouble.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || trouble.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  await page.goto(url);
  await page.waitForSelector('#stacks, [role=alert]');

  /** Lets the page finish with what was last done to it. */
  const settle = () =>
    page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  const tidy = (text) => text.replace(/\s+/g, ' ').trim();
  const canvas = page.locator('#flame canvas');

  /** The middle of a row of the graph, some part of the way across. Negative rows count from the bottom. */
  async function place(row, across) {
    await settle();
    const { width, height } = await canvas.boundingBox();
    return { x: across * width, y: (row + 0.5) * ROW_HEIGHT + (row < 0 ? height : 0) };
  }

  async function text(selector) {
    await settle();
    return tidy(await page.locator(`${selector} >> visible=true`).innerText());
  }

  return {
    page,
    trouble,
    text,
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    tab: (name) => page.getByRole('tab', { name }).click(),
    /** The accessible name of what has the focus, or else its text. */
    focused: () =>
      page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent),
    /** Whether all of an element is inside the window, with nothing over its middle. */
    async inSight(selector) {
      await settle();
      return page.locator(selector).evaluate((element) => {
        const { left, top, right, bottom } = element.getBoundingClientRect();
        const front = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
        const inside =
          left >= 0 && top >= 0 && right <= innerWidth + 1 && bottom <= innerHeight + 1;
        return inside && element.contains(front);
      });
    },
    async filter(query) {
      await page.getByPlaceholder('Filter').fill(query);
      await page.getByPlaceholder('Filter').blur();
    },
    async problems() {
      await settle();
      return (await page.locator('.problem').allInnerTexts()).map(tidy);
    },
    async keys(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    async rows(table) {
      await settle();
      return (await page.locator(`[aria-label="${table}"] .body .row`).allInnerTexts()).map(tidy);
    },
    clickRow: (table, hasText) =>
      page.locator(`[aria-label="${table}"] .body .row`, { hasText }).first().click(),
    async tooltipAt(row, across) {
      await canvas.hover({ position: await place(row, across) });
      return text('#tooltip');
    },
    async clickFrame(row, across, modifiers) {
      await canvas.click({ position: await place(row, across), modifiers });
    },
    /** The red, green and blue of the graph, above a row's text. */
    async colorAt(row, across) {
      const read = (element, { x, y }) => {
        const [left, top] = [x * devicePixelRatio, (y - 8) * devicePixelRatio];
        const copy = new OffscreenCanvas(1, 1).getContext('2d');
        copy.drawImage(element, -Math.round(left), -Math.round(top));
        return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
      };
      return canvas.evaluate(read, await place(row, across));
    },
    async drag(selector, from, to) {
      const { x, y, width } = await page.locator(selector).boundingBox();
      await page.mouse.move(x + from * width, y + 10);
      await page.mouse.down();
      await page.mouse.move(x + to * width, y + 10, { steps: 3 });
      await page.mouse.up();
    },
  };
}

module.exports = { writePage, visit };
