import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { Client, Connection } from '@temporalio/client';
import { AgentClient } from 'durable-subagents/client';
import { describe, expect, test } from 'vitest';
import { forceRollover } from '../durability/support/index.ts';
import { call, gate, onCleanup, prose, range, team, until } from '../support/harness.ts';
import { endless, startStage } from './stage.ts';

const { app, open } = await startStage({
  agents: team({ worker: { maxOutputTokens: 100_000 } }),
  limits: { rolloverEvents: 150 },
});

const updates = async (id: string) =>
  (await app.history(id)).filter((event) => event.workflowExecutionUpdateAcceptedEventAttributes).length;

describe.concurrent('those who wait for a result', () => {
  test('share one update, however many they are and however many steps the run takes', async () => {
    const hold = gate();
    const { thread } = open(({ step }) => hold.wait().then(() => (step < 6 ? call('read') : 'Done.')));
    const turns = [await thread.send('go')];
    await hold.reached;
    // More than the ten updates that Temporal lets be in flight.
    for (const index of range(12)) turns.push(await thread.send(`And ${index}.`));
    const results = Promise.all([...turns.map((turn) => turn.reply()), thread.settled()]);
    await until(() => updates(thread.id));
    hold.open();

    expect((await results).map(({ report }) => report)).toEqual(range(14).map(() => 'Done.'));
    expect(await updates(thread.id)).toBe(1);
  });

  test('add nothing to history by giving up and asking again, or once the result is there', async () => {
    const hold = gate();
    const { thread } = open(() => hold.wait().then(() => 'Done.'));
    const turn = await thread.send('go');
    for (const _ of range(3)) {
      const abort = new AbortController();
      const reply = turn.reply({ signal: abort.signal });
      await until(() => updates(thread.id));
      abort.abort(new Error('Enough.'));
      await expect(reply).rejects.toThrow('Enough.');
    }
    hold.open();
    await turn.reply();
    const { length } = await app.history(thread.id);

    await Promise.all([turn.reply(), thread.settled()]);
    expect([await updates(thread.id), (await app.history(thread.id)).length]).toEqual([1, length]);
  });

  test('follow the thread to its next execution', async () => {
    const hold = gate();
    const { thread } = open(({ task, step }) => {
      if (task === 'dig') return hold.wait().then(() => 'Dug.');
      return step === 1 ? call('spawn_subagent', { subagent_type: 'worker', task: 'dig' }) : 'Done.';
    });
    const reply = (await thread.send('go')).reply();
    await Promise.all([hold.reached, until(() => updates(thread.id))]);
    await forceRollover(app, thread.id);
    hold.open();
    expect((await reply).report).toBe('Done.');
  });

  test('are told when the thread is terminated', async () => {
    const { thread, requests } = open(() => endless);
    const reply = (await thread.send('go')).reply().catch((error: unknown) => error);
    await until(async () => requests().length > 0 && (await updates(thread.id)));
    await app.client.workflow.getHandle(thread.id).terminate('No more.');
    expect(await reply).toMatchObject({ code: 'thread_ended', message: expect.stringContaining('No more.') });
    expect((await thread.status()).state).toBe('closed');
  });

  test('get an old reply that the next execution no longer carries', async () => {
    const long = prose(50_000);
    const { thread } = open(({ index }) => `${index} ${long}`, { agent: 'worker', budget: 100_000_000 });
    const turns = [];
    // Together they are more than the 1 MiB of results that is carried over.
    for (const _ of range(7)) {
      turns.push(await thread.send('go'));
      await turns.at(-1)!.reply();
    }
    const first = await turns[0]!.reply();
    expect(await app.histories(thread.id)).toHaveLength(1);
    await forceRollover(app, thread.id);
    expect(await turns[0]!.reply({ signal: AbortSignal.timeout(30_000) })).toEqual(first);
  });

  test('follow the thread through a reset', async () => {
    const hold = gate();
    const { thread } = open(() => hold.wait().then(() => 'Done.'));
    await thread.send('go');
    await hold.reached;
    const settled = thread.settled();
    await until(() => updates(thread.id));
    const task = (await app.history(thread.id)).find((event) => event.workflowTaskCompletedEventAttributes);
    await app.client.workflowService.resetWorkflowExecution({
      namespace: app.server.namespace,
      workflowExecution: { workflowId: thread.id },
      workflowTaskFinishEventId: task?.eventId,
      requestId: crypto.randomUUID(),
    });
    await until(() => updates(thread.id));
    hold.open();
    expect((await settled).report).toBe('Done.');
  });

  test("are not kept out by others' malformed updates, even one that took their id", async () => {
    const hold = gate();
    const { thread } = open(() => hold.wait().then(() => 'Done.'));
    const turn = await thread.send('go');
    const handle = app.client.workflow.getHandle(thread.id);
    for (const index of range(10))
      expect(await handle.executeUpdate('awaitChange', { args: [999], updateId: `change-${index}` })).toBe(0);
    const reply = turn.reply();
    hold.open();
    expect((await reply).report).toBe('Done.');
  });

  test("never get the result of a later thread with the same id, which may be another tenant's", async () => {
    let answer = 'For a.';
    const { thread: a } = open(() => answer, { context: { tenant: 'a' } });
    const turn = await a.send('go', { id: 'message-1' });
    await a.settled();
    await a.close();

    answer = 'For b.';
    const b = app.thread({ id: a.id, context: { tenant: 'b' } });
    expect((await (await b.send('go', { id: 'message-1' })).reply()).report).toBe('For b.');
    expect((await turn.reply()).report).toBe('For a.');
  });

  test('are told when another thread takes the place of theirs', async () => {
    const { thread, requests } = open(({ task }) => (task === 'go' ? endless : 'Mine.'));
    const turn = await thread.send('go');
    await until(() => requests().length);
    const waits = [thread.settled(), turn.reply()].map((wait) => wait.catch((error: unknown) => error));
    await until(() => updates(thread.id));
    await thread.status();
    await app.client.workflow.start('agentThread', {
      workflowId: thread.id,
      taskQueue: app.taskQueue,
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    });
    await thread.send('other');
    expect(await Promise.all(waits)).toMatchObject([{ code: 'thread_ended' }, { code: 'thread_ended' }]);
  });
});

test('a signal ends a wait on a server that does not answer', async () => {
  const silent = createServer().listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const address = `127.0.0.1:${(silent.address() as AddressInfo).port}`;
  const connection = Connection.lazy({ address, connectTimeout: '1 hour', interceptors: [] });
  const thread = new AgentClient({ client: new Client({ connection }) }).thread('any');
  const abort = new AbortController();
  const settled = thread.settled({ signal: abort.signal });
  const [socket] = await once(silent, 'connection');
  onCleanup(() => (socket.destroy(), silent.close(), connection.close()));

  abort.abort(new Error('Enough.'));
  await expect(settled).rejects.toThrow('Enough.');
});

test('a message that comes too late for a stopped run does not hide its task and cost', async () => {
  const { thread, requests } = open(() => endless);
  const first = await thread.send('The first.');
  await until(() => requests().length);
  await thread.send('The second.');
  await thread.stop();

  const { report, usage } = await first.reply();
  expect(report).toContain('The first.');
  expect(usage.weighted).toBeGreaterThan(0);
});
