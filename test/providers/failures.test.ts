import { describe, expect, test } from 'vitest';
import { call, eventsUntilSettled, FORMATS, spawn, startApp, team } from '../support/harness.ts';

const config =
  (limits = {}) =>
  () => ({ agents: team(), limits: { retryDelay: 10, ...limits } });

describe.concurrent.each(FORMATS)('a failing provider, as %s', (format) => {
  test('is asked again only after its retry-after, and a refusal costs nothing', async () => {
    const waits = [{ 'retry-after': '1' }, { 'retry-after-ms': '700' }];
    const app = await startApp({
      format,
      config: config(),
      respond: ({ index }) => (waits[index] ? { error: { status: 429, headers: waits[index] } } : 'Done.'),
    });
    const { thread, result } = await app.run('go');

    const [first, second, third] = app.provider.requests.map((request) => request.receivedAt);
    expect(second - first).toBeGreaterThanOrEqual(1_000);
    expect(third - second).toBeGreaterThanOrEqual(700);
    expect(result).toMatchObject({ report: 'Done.', usage: { ...app.provider.bill, estimated: false } });
    // A retry in any other layer would be a request that the runtime did not count.
    const started = (await eventsUntilSettled(thread)).filter((event) => event.type === 'model_started');
    expect([started.length, app.provider.requests.length]).toEqual([3, 3]);
  });

  test('is not asked again after a bad key or an empty quota, and the result names the cause', async () => {
    const errors = {
      key: { status: 401, message: 'The API key is not valid.' },
      quota:
        format === 'anthropic'
          ? { status: 400, message: 'Your credit balance is too low.' }
          : { status: 429, code: 'insufficient_quota', message: 'The quota is used up.' },
    };
    const app = await startApp({
      format,
      config: config(),
      respond: ({ task }) => ({ error: errors[task] }),
    });
    for (const [task, cause] of [
      ['key', /API key.*401/],
      ['quota', /no quota or credit/],
    ]) {
      const { result } = await app.run(task);
      expect(result).toMatchObject({
        status: 'failed',
        stopReason: 'provider_error',
        error: expect.stringMatching(cause),
      });
      expect(result.usage.weighted).toBe(0);
      expect(app.provider.requestsFor(task)).toHaveLength(1);
    }
  });

  test('is retried when its stream stalls, ends early or breaks, and the fragment is no answer', async () => {
    const faults = ['stall', 'end', 'error', 'cut'];
    const app = await startApp({
      format,
      config: config({ streamTimeout: 3_000 }),
      respond: ({ index }) =>
        faults[index] ? { text: ['A fragment', ' of it.'], fault: faults[index] } : 'All of it.',
    });
    const { thread, result } = await app.run('go');

    expect(result).toMatchObject({ status: 'completed', report: 'All of it.' });
    expect(app.provider.requests.map((request) => request.outcome)).toEqual([
      'abandoned',
      'faulted',
      'faulted',
      'faulted',
      'answered',
    ]);
    expect((await thread.transcript()).map((message) => message.text)).toEqual(['go', 'All of it.']);
    expect(result.usage.weighted).toBeGreaterThanOrEqual(app.provider.bill.weighted);
  });
});

describe.concurrent('an outage', () => {
  test('is waited out with growing pauses, and costs nothing', async () => {
    const statuses = [500, 503, 529, 429, 502, 503];
    const app = await startApp({
      config: config({ retryDelay: 40 }),
      respond: ({ index }) => (statuses[index] ? { error: { status: statuses[index] } } : 'Done.'),
    });
    const { result } = await app.run('go');

    expect(result).toMatchObject({ report: 'Done.', usage: app.provider.bill });
    const [previous, last] = app.provider.requests.slice(-2);
    expect(last.receivedAt - previous.receivedAt).toBeGreaterThanOrEqual(40 * 2 ** 4);
  });

  test('that outlasts providerOutage fails a child with its recorded work', async () => {
    const app = await startApp({
      config: config({ providerOutage: 1_500 }),
      respond({ task, step }) {
        if (task === 'go') return step === 1 ? spawn('worker', 'dig') : 'Done.';
        return step === 1
          ? call('read', { path: 'notes.md' })
          : { error: { status: 503, message: 'Down for repairs.' } };
      },
    });
    const { result, status } = await app.run('go');

    expect(status.children[0].result).toMatchObject({
      status: 'failed',
      stopReason: 'provider_error',
      error: expect.stringContaining('Down for repairs.'),
      reportSource: 'recorded_work',
      report: expect.stringContaining('notes.md'),
    });
    expect(app.provider.requestsFor('dig').length).toBeGreaterThan(2);
    expect(result.status).toBe('completed');
  });
});
