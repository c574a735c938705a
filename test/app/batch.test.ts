import { fileURLToPath } from 'node:url';
import type { Result } from 'durable-subagents';
import { expect, test } from 'vitest';
import { z } from 'zod';
import {
  call,
  gate,
  gates,
  range,
  spawn,
  startApp,
  team,
  until,
  type App,
  type AppOptions,
} from '../support/harness.ts';

const tasksOf = (count: number) => range(count).map((n) => ({ agent: 'worker', task: `task ${n}` }));
const numberOf = (task: string) => Number(/task (\d+)/.exec(task)?.[1]);

const batchApp = (respond: AppOptions['respond'], limits = {}, worker = {}) =>
  startApp({ respond, config: () => ({ agents: team({ worker }), limits }) });

const start = (app: App, input: unknown, type = 'runAgents') =>
  app.client.workflow.start<(input: unknown) => Promise<Result[]>>(type, {
    workflowId: app.newId(),
    taskQueue: app.taskQueue,
    args: [input],
  });

test.concurrent("runAgent is a step in a user's own workflow and bundle", async () => {
  const app = await startApp({
    config: () => ({
      agents: team({ worker: { instructions: ({ context }) => `Tenant ${context.tenant}.` } }),
    }),
    respond: ({ task, step, system }) => {
      if (task === 'look') return system.includes('Tenant a.') ? 'A timeout.' : 'Wrong tenant.';
      if (task.startsWith('Check')) return `Confirmed. ${task}`;
      return step === 1 ? spawn('worker', 'look') : 'It timed out.';
    },
    workerOptions: { workflowsPath: fileURLToPath(new URL('user-workflows.ts', import.meta.url)) },
  });
  const handle = await start(app, 'Ticket 7', 'triage');
  expect(await handle.result()).toBe('completed: Confirmed. Check: It timed out.');
  expect(app.provider.requestsFor('Ticket 7')[1]?.results[0]?.text).toContain('A timeout.');
});

test.concurrent('results keep the order of the tasks, however each ends', async () => {
  const at = gates();
  const app = await batchApp(
    async ({ task }) => {
      const n = numberOf(task);
      await at(n).wait();
      return n === 1 ? { error: { status: 401 } } : JSON.stringify({ n });
    },
    {},
    { output: z.object({ n: z.number() }) },
  );
  const handle = await start(app, { tasks: tasksOf(3) });
  for (const n of [2, 1, 0]) {
    await at(n).reached;
    at(n).open();
    await until(async () => (await app.agents.thread(handle.workflowId).status()).children.length === n);
  }
  expect(await handle.result()).toMatchObject([
    { status: 'completed', output: { n: 0 } },
    { status: 'failed', stopReason: 'provider_error' },
    { status: 'completed', output: { n: 2 } },
  ]);
});

test.concurrent('as many tasks run at once as concurrency allows, across rollovers', async () => {
  const full = gate();
  let [open, most] = [0, 0];
  const app = await batchApp(
    async ({ task }) => {
      most = Math.max(most, ++open);
      if (open === 3) full.open();
      await full.wait();
      open--;
      return `Did ${task}`;
    },
    { rolloverEvents: 30 },
  );
  const tasks = tasksOf(20);
  const handle = await start(app, { tasks, concurrency: 3 });
  expect((await handle.result()).map(({ report }) => report)).toEqual(tasks.map(({ task }) => `Did ${task}`));
  expect(most).toBe(3);
  expect(app.provider.requests).toHaveLength(20);
  expect((await app.histories(handle.workflowId)).length).toBeGreaterThan(1);
});

test.concurrent('a pool too small for all at once queues the tasks, and all complete', async () => {
  const app = await batchApp(() => 'Done.');
  const results = await (await start(app, { tasks: tasksOf(10), budget: 50_000, concurrency: 10 })).result();
  expect(results.map(({ status }) => status)).toEqual(Array(10).fill('completed'));
  expect(results.reduce((sum, { usage }) => sum + usage.weighted, 0)).toBe(app.provider.bill.weighted);
});

