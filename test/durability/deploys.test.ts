import { defineTool, type ToolDefinition } from 'durable-subagents';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { call, gate, read, spawn, startApp, team, until } from '../support/harness.ts';
import type { AppOptions } from '../support/harness.ts';
import { failedTasks, forceRollover } from './support/index.ts';

const limits = { retryDelay: 10 };

/** Deploys `next` while the run's first model call is open. The new worker makes that call again. */
async function deployMidRun(first: AppOptions['config'], next: AppOptions['config']) {
  const old = gate();
  const app = await startApp({
    config: first,
    async respond({ index, step, toolResults }) {
      if (index === 0) await old.wait();
      return step === 1 ? call('act') : (toolResults[0] ?? 'Again.');
    },
  });
  const thread = app.thread();
  const turn = await thread.send('go');
  await old.reached;
  await app.restartWorker({ config: next });
  return { app, thread, turn };
}

const withAct = (options: Partial<ToolDefinition>) => () => {
  const act = defineTool({
    description: 'Act.',
    inputSchema: z.object({}),
    execute: () => 'Acted.',
    ...options,
  } as ToolDefinition);
  return { agents: team({ lead: { tools: { act } } }), limits };
};

describe.concurrent('after a deploy', () => {
  test('a run keeps its prompt and tool list, a removed tool gives an error, and the next message refreshes both', async () => {
    const { app, thread, turn } = await deployMidRun(withAct({}), () => ({
      agents: team({ lead: { instructions: 'You are new.', tools: { read } } }),
      limits: { ...limits, maxChildren: 1 },
    }));
    expect((await turn.reply()).report).toContain('"act" is no longer available');
    const [first, ...rest] = app.provider.requests;
    for (const { system, tools } of rest) expect([system, tools]).toEqual([first?.system, first?.tools]);

    await (await thread.send('Once more')).reply();
    const last = app.provider.requests.at(-1);
    expect(last?.system).toContain('You are new.');
    expect(last?.tools).toContain('read');
    expect(last?.tools).not.toContain('act');
    expect(await failedTasks(app, thread.id)).toEqual([]);
  });

  test('new weights apply to the very next call', async () => {
    const { app, turn } = await deployMidRun(withAct({}), () => ({
      ...withAct({})(),
      limits: { ...limits, weights: { output: 0.5 } },
    }));
    const { report, usage } = await turn.reply();
    expect(report).toBe('Acted.');
    // Only the call that the deploy cut short was priced at the old weights, with its whole output cap.
    const cap = app.provider.requests[0]?.maxTokens ?? 0;
    expect(usage.weighted).toBeCloseTo(usage.input + cap + (usage.output - cap) / 2, -1);
  });

  test('a tool that now needs approval asks for it at once', async () => {
    let runs = 0;
    const { thread, turn } = await deployMidRun(
      withAct({ effect: 'read' }),
      withAct({ effect: 'read', approval: true, execute: () => `Run ${++runs}.` }),
    );
    const { id } = await until(async () => (await thread.status()).approvals[0]);
    expect(runs).toBe(0);
    await thread.approve(id);
    expect((await turn.reply()).report).toBe('Run 1.');
  });

  test('a tool that no longer needs approval still asks until the next message', async () => {
    const { thread, turn } = await deployMidRun(withAct({ approval: true }), withAct({}));
    await thread.deny((await until(async () => (await thread.status()).approvals[0])).id);
    expect((await turn.reply()).report).toContain('denied');
  });

  test('a read that is now a write gets one attempt', async () => {
    const write = gate();
    let runs = 0;
    const next = withAct({ effect: 'write', execute: () => (runs++, write.wait()) });
    const { app, turn } = await deployMidRun(withAct({ effect: 'read' }), next);
    await write.reached;
    await app.restartWorker({ config: next });
    expect((await turn.reply()).report).toMatch(/^Outcome unknown/);
    expect(runs).toBe(1);
  });

  test('an interrupted idempotent call is not retried if its tool is now a write', async () => {
    const attempt = gate();
    let runs = 0;
    const execute = () => (runs++, attempt.wait());
    const app = await startApp({
      config: withAct({ effect: 'idempotent', execute }),
      respond: ({ toolResults }) => toolResults[0] ?? call('act'),
    });
    const turn = await app.thread().send('go');
    await attempt.reached;
    await app.restartWorker({ config: withAct({ effect: 'write', execute }) });
    expect((await turn.reply()).report).toMatch(/^Outcome unknown/);
    expect(runs).toBe(1);
  });

  test('a live child whose agent is gone still reports, and says why', async () => {
    const child = gate();
    const app = await startApp({
      config: () => ({ agents: team(), limits }),
      async respond({ task, results }) {
        if (task === 'count') return child.wait().then(() => 'Three.');
        return results[0] ? `${results[0].status}: ${results[0].text}` : spawn('worker', 'count');
      },
    });
    const turn = await app.thread().send('go');
    await child.reached;
    await app.restartWorker({ config: () => ({ agents: [{ name: 'lead', instructions: 'Alone.' }] }) });
    expect((await turn.reply()).report).toMatch(/^failed: .*"worker"/s);
  });

  test.for(['anthropic', 'responses'] as const)(
    'signed reasoning goes back to %s unchanged, from a new worker and a new execution',
    async (format) => {
      const reasoning = { text: 'Act first.  \n"é😀"', signature: 'c2lnbmVk+/==' };
      const app = await startApp({
        format,
        config: () => ({ ...withAct({ approval: true })(), limits: { rolloverEvents: 40 } }),
        respond: ({ step }) => (step === 1 ? { ...call('act'), reasoning } : 'Done.'),
      });
      const thread = app.thread();
      const turn = await thread.send('go');
      const { id } = await until(async () => (await thread.status()).approvals[0]);
      await forceRollover(app, thread.id);
      await app.restartWorker();
      await thread.approve(id);

      expect((await turn.reply()).report).toBe('Done.');
      const last = app.provider.requests.at(-1);
      expect(last?.messages.flatMap((message) => message.reasoning ?? [])).toEqual([reasoning]);
      if (format === 'responses') expect(last?.body.store).toBe(false);
    },
  );
});
