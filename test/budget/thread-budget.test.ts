import { describe, expect, test } from 'vitest';
import { background, billOf, call, gate, prose, range, spawn, startApp, team } from '../support/harness.ts';

const config = () => ({ agents: team() });

/** Reads without end, but answers a message that says "Answer". */
const respond = ({ isReport, newText }) =>
  isReport ? 'Read a part.' : newText.includes('Answer') ? 'Answered.' : call('read', { tokens: 1_000 });

describe.concurrent("a thread's budget", () => {
  test('is for its lifetime, and the thread goes on after addBudget', async () => {
    const app = await startApp({ config, respond });
    const { thread, result } = await app.run('go', { budget: 30_000 });
    expect(result).toMatchObject({ status: 'partial', stopReason: 'budget', report: 'Read a part.' });

    for (const message of ['More.', 'More.', 'More.']) {
      const reply = await (await thread.send(message)).reply();
      expect(reply).toMatchObject({ stopReason: 'budget', report: expect.stringMatching(/\S/) });
    }
    expect(app.provider.bill.weighted).toBeLessThanOrEqual(30_000);

    await thread.addBudget(100_000);
    expect((await (await thread.send('Answer.')).reply()).report).toBe('Answered.');
    const spent = app.provider.bill.weighted;
    expect((await thread.status()).budget).toEqual({
      unit: 'tokens',
      per: 'thread',
      total: 130_000,
      spent,
      remaining: 130_000 - spent,
    });
  });

  test('per message is refilled by each human message, and never adds up', async () => {
    const app = await startApp({ config, respond });
    const thread = app.thread({ budget: { tokens: 60_000, per: 'message' } });
    const replies = [];
    for (const message of ['Answer.', 'Read on.', 'Answer.']) {
      const from = app.provider.requests.length;
      const reply = await (await thread.send(message)).reply();
      const bill = billOf(app.provider.requests.slice(from));
      expect(bill.weighted).toBeLessThanOrEqual(60_000);
      expect(reply.usage).toMatchObject(bill);
      expect((await thread.status()).budget).toMatchObject({
        per: 'message',
        total: 60_000,
        spent: bill.weighted,
      });
      replies.push(reply.stopReason);
    }
    expect(replies).toEqual(['finished', 'budget', 'finished']);
    expect((await thread.status()).usage).toMatchObject(app.provider.bill);
  });

  test("is five million a message by default, or its agent's own", async () => {
    const app = await startApp({ config: () => ({ agents: team({ worker: { budget: 70_000 } }) }), respond });
    expect((await app.run('Answer.')).status.budget).toMatchObject({
      unit: 'tokens',
      per: 'message',
      total: 5_000_000,
    });
    expect((await app.run('Answer.', { agent: 'worker' })).status.budget).toMatchObject({
      per: 'thread',
      total: 70_000,
    });
  });

  test('that pays for no call starts none, and says so', async () => {
    const app = await startApp({ config, respond });
    const { result } = await app.run('Answer.', { budget: 50 });
    expect(result).toMatchObject({ status: 'partial', stopReason: 'budget', reportSource: 'recorded_work' });
    expect(app.provider.requests).toEqual([]);
  });

  test("in dollars bounds the bill of a tree, at the price table's rates", async () => {
    const app = await startApp({
      format: 'anthropic',
      caching: true,
      config,
      respond: (request) =>
        request.index === 0
          ? spawn('worker', 'dig')
          : request.isReport
            ? 'Read a part.'
            : call('read', { tokens: 6_000 }),
    });
    const { result, status } = await app.run('go', { budget: { usd: 0.6 } });

    const { input, cachedInput, cacheWrite, output } = app.provider.bill;
    const usd = (3 * input + 0.3 * cachedInput + 3.75 * cacheWrite + 15 * output) / 1e6;
    expect(usd).toBeLessThanOrEqual(0.6);
    expect(usd).toBeGreaterThan(0.3);
    expect(status.usage.usd).toBeCloseTo(usd, 4);
    expect(status.budget).toMatchObject({ unit: 'usd', total: 0.6, spent: expect.closeTo(usd, 4) });
    expect([result, status.children[0].result]).toMatchObject(
      [0, 1].map(() => ({ stopReason: 'budget', reportSource: 'report_turn' })),
    );
  });

  test('in dollars is refused for a model with no price, until `prices` gives one', async () => {
    const app = await startApp({ config, respond });
    const refused = await app
      .run('Answer.', { budget: { usd: 1 } })
      .then(({ result }) => result.error, String);
    expect(refused).toMatch(/loopback-model[^]*prices/);
    expect(app.provider.requests).toEqual([]);

    await app.restartWorker({
      config: () => ({ agents: team(), prices: { 'loopback-model': { input: 10, output: 50 } } }),
    });
    const { result } = await app.run('Answer.', { budget: { usd: 1 } });
    expect(result.usage.usd).toBeCloseTo(
      (10 * app.provider.bill.input + 50 * app.provider.bill.output) / 1e6,
      6,
    );
  });
});

test.concurrent('a conversation never outgrows a budget for each message', async () => {
  const app = await startApp({ config: () => ({ agents: team() }), respond: () => 'Noted.' });
  const thread = app.thread({ budget: { tokens: 50_000, per: 'message' } });
  for (const _ of range(12))
    expect((await (await thread.send(prose(5_000))).reply()).stopReason).toBe('finished');
});

test.concurrent(
  "an answer that is too long for its output cap leaves the thread's children at work",
  async () => {
    const child = gate();
    const app = await startApp({
      config: () => ({ agents: team({ lead: { maxOutputTokens: 1_100 } }) }),
      respond({ task, step, results }) {
        if (task === 'dig') return child.wait().then(() => 'Found.');
        if (results.length > 0) return 'Read.';
        return step === 1 ? background('worker', 'dig') : prose(3_000);
      },
    });
    const thread = app.thread();
    expect((await (await thread.send('go')).reply()).error).toMatch(/cut at the output cap/);
    child.open();
    expect((await thread.settled()).report).toBe('Read.');
  },
);

test.concurrent("a follow-up that cannot be funded leaves the child's report readable", async () => {
  const reporting = gate();
  const report = `Found: ${prose(8_000)}`;
  const app = await startApp({
    caching: false,
    config: () => ({ agents: team() }),
    respond({ task, step, isReport }) {
      if (task === 'go') return step === 1 ? background('worker', 'dig', { token_budget: 20_000 }) : 'Noted.';
      return isReport ? reporting.wait().then(() => report) : call('read', { tokens: 4_000 });
    },
  });
  const thread = app.thread();
  await thread.send('go');
  await reporting.reached;
  await thread.child('worker-1').send('Also check the logs.');
  reporting.open();
  await thread.settled();

  expect((await thread.status()).children[0]?.result?.report).toMatch(/^Found: /);
  expect(
    app.provider
      .requestsFor('go')
      .at(-1)
      ?.results.map(({ status }) => status),
  ).toEqual(['partial', 'failed']);
});
