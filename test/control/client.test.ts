import { Client, Connection } from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import { AgentClient } from 'durable-subagents/client';
import { describe, expect, test, vi } from 'vitest';
import { call, onCleanup, Provider, spawn, startApp, team, until } from '../support/harness.ts';
import { endless, guardedTool, startStage, waitingApproval } from './stage.ts';

const { deploy } = guardedTool();
const { app, open } = await startStage({
  agents: team({ lead: { tools: { deploy } } }),
  limits: { maxMessageBytes: 1_000, rolloverEvents: 20 },
});

const failsWith = (code: string, text: string | RegExp) => ({
  name: 'SubagentsError',
  code,
  message: typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text),
});

describe.concurrent('threads', () => {
  test('are listed once each, with their agent and state, and without their children', async () => {
    const idle = open(({ task, step }) =>
      task === 'go' && step < 3 ? spawn('worker', 'a') : 'Done.',
    ).thread;
    const busy = open(() => endless, { agent: 'worker' }).thread;
    const asking = open(() => call('deploy', { target: 'prod' })).thread;
    const closed = open(() => 'Done.').thread;
    const threads = [idle, busy, asking, closed];
    await Promise.all(threads.map((thread) => thread.send('go')));
    await Promise.all([idle.settled(), waitingApproval(asking), closed.close()]);
    expect((await app.histories(idle.id)).length).toBeGreaterThan(1);

    const listed = async (query?: string) => {
      const all = await Array.fromAsync(app.agents.list({ query }));
      expect(all.filter(({ id }) => id.includes('/'))).toEqual([]);
      return threads.flatMap(({ id }) =>
        all.filter((each) => each.id === id).map(({ agent, state }) => `${agent} ${state}`),
      );
    };
    const expected = ['lead idle', 'worker running', 'lead awaiting_approval', 'lead closed'];
    await vi.waitFor(async () => expect(await listed()).toEqual(expected), {
      timeout: 45_000,
      interval: 200,
    });
    expect(await listed(`WorkflowId = '${busy.id}'`)).toEqual(['worker running']);
    await expect(listed('Tenant = 1')).rejects.toMatchObject(failsWith('invalid_input', 'Tenant'));
  });

  test('pass search attributes and priority on to their children and later executions', async () => {
    const key = defineSearchAttributeKey('ControlTenant', 'KEYWORD');
    const unregistered = [{ key: defineSearchAttributeKey('Unheard', 'KEYWORD'), value: 'acme' }];
    await expect(app.thread({ typedSearchAttributes: unregistered }).send('go')).rejects.toMatchObject(
      failsWith('invalid_input', 'Unheard'),
    );
    const { namespace } = app.server;
    await app.client.connection.operatorService.addSearchAttributes({
      namespace,
      searchAttributes: { [key.name]: 2 },
    });
    const priority = { priorityKey: 2, fairnessKey: 'acme' };
    const { thread } = open(
      ({ task, step }) =>
        step > 3 ? 'Done.' : task === 'go' && step === 3 ? spawn('worker', 'a') : call('read'),
      { typedSearchAttributes: [{ key, value: 'acme' }], priority },
    );
    // The server takes a moment to learn a new attribute.
    const turn = await until(() => thread.send('go').catch(() => undefined));
    await turn.reply();

    for (const id of [thread.id, (await thread.child('worker-1').status()).id]) {
      const described = await app.client.workflow.getHandle(id).describe();
      expect((await app.histories(id)).length).toBeGreaterThan(1);
      expect(described.typedSearchAttributes.get(key)).toBe('acme');
      expect(described.priority).toMatchObject(priority);
    }
  });

  test("never take a finished child's id", async () => {
    // An app of its own, so that the refused start is in no other test's list.
    const app = await startApp({
      config: () => ({ agents: team() }),
      respond: ({ task, step }) => (task === 'go' && step === 1 ? spawn('worker', 'a') : 'Done.'),
    });
    const { thread } = await app.run('go');
    const { id } = await thread.child('worker-1').status();
    await expect(app.agents.thread(id).send('more')).rejects.toMatchObject(
      failsWith('invalid_input', 'thread.child'),
    );
    await app.client.workflow.getHandle(id).result();
    const started = app.client.workflow.execute('agentThread', { workflowId: id, taskQueue: app.taskQueue });
    await expect(started).rejects.toMatchObject({ cause: { message: expect.stringMatching(/sub-agent/) } });
  });

  test('drop a second message with the same id', async () => {
    const { thread, requests } = open(({ step }) => `Reply ${step}.`);
    await (await thread.send('go', { id: 'm1' })).reply();
    await (await thread.send('more', { id: 'm2' })).reply();
    expect((await (await thread.send('go', { id: 'm1' })).reply()).report).toBe('Reply 1.');
    expect(requests()).toHaveLength(2);
  });

  test('stop their tree when closed, stay readable, and give their id to a new thread', async () => {
    const { thread, requests } = open(({ task, step }) => {
      if (task === 'slow') return endless;
      return step === 1 ? spawn('worker', task === 'go' ? 'slow' : 'quick') : 'Done.';
    });
    const turn = await thread.send('go');
    await until(() => requests('slow').length);
    await thread.close();
    await thread.close();
    const before = await thread.status();
    const { cursor } = (await Array.fromAsync(thread.events())).at(-1)!;
    expect(before).toMatchObject({ state: 'closed', children: [{ state: 'cancelled' }] });
    expect((await turn.reply()).status).toBe('cancelled');
    await expect(thread.stop()).rejects.toMatchObject(failsWith('thread_ended', 'is closed'));

    const again = open(({ task, step }) => (task === 'anew' && step === 1 ? spawn('worker', 'a') : 'New.'), {
      id: thread.id,
      context: { tenant: 'other' },
    });
    expect((await (await again.thread.send('anew')).reply()).report).toBe('New.');
    const { children } = await again.thread.status();
    expect(children).toMatchObject([{ task: 'a' }]);
    expect(children[0]!.id).not.toBe(before.children[0]!.id);
    expect((await again.thread.transcript())[0]!.text).toBe('anew');
    await expect(thread.events({ after: cursor }).next()).rejects.toMatchObject(
      failsWith('thread_ended', 'cursor'),
    );
  });
});

