import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import {
  background,
  call,
  descendants,
  gate,
  logs,
  spawn,
  startApp,
  team,
  until,
} from '../support/harness.ts';
import type { App, ProviderRequest } from '../support/harness.ts';
import { childIds, closed, describeWorkflow, forceRollover } from './support/index.ts';

const limits = { rolloverEvents: 60, watchInterval: 300 };
const terminate = (app: App, id: string) => app.client.workflow.getHandle(id).terminate('By an operator.');

/** A thread that is idle while its child, which has read one file, hangs in its second call. */
async function hangingChild({ grandchild = false } = {}) {
  const hang = gate();
  const app = await startApp({
    config: () => ({ agents: team(), limits }),
    async respond({ task, step, results }) {
      if (task === 'go') return step === 1 ? background('worker', 'dig') : `Read ${results.length}.`;
      if (step === 1) return { ...call('read', { path: `${task}.txt` }), text: 'Halfway there.' };
      if (grandchild && task === 'dig') return spawn('worker', 'deeper');
      return hang.wait().then(() => 'An old report.');
    },
  });
  const thread = app.thread();
  await (await thread.send('go')).reply();
  await hang.reached;
  const [child = ''] = await childIds(thread);
  return { app, thread, child };
}

/** Watches only the provider, so that nothing but the runtime can have woken the thread. */
const woken = (app: App) =>
  until(() => app.provider.requestsFor('go').find(({ results }) => results.length > 0));

function expectRecordedWork({ results }: ProviderRequest): void {
  expect(results).toMatchObject([{ status: 'failed', stopReason: 'terminated' }]);
  expect(results[0]?.text).toContain('Halfway there.');
  expect(results[0]?.text).toContain('dig.txt');
}

describe.concurrent('a terminated child', () => {
  test.for(['before', 'after'])(
    "wakes its parent with its recorded work, %s the parent's rollover",
    async (when) => {
      const { app, thread, child } = await hangingChild();
      if (when === 'after') await forceRollover(app, thread.id);
      await terminate(app, child);

      expectRecordedWork(await woken(app));
      expect(await thread.settled()).toMatchObject({ report: 'Read 1.' });
      expect((await thread.status()).usage.weighted).toBeGreaterThanOrEqual(app.provider.bill.weighted);
    },
  );

  test('is healed by the next worker if none ran at the time, with no message', async () => {
    const { app, thread, child } = await hangingChild();
    await forceRollover(app, thread.id);
    await app.stopWorkers();
    await terminate(app, child);
    await app.startWorker();
    expectRecordedWork(await woken(app));
  });

  test('takes its own children with it', async () => {
    const { app, thread, child } = await hangingChild({ grandchild: true });
    const grandchild = descendants(await thread.status())[1]?.id ?? '';
    await terminate(app, child);

    expectRecordedWork(await woken(app));
    expect(await app.client.workflow.getHandle(grandchild).result()).toMatchObject({ status: 'cancelled' });
    await until(() => app.provider.requestsFor('deeper').at(-1)?.outcome === 'abandoned');
  });
});

