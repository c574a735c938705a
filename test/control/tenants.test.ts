import { defineTool } from 'durable-subagents';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { call, descendants, modelAt, spawn, startApp, team } from '../support/harness.ts';
import { historyText } from './stage.ts';

const keyOf = (tenant: string) => `sk-dummy-key-of-tenant-${tenant}`;

test("on two workers and across rollovers, a grandchild's model, instructions and tools are its tenant's", async () => {
  const whoami = defineTool({
    description: 'Names the caller.',
    inputSchema: z.object({}),
    effect: 'idempotent',
    execute: (_, { context, threadId }) => `${context.tenant} in ${threadId}`,
  });
  const agent = { tools: { whoami }, instructions: async ({ context }) => `You serve ${context.tenant}.` };
  const app = await startApp({
    workers: 2,
    config: (_, { url }) => ({
      model: ({ context }) =>
        modelAt(url, 'chat', { id: `model-${context.tenant}`, apiKey: keyOf(context.tenant) }),
      agents: team({ lead: agent, worker: agent }),
      limits: { rolloverEvents: 25 },
    }),
    respond({ task, step, toolResults }) {
      const [level, tenant] = task.split(' ');
      if (level === 'leaf') return step <= 4 ? call('whoami') : toolResults.join();
      return step === 1 ? spawn('worker', `${level === 'go' ? 'middle' : 'leaf'} ${tenant}`) : 'Done.';
    },
  });

  await Promise.all(
    ['acme', 'globex'].map(async (tenant) => {
      const { thread, status } = await app.run(`go ${tenant}`, { context: { tenant } });
      const [middle, leaf] = descendants(status);
      expect(leaf!.result?.report).toBe(`${tenant} in ${thread.id}`);
      expect((await app.histories(leaf!.id)).length).toBeGreaterThan(1);
      const requests = app.provider.requestsFor(tenant);
      expect(requests).toHaveLength(9);
      for (const { body, headers, system } of requests) {
        expect([body.model, headers.authorization]).toEqual([`model-${tenant}`, `Bearer ${keyOf(tenant)}`]);
        expect(system).toContain(`You serve ${tenant}.`);
      }
      const stored = await historyText(app, [thread.id, middle!.id, leaf!.id]);
      expect(stored).toContain(`You serve ${tenant}.`);
      expect(stored).not.toContain(keyOf(tenant));
    }),
  );
});

test("one tenant's handle can do nothing with another's thread", async () => {
  const app = await startApp({ config: () => ({ agents: team() }), respond: () => 'Hello.' });
  const { thread } = await app.run('go', { context: { tenant: 'acme', region: 'eu' } });
  const other = app.thread({ id: thread.id, context: { tenant: 'globex' } });
  for (const attempt of [
    () => other.send('Hi.'),
    () => other.status(),
    () => other.settled(),
    () => other.transcript(),
    () => other.events().next(),
    () => other.approve('any'),
    () => other.child('worker-1').cancel(),
    () => other.addBudget(1_000),
    () => other.stop(),
    () => other.close(),
  ]) {
    await expect(attempt()).rejects.toThrow('was opened with a different context');
  }
  const same = app.thread({ id: thread.id, context: { region: 'eu', tenant: 'acme' } });
  expect(await same.transcript()).toHaveLength(2);
});
