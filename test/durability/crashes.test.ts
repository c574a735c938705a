import { describe, expect, test } from 'vitest';
import { background, billOf, call, gate, spawn, startApp, together, until } from '../support/harness.ts';
import type { Boundary } from './support/boundaries.ts';
import { effectsFile, effectsIn, startProcess, teamWithEffects } from './support/index.ts';

const limits = { heartbeatTimeout: 6_000, retryDelay: 20 };

const PAYLOADS = {
  'the reply that spawns': '"kind":"reply".*spawn_subagent',
  "the child's start": '"identity"',
  "the child's hold": '"kind":"go"',
  'the reply that writes': '"kind":"reply".*"pay"',
  "the write's call": '"tool":"pay".*"idempotencyKey"',
  "the write's result": '"kind":"done".*done: ',
  'the draw': '"draw":\\{',
  'the grant': '"answered"',
  "the child's result": '"lastRead"',
  'the reply that read it': '"kind":"reply".*All read',
};

describe.concurrent('a killed worker', () => {
  test('breaks no promise, at any boundary of a spawn, a step, a draw or a delivery', async ({ expect }) => {
    const effects = effectsFile();
    const app = await startApp({
      workers: 0,
      config: () => ({ agents: teamWithEffects(effects), limits }),
      respond({ task, step, results }) {
        const [role, label = '', mode] = task.split('|');
        if (role === 'lead' && step === 1) return spawn('worker', `child|${label}`, { mode });
        if (role === 'lead') return results.length > 0 ? 'All read.' : 'Waiting.';
        // The read makes the next step cost more than the first grant has left.
        return step === 1 ? together(call('pay', { label }), call('read', { tokens: 9_000 })) : 'Paid.';
      },
    });
    const cases = Object.entries(PAYLOADS)
      .flatMap(([name, pattern]) =>
        (['leaving', 'arriving'] as const).map((side): Boundary & { label: string } => ({
          label: `${name}, ${side}`,
          side,
          pattern,
        })),
      )
      // A local activity's result is not decoded by the worker that made it.
      .filter(({ label }) => label !== "the child's hold, arriving")
      .map((boundary) => ({ ...boundary, thread: app.thread({ budget: 400_000 }) }));
    const freezeAt = Object.fromEntries(cases.map(({ thread, ...boundary }) => [thread.id, boundary]));
    const doomed = await startProcess(app, { effects, limits, freezeAt });
    for (const [index, { thread, label }] of cases.entries())
      await thread.send(`lead|${label}|${index % 4 === 0 || index % 4 === 3 ? 'blocking' : 'background'}`);

    await expect
      .poll(() => cases.filter(({ thread }) => !doomed.frozen.has(thread.id)).map(({ label }) => label), {
        timeout: 60_000,
      })
      .toEqual([]);
    await doomed.kill();
    await app.startWorker();

    for (const { thread, label } of cases) {
      const result = await thread.settled();
      expect(result, label).toMatchObject({ status: 'completed', report: 'All read.' });
      const reads = app.provider.requestsFor(`lead|${label}`).at(-1)?.results;
      expect(reads, label).toMatchObject([{ status: 'completed', text: expect.stringContaining('Paid.') }]);

      const writes = effectsIn(effects).filter((effect) => effect.label === label).length;
      const told = app.provider.requestsFor(`child|${label}`).at(-1)?.toolResults[0];
      expect(writes, label).toBeLessThanOrEqual(1);
      if (!told?.startsWith('Outcome unknown')) expect([told, writes], label).toEqual([`done: ${label}`, 1]);

      expect(result.usage.weighted, label).toBeGreaterThanOrEqual(
        billOf(app.provider.requestsFor(label)).weighted,
      );
      expect(result.usage.weighted, label).toBeLessThanOrEqual(400_000);
    }
  }, 240_000);

  test('leaves a write as "outcome unknown", and its read and idempotent tools run again', async () => {
    const effects = effectsFile();
    const app = await startApp({
      workers: 0,
      config: () => ({ agents: teamWithEffects(effects), limits }),
      respond: ({ step }) =>
        step === 1 ? together(['pay', 'upsert', 'look'].map((tool) => call(tool, { label: tool }))) : 'Over.',
    });
    const doomed = await startProcess(app, { effects, limits, hang: true });
    const turn = await app.thread().send('go');
    await until(() => effectsIn(effects).length === 3);
    await doomed.kill();
    await app.startWorker();

    expect(await turn.reply()).toMatchObject({ status: 'completed' });
    expect(app.provider.requests.at(-1)?.toolResults).toEqual([
      expect.stringMatching(/^Outcome unknown/),
      'done: upsert',
      'done: look',
    ]);
    const { pay, upsert = [] } = Object.groupBy(effectsIn(effects), (effect) => effect.tool);
    expect(pay).toHaveLength(1);
    expect(upsert).toEqual([upsert[0], upsert[0]]);
  });

  test('is not suspected of a healthy write that outlasts the heartbeat timeout twice over', async () => {
    const effects = effectsFile();
    const app = await startApp({
      config: () => ({ agents: teamWithEffects(effects), limits }),
      respond: ({ step, toolResults }) =>
        step === 1 ? call('pay', { label: 'slow', ms: 2.2 * limits.heartbeatTimeout }) : toolResults.join(),
    });
    expect((await app.run('go')).result.report).toBe('done: slow');
    expect(effectsIn(effects)).toHaveLength(1);
  });
});

describe.concurrent('SIGTERM', () => {
  /** A child is mid-stream on a worker that is then told to stop. */
  async function drain(shutdownGraceTime: number) {
    const effects = effectsFile();
    const stream = gate();
    const app = await startApp({
      workers: 0,
      config: () => ({ agents: teamWithEffects(effects) }),
      respond({ task, step, results }) {
        if (task === 'go') return step === 1 ? background('worker', 'talk') : `Read ${results.length}.`;
        const first = app.provider.requestsFor('talk').length === 1;
        return { text: ['One, ', 'two.'], pace: (delta) => first && delta === 1 && stream.wait() };
      },
    });
    const old = await startProcess(app, { effects, shutdownGraceTime });
    const thread = app.thread();
    await (await thread.send('go')).reply();
    await stream.reached;
    await app.startWorker();
    return { app, thread, stream, old, exited: old.kill('SIGTERM') };
  }

  test('lets a stream finish within the grace time, so that it is paid for once', async () => {
    const { app, thread, stream, old, exited } = await drain(60_000);
    await until(() => old.log.includes('DRAINING'));
    stream.open();

    expect(await exited).toBe(0);
    const result = await thread.settled();
    expect(result).toMatchObject({ status: 'completed', report: 'Read 1.', usage: { estimated: false } });
    expect(app.provider.requestsFor('talk').map((request) => request.outcome)).toEqual(['answered']);
  });

  test("moves a stream that outlasts the grace time to another worker, and is not taken for a user's stop", async () => {
    const { app, thread, exited } = await drain(100);

    expect(await exited).toBe(0);
    expect(await thread.settled()).toMatchObject({ status: 'completed', report: 'Read 1.' });
    expect((await thread.status()).children).toMatchObject([
      { result: { status: 'completed', report: 'One, two.', usage: { estimated: true } } },
    ]);
    expect(app.provider.requestsFor('talk').map(({ outcome }) => outcome)).toEqual(['abandoned', 'answered']);
  });
});