test.concurrent('tasks that read without end stay within the pool, and each has a report', async () => {
  const app = await batchApp(({ isReport }) => (isReport ? 'So far.' : call('read', { tokens: 3_000 })));
  const results = await (await start(app, { tasks: tasksOf(8), budget: 100_000 })).result();
  expect(results.map(({ stopReason }) => stopReason)).toEqual(Array(8).fill('budget'));
  expect(results[0]?.report).toContain('So far.');
  expect(results.at(-1)?.report).toContain('It did not start.');
  expect(app.provider.bill.weighted).toBeLessThanOrEqual(100_000);
});

test.concurrent.for(['stop', 'cancel'])('a batch keeps its finished results after a %s', async (how) => {
  const hold = gate();
  const app = await batchApp(({ task }) => (task === 'task 0' ? 'Done.' : hold.wait().then(() => 'Late.')));
  const handle = await start(app, { tasks: tasksOf(4), concurrency: 1 });
  await hold.reached;
  await (how === 'stop' ? app.agents.thread(handle.workflowId).stop() : handle.cancel());
  expect((await handle.result()).map(({ status }) => status)).toEqual([
    'completed',
    'cancelled',
    'cancelled',
    'cancelled',
  ]);
  expect(app.provider.requests).toHaveLength(2);
});

test.concurrent('results past one payload come back abridged, and are read whole', async () => {
  const report = (task: string) => `${task} ${'x'.repeat(200_000)}`;
  const app = await batchApp(({ task }) => report(task), {}, { maxOutputTokens: 60_000 });
  const tasks = tasksOf(12);
  const handle = await start(app, { tasks });
  expect((await handle.result()).filter(({ abridged }) => abridged).length).toBeGreaterThan(1);
  const whole = await Array.fromAsync(app.agents.results(handle.workflowId));
  expect(whole.map((result, n) => result.report === report(`task ${n}`) && !result.abridged)).toEqual(
    tasks.map(() => true),
  );
});

test.concurrent('bad input fails the workflow with its cause, and calls no model', async () => {
  const app = await batchApp(() => 'Done.');
  const cases: [unknown, RegExp, string?][] = [
    [undefined, /tasks: expected array/],
    [{ tasks: [{ agent: 'worker' }] }, /tasks\.0\.task/],
    [{ tasks: [...tasksOf(1), { agent: 'worker', task: ' ' }] }, /tasks\[1\]: The task is empty/],
    [{ tasks: [...tasksOf(1), { agent: 'nobody', task: 'Go' }] }, /nobody.*worker/],
    [{ tasks: tasksOf(1), concurrency: 0 }, /concurrency/],
    [{ tasks: tasksOf(1), budget: -1 }, /budget/],
    [{ tasks: tasksOf(5_000) }, /too many tasks: the limit is 2,\d{3}/],
    [{ agent: 'nobody', task: 'Go' }, /nobody/, 'runAgent'],
    [{ agent: 'worker', task: 'x'.repeat(70_000) }, /maxTaskBytes/, 'runAgent'],
    [{ agent: 'worker', task: 'Go', budget: { usd: 1 } }, /price/, 'runAgent'],
  ];
  for (const [input, cause, type] of cases) {
    const handle = await start(app, input, type);
    await expect(handle.result()).rejects.toMatchObject({ cause: { message: expect.stringMatching(cause) } });
  }
  expect(await (await start(app, { tasks: [] })).result()).toEqual([]);
  expect(app.provider.requests).toEqual([]);
});

test.concurrent('a task and its handoff each have the whole size limit', async () => {
  const app = await startApp({ config: () => ({ agents: team() }), respond: () => 'Done.' });
  const args = [{ agent: 'lead', task: 'a '.repeat(20_000), handoff: 'b '.repeat(20_000) }];
  const options = { workflowId: app.newId(), taskQueue: app.taskQueue, args };
  expect((await app.client.workflow.execute('runAgent', options)).status).toBe('completed');
});
