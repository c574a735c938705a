import { defineTool } from 'durable-subagents';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { call, gate, range, spawn, startApp, team, together, until } from '../support/harness.ts';

test.concurrent('several slow reads of one step each run once, and all give their result', async () => {
  const slow = gate();
  let runs = 0;
  const search = defineTool({
    description: 'Search.',
    inputSchema: z.object({}),
    effect: 'read',
    execute: () => (runs++, slow.wait().then(() => 'Hit.')),
  });
  const app = await startApp({
    config: () => ({ agents: team({ lead: { tools: { search } } }) }),
    respond: ({ step }) => (step === 1 ? together(range(5).map(() => call('search'))) : 'Done.'),
  });
  const thread = app.thread();
  const turn = await thread.send('go');
  const handle = app.client.workflow.getHandle(thread.id);
  await until(async () => (await handle.describe()).raw.pendingActivities?.length === 5);
  slow.open();

  expect((await turn.reply()).status).toBe('completed');
  expect(app.provider.requests[1]?.toolResults).toEqual(range(5).map(() => 'Hit.'));
  expect(runs).toBe(5);
});

test.concurrent("a lookup of a tenant's model that fails now and then stops no spawn", async () => {
  let lookups = 0;
  const app = await startApp({
    config: (model) => {
      const flaky = () => ([1, 3].includes(++lookups) ? Promise.reject(new Error('503')) : model);
      return { agents: team({ worker: { model: flaky } }) };
    },
    respond: ({ task, step }) => (task === 'go' && step === 1 ? spawn('worker', 'dig') : 'Done.'),
  });
  const { status } = await app.run('go');
  expect(status.children.map((child) => child.result?.status)).toEqual(['completed']);
});

test.concurrent(
  'a failing onUsage holds up no follow-up or close, and hears of every call in the end',
  async () => {
    let down = true;
    const billed = new Map<string, number>();
    const replies = [spawn('worker', 'dig'), call('message_subagent', { id: 'worker-1', message: 'More.' })];
    const app = await startApp({
      config: () => ({
        agents: team(),
        onUsage({ id, usage }) {
          if (down) throw new Error('503');
          billed.set(id, usage.weighted);
        },
      }),
      respond: ({ task, step }) => (task === 'go' && replies[step - 1]) || 'Done.',
    });
    const { thread } = await app.run('go');
    await thread.close();
    expect(app.provider.requestsFor('dig')).toHaveLength(2);

    down = false;
    await until(() => billed.size === app.provider.requests.length);
    expect([...billed.values()].reduce((sum, each) => sum + each)).toBe(app.provider.bill.weighted);
  },
);
