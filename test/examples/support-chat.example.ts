import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { background, call } from '../support/provider.ts';
import { gates } from '../support/waiting.ts';
import { stage } from './stage.ts';

const PHOTO = Buffer.from('89504e470d0a1a0a0001020304', 'hex');

async function launch() {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
  onTestFinished(() => browser.close());
  return browser;
}

test('a customer is refunded across a retry, reloads and a background wake, unseen by another tenant', async () => {
  const at = gates();
  let attempts = 0;
  const { provider, file, node, worker } = await stage(
    'support-chat',
    async ({ task, step, newText, newResults, toolResults }) => {
      if (task.includes('My orders?'))
        return step === 1 ? call('list_orders') : `You have: ${JSON.parse(toolResults[0]!)[0].item}`;
      if (task.includes('Refund A-1'))
        return step === 1
          ? at('billing')
              .wait()
              .then(() => call('refund', { orderId: 'A-1' }))
          : toolResults[0]!;
      if (step === 1) return background('billing', 'Refund A-1');
      if (newResults[0]) return `Good news. ${/Refunded.*/.exec(newResults[0].text)?.[0]}`;
      if (newText.includes('Any news?')) return 'Billing needs your <b>approval</b>.';
      if (newText.includes('A poem'))
        return at('never')
          .wait()
          .then(() => 'Late.');
      return ++attempts === 1
        ? {
            text: ['Sorry about ', 'that', '.'],
            fault: 'cut',
            faultAfter: 2,
            pace: (delta) => delta === 1 && at('cut').wait(),
          }
        : {
            text: ['Sorry about the kettle. ', 'Billing is on it.'],
            pace: (delta) => delta === 1 && at('rest').wait(),
          };
    },
  );
  const [browser, url] = await Promise.all([
    launch(),
    node([file('server.ts')], { PORT: '0' }).printed(/http:\/\/127\.0\.0\.1:\d+/),
    worker(),
  ]);
  const errors: Error[] = [];
  async function open(tenant: string) {
    const page = await browser.newPage({ viewport: { width: 760, height: 720 } });
    page.on('pageerror', (error) => errors.push(error)).setDefaultTimeout(60_000);
    await page.goto(`${url}/?tenant=${tenant}`);
    const send = async (text: string) => {
      await page.getByLabel('Message').fill(text);
      await page.getByRole('button', { name: 'Send' }).click();
    };
    const shows = (...texts: string[]) =>
      expect.poll(() => page.locator('article p').allTextContents()).toEqual(texts);
    return { page, send, shows };
  }

  const { page, send, shows } = await open('acme');
  await page.getByLabel('File').setInputFiles({ name: 'kettle.png', mimeType: 'image/png', buffer: PHOTO });
  await send('It came broken');
  await shows('It came broken', 'Sorry about ');
  expect(JSON.stringify(provider.requests[0]?.messages[0]?.file)).toContain(PHOTO.toString('base64'));
  at('cut').open();
  await shows('It came broken', 'Sorry about the kettle. ');
  await page.reload();
  await shows('It came broken', 'Sorry about the kettle. ');
  at('rest').open();
  const first = ['It came broken', 'Sorry about the kettle. Billing is on it.'];
  await shows(...first);
  await page.getByText('billing: Refund A-1 (running)').waitFor();
  await page.getByText('Attached: kettle.png').waitFor();

  at('billing').open();
  await page.getByRole('button', { name: 'Approve' }).waitFor();
  await send('Any news?');
  const second = [...first, 'Any news?', 'Billing needs your <b>approval</b>.'];
  await shows(...second);
  await page.reload();
  await page.getByRole('button', { name: 'Approve' }).waitFor();
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });

  const other = await open('globex');
  await other.send('My orders?');
  await other.shows('My orders?', 'You have: Lamp');
  expect((await fetch(`${url}/api/chat/main`)).status).toBe(401);

  await page.getByRole('button', { name: 'Approve' }).click();
  await shows(...second, 'Good news. Refunded $40.');
  await page.getByText('billing: Refund A-1 (completed)').waitFor();

  await send('A poem, please');
  await at('never').reached;
  await page.getByRole('button', { name: 'Stop' }).click();
  await page.getByText('The answer ended early (cancelled).').waitFor();
  await page.reload();
  await shows(...second, 'Good news. Refunded $40.', 'A poem, please');
  expect(await page.getByRole('alert').textContent()).toBe('');
  expect(errors).toEqual([]);
});
