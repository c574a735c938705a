import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gate, range, spawn, startApp, team, until } from '../support/harness.ts';

test('a child whose first local activity outlasts its workflow task still replays', async () => {
  const slow = gate();
  const app = await startApp({
    config: () => ({
      agents: team({ worker: { instructions: () => slow.wait().then(() => 'You work.') } }),
      limits: { watchInterval: 1_000 },
    }),
    respond: ({ index }) => (index === 0 ? spawn('worker', 'dig') : 'Done.'),
  });
  const thread = app.thread();
  await thread.send('go');
  await slow.reached;
  const started = await until(async () =>
    (await app.history(thread.id)).find((event) => event.childWorkflowExecutionStartedEventAttributes),
  );
  const { workflowId } = started.childWorkflowExecutionStartedEventAttributes.workflowExecution;
  await until(async () =>
    (await app.history(workflowId)).some((event) => event.workflowTaskCompletedEventAttributes),
  );
  slow.open();

  expect((await thread.settled()).status).toBe('completed');
  await app.replay();
});

test("a signal that a query overtakes is still taken with its own task's clock", async () => {
  const app = await startApp({ config: () => ({ agents: team() }), respond: () => 'Done.' });
  const threads = await Promise.all(range(4).map(async () => (await app.run('go')).thread));
  await app.stopWorkers();
  const { workflowService, options } = app.client;
  for (const { id: workflowId } of threads)
    await workflowService.resetStickyTaskQueue({ namespace: options.namespace, execution: { workflowId } });

  const queries = threads.map((thread) => thread.status());
  // The queries must wait for a worker before the signals come, and nothing on the server shows when they do.
  await sleep(500);
  const sent = Date.now();
  for (const { id } of threads) await app.client.workflow.getHandle(id).signal('nonsense');
  await app.startWorker({ maxConcurrentWorkflowTaskPolls: 2 });
  await Promise.all(queries);

  for (const thread of threads) {
    await (await thread.send('More')).reply();
    let at = 0;
    for await (const event of thread.events()) {
      at = event.at;
      if (event.type === 'rejected') break;
    }
    expect(at).toBeGreaterThanOrEqual(sent);
  }
  await app.replay();
});

test("a task that a waiter's update follows keeps its own clock in replay", async () => {
  const app = await startApp({ config: () => ({ agents: team() }), respond: () => 'Done.' });
  const { thread } = await app.run('go');
  const handle = app.client.workflow.getHandle(thread.id);
  async function rejectionTimes() {
    const times = [];
    for await (const { type, at } of thread.events()) if (type === 'rejected' && times.push(at) === 2) break;
    return times;
  }
  // Two tasks in a row that record no command.
  for (const count of [1, 2]) {
    await handle.signal('nonsense');
    await until(async () => (await thread.status()).rejected.length === count);
  }
  const live = await rejectionTimes();

  // The update schedules the next task, and a message joins it. No worker runs, so that they surely meet.
  await app.stopWorkers();
  const update = handle.executeUpdate('awaitChange', { args: [4] });
  await until(async () => (await handle.describe()).raw.pendingWorkflowTask);
  const turn = await thread.send('More');
  await app.startWorker();
  await Promise.all([update, turn.reply()]);

  await app.restartWorker();
  expect(await rejectionTimes()).toEqual(live);
  await app.replay();
});
