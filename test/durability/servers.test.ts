import proto from '@temporalio/proto';
import { Context } from '@temporalio/activity';
import { startEmbeddedServer } from 'durable-subagents/worker';
import { describe, expect, test } from 'vitest';
import { background, call, eventsUntilSettled, gate, prose, range, spawn } from '../support/harness.ts';
import { onCleanup, startApp, team, together, until } from '../support/harness.ts';
import type { AppOptions, ProviderRequest } from '../support/harness.ts';
import { encryptingCodec } from './support/encryption.ts';
import { childIds, describeWorkflow, forceRollover, temporaryFolder } from './support/index.ts';

describe.concurrent('a thread', () => {
  test('sends its exact context from either of two workers on a stock server, when most steps miss the cache', async () => {
    const server = await startEmbeddedServer({ stock: true });
    onCleanup(() => server.stop());
    const callers = new Set<number>();
    let fetches = 0;
    const app = await startApp({
      server,
      workers: 0,
      config: () => ({ agents: team(), limits: { rolloverEvents: 80 } }),
      dataConverter: {
        payloadCodecs: [
          {
            encode: async (payloads) => payloads,
            async decode(payloads) {
              if (Buffer.from(payloads[0]?.data ?? []).includes('{"wanted"')) fetches++;
              return payloads;
            },
          },
        ],
      },
      respond({ task, step, results }) {
        if (task !== 'go') return step < 10 ? call('read', { tokens: 500 + step }) : `Finished ${task}.`;
        return step === 1
          ? together(range(3).map((i) => spawn('worker', `part ${i}`)))
          : `Read ${results.length}.`;
      },
    });
    for (const index of range(2))
      await app.startWorker({
        // Room for about one context, where three are at work.
        contextCacheBytes: 10_000,
        config: (model) => ({
          agents: team(),
          limits: { rolloverEvents: 80 },
          model() {
            if (Context.current().info.activityType === 'callModel') callers.add(index);
            return model;
          },
        }),
      });
    const { result } = await app.run('go');

    expect(result).toMatchObject({ report: 'Read 3.', usage: { weighted: app.provider.bill.weighted } });
    expect(callers.size).toBe(2);
    expect(fetches).toBeGreaterThan(app.provider.requests.length / 2);
    for (const index of range(3)) {
      const requests = app.provider.requestsFor(`part ${index}`);
      const { messages, system } = requests.at(-1) as ProviderRequest;
      expect(requests.map((request) => request.step)).toEqual(range(10).map((step) => step + 1));
      for (const request of requests)
        expect([request.system, request.messages]).toEqual([
          system,
          messages.slice(0, request.messages.length),
        ]);
    }
  });

  test('works through an encrypting codec, and its history holds no text in the clear', async () => {
    const SECRET = 'xyzzy';
    const [stream, hang] = [gate(), gate()];
    const app = await startApp({
      dataConverter: { payloadCodecs: [encryptingCodec()] },
      workerOptions: { contextCacheBytes: 1 },
      config: () => ({ agents: team(), limits: { rolloverEvents: 60, watchInterval: 300 } }),
      async respond({ task, step, results }) {
        if (task === `dig ${SECRET}`)
          return step === 1 ? call('read', { path: `${SECRET}.txt` }) : hang.wait().then(() => 'Late.');
        if (step === 1) return background('worker', `dig ${SECRET}`);
        if (results.length === 0) return 'Waiting.';
        return { text: [`${SECRET} `, 'is read.'], pace: (delta) => delta === 1 && stream.wait() };
      },
    });
    const thread = app.thread({ context: { tenant: SECRET }, budget: 50_000_000 });
    // Large enough that the state, the context and the events all travel in pages.
    const message = `${SECRET} ${prose(150_000)}`;
    await (await thread.send(message)).reply();
    await hang.reached;
    await forceRollover(app, thread.id);
    const [child = ''] = await childIds(thread);
    await app.client.workflow.getHandle(child).terminate();

    for await (const event of thread.events())
      if (event.type === 'text' && event.delta === `${SECRET} `) break;
    stream.open();
    expect(await thread.settled()).toMatchObject({ report: `${SECRET} is read.` });
    const last = app.provider.requests.at(-1);
    expect(last?.task === message).toBe(true);
    expect(last?.results[0]?.text).toContain(`${SECRET}.txt`);
    expect((await thread.transcript())[0]?.text === message).toBe(true);
    expect((await eventsUntilSettled(thread)).some((event) => event.type === 'child_settled')).toBe(true);
    await until(async () => (await Array.fromAsync(app.agents.list())).some(({ id }) => id === thread.id));

    const events = [...(await app.history(thread.id)), ...(await app.history(child))];
    const types = events.map((event) => event.activityTaskScheduledEventAttributes?.activityType?.name);
    expect(types.filter((type) => type === 'pullState').length).toBeGreaterThan(1);
    const clear = events.filter((event) =>
      Buffer.from(proto.temporal.api.history.v1.HistoryEvent.encode(event).finish()).includes(SECRET),
    );
    expect(clear).toEqual([]);
  });

  test("outlives the embedded server's death, and wakes by itself for a child that was at work", async () => {
    const dataDir = temporaryFolder();
    const child = gate();
    const options = {
      config: () => ({ agents: team(), limits: { retryDelay: 10 } }),
      async respond({ task, step, results }) {
        if (task === 'count') return child.wait().then(() => 'Three.');
        return step === 1 ? background('worker', 'count') : `Read ${results.length}.`;
      },
    } satisfies AppOptions;
    let server = await startEmbeddedServer({ dataDir, port: 0 });
    onCleanup(() => server.stop());
    const first = server;
    const app = await startApp({ ...options, server: first });
    const thread = app.thread();
    await (await thread.send('go')).reply();
    await child.reached;
    await app.stopWorkers();
    process.kill(first.pid, 'SIGKILL');
    await first.ended;

    server = await startEmbeddedServer({ dataDir, port: Number(first.address.split(':')[1]) });
    expect(server.address).toBe(first.address);
    child.open();
    await app.startWorker();
    await until(() => app.provider.requests.some(({ results }) => results.length > 0));

    expect(await thread.settled()).toMatchObject({ report: 'Read 1.' });
    expect((await thread.transcript())[0]?.text).toBe('go');
  });

  test('moves to the current version under Worker Versioning, with its child', async () => {
    const child = gate();
    const app = await startApp({
      workers: 0,
      config: () => ({ agents: team(), limits: { retryDelay: 10 } }),
      async respond({ task, step, results }) {
        if (task === 'count') return child.wait().then(() => 'Three.');
        return step === 1 ? background('worker', 'count') : `Read ${results.length}.`;
      },
    });
    const deploy = async (buildId: string) => {
      const version = { deploymentName: app.taskQueue, buildId };
      await app.restartWorker({
        workerDeploymentOptions: {
          version,
          useWorkerVersioning: true,
          defaultVersioningBehavior: 'AUTO_UPGRADE',
        },
      });
      // The server knows a version only once its worker has polled.
      const request = { ...version, namespace: app.server.namespace };
      await until(() =>
        app.client.workflowService.setWorkerDeploymentCurrentVersion(request).catch(() => false),
      );
    };
    await deploy('one');
    const thread = app.thread();
    await (await thread.send('go')).reply();
    await child.reached;
    await deploy('two');
    child.open();

    expect(await thread.settled()).toMatchObject({ report: 'Read 1.' });
    const { workflowExecutionInfo } = (await describeWorkflow(app, thread.id)).raw;
    expect(workflowExecutionInfo?.versioningInfo?.deploymentVersion?.buildId).toBe('two');
  });

  test('says where retention has cut its transcript, and goes on', async () => {
    const app = await startApp({
      config: () => ({ agents: team(), limits: { rolloverEvents: 30 } }),
      respond: ({ index }) =>
        index === 1
          ? { error: { status: 400, code: 'context_length_exceeded', message: 'Too long' } }
          : 'Noted.',
    });
    const { thread } = await app.run('first');
    // Compaction leaves the first two messages to the history alone.
    await (await thread.send('second')).reply();
    await forceRollover(app, thread.id);
    const { namespace } = app.server;
    for (const { events } of (await app.histories(thread.id)).slice(1)) {
      const runId = events?.[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
      const workflowExecution = { workflowId: thread.id, runId };
      await app.client.workflowService.deleteWorkflowExecution({ namespace, workflowExecution });
    }

    await until(async () => (await thread.transcript())[0]?.source === 'retention');
    expect((await thread.transcript()).slice(0, 2)).toMatchObject([
      { text: expect.stringMatching(/^2 earlier messages/) },
      { text: 'second' },
    ]);
    expect(await (await thread.send('third')).reply()).toMatchObject({ status: 'completed' });
  });
});
