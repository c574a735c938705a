import { countTokens } from 'gpt-tokenizer';
import { describe, expect, test } from 'vitest';
import {
  billOf,
  call,
  childrenSettled,
  gate,
  prose,
  range,
  spawn,
  startApp,
  team,
  together,
} from '../support/harness.ts';

const percents = (request) =>
  request.notices.map((notice) => Number(/(\d+)%/.exec(notice)?.[1])).filter(Boolean);

describe.concurrent('pacing', () => {
  test('tells an agent its limits at the start, and once at each crossing', async () => {
    const app = await startApp({
      config: () => ({ agents: team({ lead: { maxSteps: 20 } }) }),
      respond: ({ isReport }) => (isReport ? 'Read a part.' : call('read')),
    });
    await app.run('go', { budget: 777_000 });

    const { requests } = app.provider;
    expect(requests[0].system).toMatch(/777,?000/);
    expect(requests[0].system).toMatch(/\b20\b/);
    expect(requests.flatMap(percents)).toEqual([50, 75, 90]);
    expect(new Set(requests.map((request) => request.system)).size).toBe(1);
  });

  test('makes one notice of several crossings, at the shares in `reminders`', async () => {
    const app = await startApp({
      config: () => ({ agents: team(), limits: { reminders: [0.02, 0.03, 0.04] } }),
      respond: ({ step }) =>
        step === 1 ? call('read', { tokens: 8_000 }) : step === 2 ? call('read') : 'Done.',
    });
    await app.run('go', { budget: 150_000 });
    expect(app.provider.requests.map((request) => request.notices.length)).toEqual([0, 1, 0]);
  });

  test("tells a child that has spent little when the tree's pool runs low", async () => {
    const spent = gate();
    const app = await startApp({
      config: () => ({ agents: team() }),
      async respond({ task, step }) {
        if (task === 'go')
          return step === 1 ? together(spawn('worker', 'heavy'), spawn('worker', 'light')) : 'Done.';
        if (task === 'heavy')
          return app.provider.bill.weighted < 220_000 ? call('read', { tokens: 4_000 }) : 'Done.';
        return step === 1 ? spent.wait().then(() => call('read')) : 'Done.';
      },
    });
    const thread = app.thread({ budget: 400_000 });
    await thread.send('go');
    await childrenSettled(thread, 1);
    spent.open();
    await thread.settled();
    expect(percents(app.provider.requestsFor('light')[1])).toEqual([
      expect.toSatisfy((percent) => percent >= 50),
    ]);
  });

  test('clips a 100,000-token read at 60% of a budget, and warns before the next call', async () => {
    let large;
    const app = await startApp({
      config: () => ({
        agents: team({ worker: { maxOutputTokens: 1_024 } }),
        limits: { maxReportReserve: 4_000 },
      }),
      respond({ task, step }) {
        if (task === 'go') return step === 1 ? spawn('worker', 'dig', { token_budget: 120_000 }) : 'Done.';
        if (large) return 'Done.';
        if (billOf(app.provider.requestsFor('dig')).weighted < 72_000)
          return call('read', { tokens: step === 1 ? 7_500 : 10 });
        large = step;
        return call('read', { tokens: 100_000 });
      },
    });
    await app.run('go');

    const [before, after] = app.provider.requestsFor('dig').slice(large - 1);
    expect(countTokens(after.toolResults[0])).toBeLessThanOrEqual(10_000);
    expect(percents(before).filter((percent) => percent >= 75)).toEqual([]);
    expect(percents(after)).toEqual([expect.toSatisfy((percent) => percent >= 75)]);
    expect(after.isReport).toBe(false);
  });
});

describe.concurrent('ceilings', () => {
  test('share one step among twelve large reads, and leave a small one whole', async () => {
    const app = await startApp({
      config: () => ({ agents: team() }),
      respond: ({ step }) =>
        step === 1
          ? together(
              call('read', { tokens: 50 }),
              range(12).map(() => call('read', { tokens: 20_000 })),
            )
          : 'Done.',
    });
    await app.run('go');

    const [small, ...large] = app.provider.requests[1].toolResults;
    expect(small).toBe(prose(50));
    expect(countTokens(small + large.join(''))).toBeLessThanOrEqual(25_000);
    for (const text of large) expect(countTokens(text)).toBeGreaterThan(1_000);
  });

  test('keep the head and tail of a result, and read_result gives what was cut', async () => {
    const whole = prose(3_000);
    const app = await startApp({
      config: () => ({ agents: team(), limits: { maxToolResultTokens: 1_000 } }),
      respond({ step, toolResults: [clipped] }) {
        if (step === 1) return call('read', { tokens: 3_000 });
        return step === 2
          ? call('read_result', { id: /id[ =:]+"([^"]+)"/.exec(clipped)[1], offset: 6_000 })
          : 'Done.';
      },
    });
    await app.run('go');

    const [clipped, page] = app.provider.requests.slice(1).map((request) => request.toolResults[0]);
    expect([clipped.slice(0, 200), clipped.slice(-200)]).toEqual([whole.slice(0, 200), whole.slice(-200)]);
    expect(clipped).not.toContain(whole.slice(6_000, 6_200));
    expect(page).toContain(whole.slice(6_000, 7_000));
    for (const text of [clipped, page]) expect(countTokens(text)).toBeLessThanOrEqual(1_000);
  });
});