describe.concurrent('a terminated thread', () => {
  test('leaves no orphan running, at any depth', async () => {
    const { app, thread } = await hangingChild({ grandchild: true });
    const orphans = descendants(await thread.status());
    await terminate(app, thread.id);

    expect(orphans).toHaveLength(2);
    for (const { id } of orphans)
      expect(await app.client.workflow.getHandle(id).result()).toMatchObject({ status: 'cancelled' });
    await until(() => app.provider.requestsFor('deeper').at(-1)?.outcome === 'abandoned');
  });

  test("gives up its id, and its old child's result stays out of the new thread", async () => {
    const hang = gate();
    const app = await startApp({
      // The old child must still be alive to report.
      config: () => ({ agents: team(), limits: { watchInterval: '1 hour' } }),
      async respond({ task, step, results }) {
        if (task.endsWith('child')) return hang.wait().then(() => `From the ${task}.`);
        return step === 1 ? background('worker', `${task} child`) : `Read ${results.length}.`;
      },
    });
    const thread = app.thread();
    await (await thread.send('old')).reply();
    await hang.reached;
    const [old = ''] = await childIds(thread);
    await terminate(app, thread.id);
    await (await thread.send('new')).reply();
    await until(() => app.provider.requestsFor('new child').length > 0);
    expect((await describeWorkflow(app, old)).status.name).toBe('RUNNING');
    hang.open();
    await closed(app, old);

    expect(await thread.settled()).toMatchObject({ report: 'Read 1.' });
    const signals = (await app.history(thread.id)).map(
      (event) => event.workflowExecutionSignaledEventAttributes,
    );
    expect(signals.filter((signal) => signal?.signalName === 'settled')).toHaveLength(2);
    expect((await thread.status()).children).toMatchObject([{ result: { report: 'From the new child.' } }]);
    expect(JSON.stringify(await thread.transcript())).not.toContain('old child');
  });
});

test.concurrent(
  "malformed signals from Temporal's own command are logged and shown, and the thread lives",
  async () => {
    const app = await startApp({ config: () => ({ agents: team() }), respond: () => 'Here.' });
    const { thread } = await app.run('go');
    const target = [
      `--address=${app.server.address}`,
      `--namespace=${app.server.namespace}`,
      `--workflow-id=${thread.id}`,
    ];
    const command = ['workflow', 'signal', '--disable-config-env', '--disable-config-file', ...target];
    const signal = (name: string, ...input: string[]) =>
      promisify(execFile)('temporal', [...command, '--name', name, ...input]);
    await signal('send', '--input', '{"text":42}');
    await signal('settled', '--input', '[null]');
    await signal('sned');
    await signal('send', '--input', 'hello', '--input-meta', 'encoding=binary/plain');

    expect(await (await thread.send('Still there?')).reply()).toMatchObject({ status: 'completed' });
    expect((await thread.status()).rejected).toEqual([
      expect.stringContaining('text: expected string'),
      expect.stringContaining('"settled" is malformed'),
      expect.stringContaining('no signal "sned"'),
      expect.stringContaining('"send" is malformed'),
    ]);
    const logged = logs.filter(
      ({ message, meta }) => /not taken/.test(message) && meta?.workflowId === thread.id,
    );
    expect(logged.length).toBeGreaterThanOrEqual(4);
  },
);

test.concurrent('an idle thread holds no timer, activity, child or task', async ({ expect }) => {
  const child = gate();
  const app = await startApp({
    config: () => ({ agents: team({ lead: { timeLimit: '1 hour' } }), limits }),
    async respond({ task, step }) {
      if (task === 'count') return child.wait().then(() => 'Three.');
      return step === 1 ? background('worker', 'count') : 'Done.';
    },
  });
  const thread = app.thread();
  await (await thread.send('go')).reply();
  // An inherited child starts the watch, and the time limit a timer.
  await forceRollover(app, thread.id);
  await until(async () => (await describeWorkflow(app, thread.id)).raw.pendingActivities?.length);
  child.open();
  await thread.settled();

  const held = async () => {
    const { pendingActivities, pendingChildren, pendingWorkflowTask } = (
      await describeWorkflow(app, thread.id)
    ).raw;
    const events = (await app.histories(thread.id)).at(-1)?.events ?? [];
    const started = events.filter((event) => event.timerStartedEventAttributes).length;
    const ended = events.filter(
      (event) => event.timerFiredEventAttributes ?? event.timerCanceledEventAttributes,
    );
    return [started > 0, started - ended.length, pendingActivities, pendingChildren, !!pendingWorkflowTask];
  };
  await expect.poll(held, { timeout: 30_000 }).toEqual([true, 0, [], [], false]);
});
