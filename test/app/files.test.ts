import type { Config } from 'durable-subagents';
import { expect, test } from 'vitest';
import { FORMATS, prose, range, startApp, team, type Format } from '../support/harness.ts';

const PNG = Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), Buffer.alloc(3_000_000, 7)]);
const image = (ref: string) => ({ ref, mediaType: 'image/png', filename: `${ref}.png` });

const filesApp = (resolveFile: Config['resolveFile'], format?: Format) =>
  startApp({ format, respond: () => 'Seen.', config: () => ({ agents: team(), resolveFile }) });

test.concurrent.for(FORMATS)(
  'a large image reaches %s, stays out of history, and costs what is billed',
  async (format) => {
    const asked: unknown[] = [];
    const app = await filesApp(
      ({ ref }, { context }) => (asked.push([ref, context.tenant]), { data: PNG }),
      format,
    );
    const thread = app.thread({ budget: 30_000, context: { tenant: 'a' } });
    const result = await (await thread.send('What is this?', { files: [image('photo')] })).reply();

    expect(result).toMatchObject({ status: 'completed', usage: { weighted: app.provider.bill.weighted } });
    expect(JSON.stringify(app.provider.requests[0]?.messages[0]?.file).includes(PNG.toString('base64'))).toBe(
      true,
    );
    expect(asked).toEqual([['photo', 'a']]);
    expect((await app.client.workflow.getHandle(thread.id).describe()).historySize).toBeLessThan(100_000);
  },
);

test.concurrent.for([
  ['many images', range(32).map((n) => image(`photo${n}`)), PNG.subarray(0, 100)],
  ['a long text', [{ ref: 'log', mediaType: 'text/plain' }], Buffer.from(prose(40_000))],
  [
    'a long PDF',
    [{ ref: 'scan', mediaType: 'application/pdf' }],
    Buffer.from(`%PDF-1.4\n${'<< /Type /Page >>\n'.repeat(50)}`),
  ],
] as const)('%s that the budget cannot pay for is never sent', async ([, files, data]) => {
  const app = await filesApp(() => ({ data }));
  const result = await (
    await app.thread({ budget: 30_000 }).send('Read this', { files: [...files] })
  ).reply();

  expect(result).toMatchObject({ status: 'partial', stopReason: 'budget' });
  expect(app.provider.requests.flatMap(({ messages }) => messages.filter(({ file }) => file))).toEqual([]);
  expect(app.provider.bill.weighted).toBeLessThanOrEqual(30_000);
});

test.concurrent("a resolver's own count lets in images that the estimate would refuse", async () => {
  const app = await filesApp(() => ({ data: PNG.subarray(0, 100), tokens: 1_000 }));
  const turn = await app
    .thread({ budget: 30_000 })
    .send('Compare', { files: range(8).map((n) => image(`photo${n}`)) });
  expect((await turn.reply()).status).toBe('completed');
  expect(app.provider.requests[0]?.messages.filter(({ file }) => file)).toHaveLength(8);
});

test.concurrent('the model is told of a file that cannot be read', async () => {
  const app = await filesApp(() => Promise.reject(new Error('it has expired')));
  const result = await (await app.thread().send('What is this?', { files: [image('photo')] })).reply();
  expect(result.status).toBe('completed');
  expect(app.provider.requests[0]?.text).toMatch(/photo\.png.*it has expired/);
});

test.concurrent('a file that becomes readable is priced before it is sent', async () => {
  let down = true;
  const app = await filesApp(() =>
    down ? Promise.reject(new Error('503')) : { data: Buffer.from(prose(100_000)) },
  );
  const thread = app.thread({ budget: 30_000 });
  const first = await thread.send('See', { files: [{ ref: 'log', mediaType: 'text/plain' }] });
  expect((await first.reply()).status).toBe('completed');

  down = false;
  expect((await (await thread.send('And now?')).reply()).stopReason).toBe('budget');
  expect(app.provider.bill.weighted).toBeLessThanOrEqual(30_000);
  await thread.addBudget(1_000_000);
  expect((await (await thread.send('And now?')).reply()).status).toBe('completed');
  expect(app.provider.requests.at(-1)?.promptTokens).toBeGreaterThan(100_000);
});

test.concurrent('a file that the provider refuses fails one run, and not the thread', async () => {
  const app = await filesApp(() => ({ data: Buffer.from('PK') }));
  const thread = app.thread();
  const first = await thread.send('See', { files: [{ ref: 'a', mediaType: 'application/zip' }] });
  expect((await first.reply()).stopReason).toBe('provider_error');

  expect((await (await thread.send('Never mind.')).reply()).status).toBe('completed');
  expect(app.provider.requests.at(-1)?.text).toMatch(/application\/zip.*could not be given/);
});
