import proto from '@temporalio/proto';
import { defineTool } from 'durable-subagents';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { background, call, gate, gates, prose, range, read, spawn } from '../support/harness.ts';
import { provenances, startApp, team, together, until } from '../support/harness.ts';
import { childIds, closed, failedTasks, FLOODED, forceRollover, occurrences } from './support/index.ts';

const MIB = 1024 * 1024;
const limits = { rolloverEvents: 60 };
const bytesOf = (history: proto.temporal.api.history.v1.IHistory) =>
  proto.temporal.api.history.v1.History.encode(history).finish().length;

describe.concurrent('continue-as-new', () => {
  test('takes a result once that is signalled three times, the last time to the next execution', async () => {
    const child = gate();
    const app = await startApp({
      config: () => ({ agents: team(), limits }),
      async respond({ task, step, results }) {
        if (task === 'count') return child.wait().then(() => 'Three.');
        return step === 1 ? background('worker', 'count') : `Read ${results.length}.`;
      },
    });
    const thread = app.thread();
    await (await thread.send('go')).reply();
    child.open();
    await thread.settled();
    const signal = (await app.history(thread.id))
      .map((event) => event.workflowExecutionSignaledEventAttributes)
      .find((attributes) => attributes?.signalName === 'settled');
    const payload = JSON.parse(Buffer.from(signal?.input?.payloads?.[0]?.data ?? []).toString());
    const repeat = () => app.client.workflow.getHandle(thread.id).signal('settled', payload);

    await repeat();
    await forceRollover(app, thread.id);
    await repeat();

    expect(await (await thread.send('And now?')).reply()).toMatchObject({ report: 'Read 1.' });
    expect(app.provider.requestsFor('go')).toHaveLength(4);
    expect(await provenances(thread)).toEqual(['human', 'system']);
    const status = await thread.status();
    expect(status.rejected).toEqual([]);
    expect(status.usage.weighted).toBe(app.provider.bill.weighted);
  });

  test('loses and repeats nothing with children, a draw and an approval open, under 500 messages', async () => {
    const held = gates();
    let paid = 0;
    const pay = defineTool({
      description: 'Pay.',
      inputSchema: z.object({}),
      approval: true,
      execute: () => ++paid,
    });
    const app = await startApp({
      config: () => ({
        agents: team({ worker: { tools: { read, pay } } }),
        limits: { ...limits, drawTimeout: '1 hour' },
      }),
      async respond({ task, step, isReport }) {
        if (task === 'go') {
          const children = [spawn('worker', 'blocking'), background('worker', 'asking')];
          return step === 1 ? together(children, background('worker', 'drawing')) : 'Noted.';
        }
        if (task === 'blocking') await held(task).wait();
        if (step > 1 || isReport) return `Finished ${task}.`;
        if (task === 'drawing') return together(range(3).map(() => call('read', { tokens: 8_000 })));
        return task === 'asking' ? call('pay') : 'Finished blocking.';
      },
    });
    // The pool cannot fund the large step while the others hold their grants, so that its draw stays open.
    const thread = app.thread({ budget: 80_000 });
    await thread.send('go');
    const { approvals } = await until(async () => {
      const status = await thread.status();
      const drawing = status.children.find((child) => child.task === 'drawing');
      return status.approvals.length > 0 && drawing?.state === 'waiting' && status;
    });

    const before = (await app.histories(thread.id)).length;
    for (const batch of range(25))
      await Promise.all(range(20).map((index) => thread.send(`[note ${batch * 20 + index}]`)));
    await until(async () => (await app.histories(thread.id)).length > before);
    expect(app.provider.requestsFor('drawing')).toHaveLength(1);
    expect((await thread.status()).approvals).toEqual(approvals);

    await thread.addBudget(500_000);
    await thread.approve(approvals[0]?.id ?? '');
    await until(async () => (await thread.status()).children.filter((child) => child.result).length === 2);
    held('blocking').open();
    expect(await thread.settled()).toMatchObject({ status: 'completed' });

    const last = app.provider.requestsFor('go').at(-1);
    expect(range(500).filter((index) => occurrences(last?.text ?? '', `[note ${index}]`) !== 1)).toEqual([]);
    expect(last?.results.map((frame) => frame.status)).toEqual(['completed', 'completed', 'completed']);
    expect(paid).toBe(1);
    expect((await thread.status()).usage.weighted).toBe(app.provider.bill.weighted);
  });

  test('carries a sub-agent over mid-run and mid-wait', async () => {
    const leaf = gate();
    const app = await startApp({
      config: () => ({ agents: team(), limits }),
      async respond({ task, step, results }) {
        if (task === 'leaf') return leaf.wait().then(() => 'Leaf.');
        if (task === 'go') return step === 1 ? spawn('worker', 'middle') : 'Done.';
        if (step <= 12) return call('read');
        return step === 13 ? spawn('worker', 'leaf') : `Read ${results.length} at step ${step}.`;
      },
    });
    const thread = app.thread();
    await thread.send('go');
    await leaf.reached;
    const [middle = ''] = await childIds(thread);
    expect((await app.histories(middle)).length).toBeGreaterThan(1);
    await forceRollover(app, middle);
    leaf.open();

    await thread.settled();
    expect((await thread.status()).children[0]?.result?.report).toBe('Read 1 at step 14.');
    expect(app.provider.requestsFor('middle')).toHaveLength(14);
    await closed(app, middle);
  });
});

