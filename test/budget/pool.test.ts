import { describe, expect, test } from 'vitest';
import { GREEDY_TASK, greedyTree } from '../support/greedy-tree.ts';
import {
  billOf,
  call,
  childrenSettled,
  descendants,
  gate,
  range,
  spawn,
  startApp,
  team,
  together,
} from '../support/harness.ts';

const config = () => ({ agents: team() });

describe('one pool', () => {
  test.for([
    { format: 'anthropic', density: 1, script: 'cyrillic' },
    { format: 'responses', density: 1.35, script: 'latin' },
    { format: 'chat', density: 1.35, script: 'japanese' },
  ])(
    'bounds six agents that read without end: $format, $script at density $density',
    async ({ format, density, script }) => {
      const app = await startApp({ ...greedyTree([5], { script }), format, density });
      const { result, status } = await app.run(GREEDY_TASK, { budget: 400_000 });

      const { bill } = app.provider;
      expect(bill.weighted).toBeLessThanOrEqual(400_000);
      expect(bill.weighted).toBeGreaterThanOrEqual(0.8 * 400_000);
      expect(status.usage).toMatchObject({ ...bill, estimated: false });
      expect(status.budget).toMatchObject({
        total: 400_000,
        spent: bill.weighted,
        remaining: 400_000 - bill.weighted,
      });
      expect([result, ...status.children.map((child) => child.result)]).toMatchObject(
        range(6).map(() => ({ status: 'partial', stopReason: 'budget', reportSource: 'report_turn' })),
      );
    },
  );

  test('bounds a tree three levels deep, with a cache, and every agent reports', async () => {
    const app = await startApp({
      ...greedyTree([1, 2, 1], { tokens: 6_000 }),
      format: 'anthropic',
      caching: true,
    });
    const { result, status } = await app.run(GREEDY_TASK, { budget: 200_000 });

    expect(app.provider.bill.weighted).toBeLessThanOrEqual(200_000);
    expect(status.usage).toMatchObject(app.provider.bill);
    expect([result, ...descendants(status).map((child) => child.result)]).toMatchObject(
      range(6).map(() => ({ stopReason: 'budget', reportSource: 'report_turn' })),
    );
  });

  test('lets one child of six use 60% of it', async () => {
    const app = await startApp({
      config,
      respond({ task, step }) {
        if (task === 'go')
          return step === 1 ? together(range(6).map((index) => spawn('worker', `part ${index}`))) : 'Done.';
        const need = 400_000 * (task === 'part 0' ? 0.6 : 0.03);
        return billOf(app.provider.requestsFor(task)).weighted < need
          ? call('read', { tokens: 2_000 })
          : 'Finished.';
      },
    });
    const { result, status } = await app.run('go', { budget: 400_000 });

    expect([result, ...status.children.map((child) => child.result)]).toMatchObject(
      range(7).map(() => ({ status: 'completed' })),
    );
    expect(status.children[0].usage.weighted).toBeGreaterThanOrEqual(240_000);
  });

  test("keeps a child's report reserve from a descendant that reads without end", async () => {
    const app = await startApp({
      config,
      respond({ task, step, isReport, text }) {
        if (isReport) return text.includes('Dug a little.') ? 'My digger dug a little.' : 'Dug a little.';
        if (task === 'go') return step === 1 ? spawn('worker', 'manage', { token_budget: 40_000 }) : 'Done.';
        return task === 'manage' && step === 1 ? spawn('worker', 'dig') : call('read', { tokens: 2_000 });
      },
    });
    const { result, status } = await app.run('go');

    expect(descendants(status).map((child) => child.result)).toMatchObject([
      {
        status: 'partial',
        stopReason: 'budget',
        reportSource: 'report_turn',
        report: 'My digger dug a little.',
      },
      { status: 'partial', stopReason: 'budget', reportSource: 'report_turn', report: 'Dug a little.' },
    ]);
    const below = billOf(app.provider.requests.filter(({ task }) => task !== 'go')).weighted;
    expect(below).toBeLessThanOrEqual(40_000);
    expect(status.children[0]).toMatchObject({ ceiling: 40_000, usage: { weighted: below } });
    expect(result.status).toBe('completed');
  });

  test("holds a child to its definition's budget, though its parent offers more", async () => {
    const app = await startApp({
      config: () => ({ agents: team({ worker: { budget: 30_000 } }) }),
      respond({ task, step, isReport }) {
        if (task === 'go') return step === 1 ? spawn('worker', 'dig', { token_budget: 900_000 }) : 'Done.';
        return isReport ? 'Dug a little.' : call('read', { tokens: 2_000 });
      },
    });
    const { status } = await app.run('go');
    expect(status.children[0].result.stopReason).toBe('budget');
    expect(billOf(app.provider.requestsFor('dig')).weighted).toBeLessThanOrEqual(30_000);
  });

  test('refuses a draw after drawTimeout, while a slow sibling holds the rest', async () => {
    const slow = gate();
    const app = await startApp({
      config: () => ({ agents: team(), limits: { drawTimeout: 500 } }),
      respond({ task, step, isReport }) {
        if (isReport) return 'Dug a little.';
        if (task === 'go')
          return step === 1 ? together(spawn('worker', 'dig'), spawn('worker', 'ponder')) : 'Done.';
        return task === 'dig' ? call('read', { tokens: 6_000 }) : slow.wait().then(() => 'Pondered.');
      },
    });
    const thread = app.thread({ budget: 120_000 });
    await thread.send('go');
    await childrenSettled(thread, 1);
    slow.open();

    expect((await thread.settled()).status).toBe('completed');
    expect((await thread.status()).children.map((child) => child.result.report)).toEqual([
      'Dug a little.',
      'Pondered.',
    ]);
  });

  test('declines the spawns that it cannot fund, and every child that starts reports', async () => {
    const app = await startApp({
      config,
      respond: ({ task, step }) =>
        task === 'go' && step === 1
          ? together(range(12).map((index) => spawn('worker', `part ${index}`)))
          : 'Done.',
    });
    const { status } = await app.run('go', { budget: 20_000 });

    const declined = app.provider
      .requestsFor('go')
      .at(-1)
      .toolResults.filter((text) => text.includes('Too little budget'));
    expect(declined.length).toBeGreaterThan(0);
    expect(status.children.map((child) => child.result.report)).toEqual(
      range(12 - declined.length).map(() => 'Done.'),
    );
    expect(app.provider.bill.weighted).toBeLessThanOrEqual(20_000);
  });
});

test.concurrent("the manual's example fits: a lead and four researchers finish within 400,000", async () => {
  const app = await startApp({
    format: 'anthropic',
    caching: true,
    config: () => ({ agents: team() }),
    respond({ task, step }) {
      if (task.startsWith('topic')) return step <= 10 ? call('read', { tokens: 5_000 }) : 'Found.';
      if (step <= 4) return call('read', { tokens: 4_500 });
      return step === 5 ? together(range(4).map((n) => spawn('worker', `topic ${n}`))) : 'Done.';
    },
  });
  const { result, status } = await app.run('go', { budget: 400_000 });

  expect([result, ...status.children.map((child) => child.result)].map((each) => each?.status)).toEqual(
    range(5).map(() => 'completed'),
  );
  expect(app.provider.bill.weighted).toBeGreaterThan(210_000);
  expect(app.provider.bill.weighted).toBeLessThan(250_000);
});
