// Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi to the system's.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { on, once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { createInterface } = require('node:readline');
const { test } = require('node:test');
const { WebSocket } = require('ws');
const { INCIDENTS, write } = require('../page/logs');
const { findProgram } = require('./chromium');
const { writePage } = require('./page-driver');

/** With no names to look up and no proxy, Firefox cannot call home. */
const PREFERENCES =
  'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n';

/** Starts Firefox for one test, and returns the function that sends it a command. */
async function startFirefox(t, onEvent) {
  const program = findProgram('firefox-esr') ?? findProgram('firefox');
  assert.ok(program, 'the page is checked in Firefox, and there is none on PATH');
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-firefox-'));
  fs.writeFileSync(path.join(profile, 'user.js'), PREFERENCES);
  const flags = ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port=0'];
  const firefox = spawn(program, flags, {
    env: { ...process.env, HOME: profile },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = once(firefox, 'close');
  t.after(async () => {
    firefox.kill();
    await closed;
    fs.rmSync(profile, { recursive: true, maxRetries: 3 });
  });

  let address;
  for await (const line of createInterface(firefox.stderr)) {
    address = /WebDriver BiDi listening on (\S+)/.exec(line)?.[1];
    if (address) break;
  }
  assert.ok(address, 'Firefox ended before it listened');
  firefox.stderr.resume();
  const socket = new WebSocket(`${address}/session`);
  const messages = on(socket, 'message', { close: ['close'] });
  await once(socket, 'open');

  return async (method, params) => {
    socket.send(JSON.stringify({ id: 1, method, params }));
    for (;;) {
      const message = JSON.parse((await messages.next()).value[0]);
      assert.notEqual(message.type, 'error', message.message);
      if (message.type === 'success') return message.result;
      onEvent(message.params);
    }
  };
}

/** Runs in the page: waits for it, presses keys, and tells what is then on show. */
async function look(keys) {
  const nextFrame = () => new Promise(requestAnimationFrame);
  while (!document.querySelector('#stacks, [role=alert]')) await nextFrame();
  for (const key of keys) dispatchEvent(new KeyboardEvent('keydown', { key }));
  await nextFrame();
  const painted = [...document.querySelectorAll('canvas')].map((canvas) => {
    if (!canvas.checkVisibility()) return 0;
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    // The orange of running code.
    return data.filter((red, i) => i % 4 === 0 && red > 200 && data[i + 2] < 150).length;
  });
  return JSON.stringify({
    text: document.querySelector('main').textContent,
    painted,
  });
}

test('the page opens and draws in Firefox', { timeout: 120_000 }, async (t) => {
  const errors = [];
  const send = await startFirefox(t, ({ text }) => errors.push(text));
  await send('session.new', { capabilities: {} });
  const { context } = await send('browsingContext.create', { type: 'tab' });
  await send('session.subscribe', { events: ['log.entryAdded'], contexts: [context] });
  await send('browsingContext.setViewport', { context, viewport: { width: 1366, height: 800 } });
  const url = writePage(write('slow.log', INCIDENTS));
  await send('browsingContext.navigate', { context, url, wait: 'complete' });
  async function after(...keys) {
    const expression = `(${look})(${JSON.stringify(keys)})`;
    const reply = await send('script.evaluate', {
      expression,
      target: { context },
      awaitPromise: true,
    });
    assert.equal(reply.type, 'success', reply.exceptionDetails?.text);
    return JSON.parse(reply.result.value);
  }

  const first = await after();
  assert.match(first.text, /problems.*Running code: render, lib\/view.js:40/);
  assert.ok(first.painted[0] > 50, 'the chart has bars');
  for (const keys of [['j', 'j', 'j'], ['2']]) {
    const { text, painted } = await after(...keys);
    assert.match(text, /80% in render, lib\/view.js:40/);
    assert.ok(painted[1] > 10_000, 'the graph has frames');
  }
  assert.match((await after('c')).text, /Called by400 ms 80.0%handle/);
  assert.deepEqual(errors, []);
});