describe("Temporal's limits", () => {
  test('are far from 100 steps on a context of 200,000 tokens, whose history is linear', async () => {
    const document = prose(200_000);
    let steps = 0;
    const app = await startApp({
      keepBodies: false,
      config: () => ({ agents: team() }),
      respond: ({ step }) => ((steps = step) < 100 ? call('read', { tokens: 100 }) : 'Done.'),
    });
    const thread = app.thread({ budget: 100_000_000 });
    const result = await (await thread.send(document)).reply();

    expect([result.status, steps]).toEqual(['completed', 100]);
    expect(Math.min(...app.provider.requests.map((request) => request.promptTokens))).toBeGreaterThan(
      200_000,
    );
    // Stored with every step, the context would take a hundred times its size.
    const stored = (await app.histories(thread.id)).reduce((sum, history) => sum + bytesOf(history), 0);
    expect(stored).toBeLessThan(2 * document.length);
  }, 180_000);

  test.for(['read', 'write'] as const)(
    'are not met by a %s tool that returns 5 MB, nor by 40 that return 256 KiB each',
    async (effect) => {
      const page = prose(65_536);
      const dump = defineTool({
        description: 'Dump.',
        inputSchema: z.object({ pages: z.number() }),
        effect,
        execute: ({ pages }) => `START ${page.repeat(pages)} END`,
      });
      const replies = [
        call('dump', { pages: 20 }),
        together(range(40).map(() => call('dump', { pages: 1 }))),
      ];
      const app = await startApp({
        config: () => ({ agents: team({ lead: { tools: { dump } } }) }),
        respond: ({ step }) => replies[step - 1] ?? 'Done.',
      });
      const { thread, result } = await app.run('go');

      expect(result.status).toBe('completed');
      const outputs = app.provider.requests.flatMap((request) => request.toolResults);
      expect(outputs.map((output) => /^START .* END$/s.test(output))).toEqual(range(41).map(() => true));
      expect(await failedTasks(app, thread.id)).toEqual([]);
    },
  );

  test('are not met by five messages of 1 MiB that wait at a rollover', async () => {
    const child = gate();
    const app = await startApp({
      config: () => ({ agents: team(), limits }),
      async respond({ task, step }) {
        if (task === 'wait') return child.wait().then(() => 'Waited.');
        return step === 1 ? spawn('worker', 'wait') : 'Done.';
      },
    });
    const thread = app.thread({ budget: 100_000_000 });
    await thread.send('go');
    await child.reached;
    const filler = prose(270_000);
    const messages = range(5).map((index) => `${index} ${filler}`.slice(0, MIB));
    for (const message of messages) await thread.send(message);
    await forceRollover(app, thread.id);
    child.open();

    expect(await thread.settled()).toMatchObject({ status: 'completed' });
    const sent = app.provider.requests.at(-1)?.messages.filter(({ text }) => text.length === MIB);
    expect(sent?.map(({ text }) => messages.indexOf(text))).toEqual(range(5));
    // Temporal runs a task again when more than 2 MiB of signals come during it.
    expect(await failedTasks(app, thread.id, { except: FLOODED })).toEqual([]);
  }, 180_000);

  test('are kept away by refusing a message while 8 MiB wait unread', async () => {
    const hold = gate();
    const app = await startApp({
      keepBodies: false,
      config: () => ({ agents: team() }),
      respond: () => hold.wait().then(() => 'Done.'),
    });
    const thread = app.thread();
    await thread.send('go');
    await hold.reached;
    const large = 'x'.repeat(1_000_000);
    for (const _ of range(8)) await thread.send(large);

    await expect((await thread.send(large)).reply()).rejects.toThrow(/8 MiB of messages/);
    await thread.send('A short one still fits.');
    expect((await thread.status()).rejected).toHaveLength(1);
  });
});
