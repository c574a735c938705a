import { describe, expect, test } from 'vitest';
import { call, FORMATS, prose, spawn, startApp, team, until } from '../support/harness.ts';

const config = () => ({ agents: team() });

describe.concurrent.each(FORMATS)('charging on %s', (format) => {
  test('counts two cut attempts as estimates beside the one that succeeds, and tells onUsage', async () => {
    const events = new Map();
    const app = await startApp({
      format,
      config: () => ({
        agents: team(),
        limits: { retryDelay: 10 },
        onUsage: (event) => void events.set(event.id, event),
      }),
      respond: ({ index }) => ({ text: ['Half', ' and half.'], fault: index < 2 ? 'cut' : undefined }),
    });
    const { thread, result } = await app.run('go', { context: { tenant: 'a' } });

    expect(result).toMatchObject({ report: 'Half and half.', usage: { estimated: true } });
    const charges = [...events.values()];
    expect(charges.map(({ usage }) => usage.estimated)).toEqual([true, true, false]);
    expect(charges[2]).toMatchObject({
      threadId: thread.id,
      agent: 'lead',
      model: app.model.modelId,
      context: { tenant: 'a' },
      usage: app.provider.requests[2].billed,
    });
    for (const { usage } of charges.slice(0, 2))
      expect(usage.weighted).toBeGreaterThanOrEqual(app.provider.requests[0].maxTokens);
    expect(result.usage.weighted).toBe(charges.reduce((sum, { usage }) => sum + usage.weighted, 0));
  });

  test('prices each class of token once', async () => {
    // Chat Completions has no class for cache writes.
    const usage = format === 'chat' ? { input: 1_000, cacheWrite: 0 } : { input: 100, cacheWrite: 900 };
    const rates = { input: 2, cachedInput: 0.5, cacheWrite: 3, output: 10 };
    const app = await startApp({
      format,
      config: (model) => ({ agents: team(), limits: { weights: rates }, prices: { [model.modelId]: rates } }),
      respond: () => ({ text: 'Done.', usage: { ...usage, cachedInput: 9_000, output: 50 } }),
    });
    const { result } = await app.run('go');

    const weighted = 2 * usage.input + 0.5 * 9_000 + 3 * usage.cacheWrite + 10 * 50;
    expect(result.usage).toEqual({
      ...usage,
      cachedInput: 9_000,
      output: 50,
      weighted,
      usd: expect.closeTo(weighted / 1e6, 6),
      estimated: false,
    });
  });

  test('takes a cautious estimate for a reply with no usage', async () => {
    const app = await startApp({ format, config, respond: () => ({ text: prose(2_000), usage: null }) });
    const { result } = await app.run(prose(3_000));
    expect(result).toMatchObject({ status: 'completed', usage: { estimated: true } });
    expect(result.usage.weighted).toBeGreaterThanOrEqual(app.provider.bill.weighted);
  });

  test('uses the cache with no set-up, and counts cached input as free', async () => {
    const app = await startApp({
      format,
      config,
      caching: true,
      respond: ({ step }) => (step < 5 ? call('read', { tokens: 2_000 }) : 'Done.'),
    });
    const { result } = await app.run(prose(2_000));

    const { requests, bill } = app.provider;
    expect(requests.slice(1).map(({ billed }) => billed.cachedInput)).toEqual(
      requests.slice(0, -1).map(({ promptTokens }) => promptTokens),
    );
    expect(result.usage).toMatchObject(bill);
  });
});

describe.concurrent('charging', () => {
  test('shows it in the ledger when a provider bills beyond the worst case, and makes no further call', async () => {
    const app = await startApp({ config, respond: () => ({ ...call('read'), usage: { input: 90_000 } }) });
    const { result, status } = await app.run('go', { budget: 50_000 });
    expect(result).toMatchObject({ stopReason: 'budget', reportSource: 'recorded_work' });
    expect(status.budget.spent).toBe(app.provider.bill.weighted);
    expect(app.provider.requests).toHaveLength(1);
  });

  test("gives onUsage a child's calls with the thread's context, again with the same id if it throws", async () => {
    const events = [];
    const app = await startApp({
      config: () => ({
        agents: team(),
        limits: { retryDelay: 10 },
        onUsage(event) {
          if (events.push(event) === 1) throw new Error('The billing store is down.');
        },
      }),
      respond: ({ index }) => (index === 0 ? spawn('worker', 'dig') : 'Done.'),
    });
    const { thread, result, status } = await app.run('go', { context: { tenant: 'a' } });
    await until(() => events.length >= 4);

    expect(result.status).toBe('completed');
    expect(app.provider.requests).toHaveLength(3);
    const stored = [...new Map(events.slice(1).map((event) => [event.id, event])).values()];
    expect(stored.reduce((sum, { usage }) => sum + usage.weighted, 0)).toBe(app.provider.bill.weighted);
    expect(stored.filter(({ agent }) => agent === 'worker')).toMatchObject([
      { agentId: status.children[0].id, threadId: thread.id, context: { tenant: 'a' } },
    ]);
  });

  test('keeps the cap on the wire affordable when more thinking is configured than is left', async () => {
    const providerOptions = { anthropic: { thinking: { type: 'enabled', budgetTokens: 16_000 } } };
    const app = await startApp({
      format: 'anthropic',
      config: () => ({ agents: team({ lead: { providerOptions, subagents: [] } }) }),
      respond: ({ body }) => ({
        text: 'Done.',
        reasoning: body.thinking?.budget_tokens && { text: prose(body.thinking.budget_tokens - 2) },
      }),
    });
    for (const budget of [3_000, 7_000, 12_000, 100_000]) {
      const from = app.provider.requests.length;
      const { result } = await app.run('go', { budget });
      const [request] = app.provider.requests.slice(from);
      expect(request.promptTokens + request.maxTokens).toBeLessThanOrEqual(budget);
      expect(result.report).toBe('Done.');
    }
    expect(app.provider.requests.at(-1).body).toMatchObject({
      max_tokens: 16_000 + 8_192,
      thinking: { budget_tokens: 16_000 },
    });
  });
});