describe.concurrent('a clear error names', () => {
  test('an unknown thread', async () => {
    const thread = app.thread();
    for (const attempt of [
      () => thread.status(),
      () => thread.settled(),
      () => thread.transcript(),
      () => thread.events().next(),
      () => thread.approve('any'),
      () => thread.child('worker-1').cancel(),
      () => thread.addBudget(1_000),
      () => thread.stop(),
      () => thread.close(),
    ]) {
      await expect(attempt()).rejects.toMatchObject(failsWith('unknown_thread', `no thread "${thread.id}"`));
    }
  });

  test('an unknown agent, and the id stays free', async () => {
    const { thread } = open(() => 'Hello.', { agent: 'laed' });
    const turn = await thread.send('go');
    for (const attempt of [() => turn.reply(), () => thread.settled(), () => thread.status()])
      await expect(attempt()).rejects.toMatchObject(failsWith('unknown_agent', /"laed".*lead.*worker/));

    const right = app.thread({ id: thread.id });
    expect((await (await right.send('go')).reply()).report).toBe('Hello.');
    await expect(thread.send('go')).rejects.toMatchObject(failsWith('rejected', 'is "lead", not "laed"'));
  });

  test('a server that cannot be reached', async () => {
    const gone = await Provider.start({ respond: () => '' });
    const address = new URL(gone.url).host;
    await gone.stop();
    const connection = Connection.lazy({ address, connectTimeout: 200, interceptors: [] });
    onCleanup(() => connection.close());
    const agents = new AgentClient({ client: new Client({ connection }) });
    const thread = agents.thread('any');
    for (const attempt of [
      () => thread.send('go'),
      () => thread.status(),
      () => thread.stop(),
      () => thread.settled(),
      () => thread.events().next(),
      () => agents.list().next(),
    ]) {
      await expect(attempt()).rejects.toMatchObject(failsWith('unreachable', 'server cannot be reached'));
    }
  });

  test('a bad message or option, before anything starts', async () => {
    const thread = app.thread();
    const attempts: [() => unknown, string][] = [
      [() => thread.send(' \n'), 'The message is empty.'],
      [() => thread.send('x'.repeat(2 ** 20 + 1)), 'maxMessageBytes'],
      [() => thread.send(42 as never), 'text: expected string'],
      [() => thread.send('go', { id: '' }), 'id: must be at least 1'],
      [() => app.thread({ id: '' }), 'The thread id is empty.'],
      [() => app.thread({ budget: -1 }), 'budget'],
      [() => app.thread({ context: { text: 'x'.repeat(20_000) } }), 'The context is too large'],
    ];
    for (const [attempt, text] of attempts)
      await expect(Promise.resolve().then(attempt)).rejects.toMatchObject(failsWith('invalid_input', text));
    await expect(thread.status()).rejects.toMatchObject({ code: 'unknown_thread' });
  });

  test('a cursor that this thread did not give', async () => {
    const [{ thread }, other] = [open(() => 'Hello.'), open(() => 'Hello.')];
    const [, foreign] = await Promise.all([thread.send('go'), other.thread.send('go')]);
    for (const after of ['nonsense', foreign.cursor])
      await expect(thread.events({ after }).next()).rejects.toMatchObject(
        failsWith('invalid_input', 'cursor'),
      );
  });

  test("a message over the worker's own limit, and the thread lives", async () => {
    const { thread } = open(() => 'Hello.');
    const turn = await thread.send('x'.repeat(1_001));
    await expect(turn.reply()).rejects.toMatchObject(failsWith('rejected', '1,000 bytes (maxMessageBytes)'));
    expect((await (await thread.send('go')).reply()).report).toBe('Hello.');
  });
});
