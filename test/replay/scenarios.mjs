// The main paths through the workflows. Each scenario checks that it took its path, so that it records what it says.
import assert from 'node:assert/strict';
import { defineTool } from 'durable-subagents';
import { z } from 'zod';
import { GREEDY_TASK, greedyTree } from '../support/greedy-tree.ts';
import { background, call, spawn, together } from '../support/provider.ts';
import { read, team } from '../support/team.ts';
import { gate, range, until } from '../support/waiting.ts';

const tool = (options) =>
  defineTool({ description: 'Acts.', inputSchema: z.object({}), execute: () => 'Acted.', ...options });
const withLimits = (limits) => () => ({ agents: team(), limits });
const firstChild = async (thread) => (await thread.status()).children[0];

/** The thread spawns in the background and falls idle, and its child hangs in its second call. */
async function hangingChild(start, limits) {
  const hang = gate();
  const app = await start({
    config: withLimits(limits),
    respond({ task, step }) {
      if (task === 'go') return step === 1 ? background('worker', 'dig') : 'Noted.';
      return step === 1 ? call('read') : hang.wait().then(() => 'Dug.');
    },
  });
  const thread = app.thread();
  await (await thread.send('go')).reply();
  await hang.reached;
  return { app, thread, hang, child: (await firstChild(thread)).id };
}

/** Each is given `start`, which starts an app. */
export const scenarios = {
  async tools(start) {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 1_200, 'Slow.'));
    const tools = {
      read,
      slow: tool({ effect: 'read', execute: slow }),
      upsert: tool({ effect: 'idempotent' }),
      pay: tool({}),
    };
    const app = await start({
      config: () => ({ agents: team({ lead: { tools } }), onUsage() {} }),
      respond: ({ step }) =>
        step === 1 ? together([...Object.keys(tools), 'unknown'].map((name) => call(name))) : 'Done.',
    });
    const { thread, result } = await app.run('go');
    assert.equal(result.work.toolCalls, 5);
    await (await thread.send('Thanks')).reply();
    await thread.close();
  },

  async delegation(start) {
    const app = await start({
      config: withLimits(),
      respond({ task, step }) {
        if (step > 1 || task.startsWith('leaf')) return 'Done.';
        return together(spawn('worker', task === 'go' ? 'middle' : 'leaf 1'), background('worker', 'leaf 2'));
      },
    });
    assert.equal((await app.run('go')).status.children[0].children.length, 2);
  },

  async 'wake-and-follow-up'(start) {
    const { app, thread, hang, child } = await hangingChild(start);
    hang.open();
    await thread.settled();
    await thread.child(child).send('Once more');
    await until(() => app.provider.requests.some(({ results }) => results.length === 2));
    await thread.settled();
  },

  async approvals(start) {
    const app = await start({
      config: () => ({
        agents: team({ worker: { tools: { pay: tool({ approval: true }) } } }),
        onApproval() {},
      }),
      respond({ task, step }) {
        if (step > 1) return 'Done.';
        return task === 'go' ? spawn('worker', 'pay') : together(call('pay'), call('pay'));
      },
    });
    const thread = app.thread();
    await thread.send('go');
    await until(async () => (await thread.status()).approvals.length === 2);
    const [first, second] = (await thread.status()).approvals;
    await thread.approve(first.id);
    await thread.deny(second.id);
    await thread.settled();
  },

  async 'draws-and-hand-back'(start) {
    const app = await start(greedyTree([2], { tokens: 1_500 }));
    assert.equal((await app.run(GREEDY_TASK, { budget: 120_000 })).result.stopReason, 'budget');
  },

  async 'retries-and-compaction'(start) {
    const replies = [
      { error: { status: 500 } },
      { text: ['Cut ', 'short'], fault: 'cut' },
      call('read'),
      { error: { status: 400, code: 'context_length_exceeded', message: 'maximum context length' } },
    ];
    const app = await start({
      config: withLimits({ retryDelay: 10 }),
      respond: ({ index }) => replies[index] ?? 'Done.',
    });
    const { thread } = await app.run('go');
    assert.ok((await thread.transcript()).some(({ source }) => source === 'summary'));
  },

  async 'time-limit'(start) {
    const app = await start({
      config: () => ({ agents: team({ lead: { timeLimit: 2_000 } }) }),
      respond: ({ isReport }) => (isReport ? 'So far.' : { text: ['Slow', 'ly'], fault: 'stall' }),
    });
    assert.equal((await app.run('go')).result.stopReason, 'time_limit');
  },

  async stop(start) {
    const { thread } = await hangingChild(start);
    await thread.stop();
    await until(async () => (await firstChild(thread)).state === 'cancelled');
    await (await thread.send('Go on')).reply();
  },

  async 'rollover-and-healing'(start) {
    const { app, thread, child } = await hangingChild(start, { rolloverEvents: 30, watchInterval: 200 });
    // The large message makes later executions pull their state in pages.
    for (const text of ['one', 'two', 'three '.repeat(100_000), 'four', 'five', 'six'])
      await (await thread.send(text)).reply();
    await app.client.workflow.getHandle(child).terminate();
    await until(async () => (await firstChild(thread)).result?.stopReason === 'terminated');
    await thread.settled();
    assert.ok((await app.histories(thread.id)).length > 2);
  },

  async orphan(start) {
    const { app, thread, child } = await hangingChild(start, { watchInterval: 200 });
    await app.client.workflow.getHandle(thread.id).terminate();
    assert.equal((await app.client.workflow.getHandle(child).result()).status, 'cancelled');
  },

  async 'run-agent-and-batch'(start) {
    const app = await start({ config: withLimits(), respond: () => 'Done.' });
    const run = (type, input) =>
      app.client.workflow.execute(type, { workflowId: app.newId(), taskQueue: app.taskQueue, args: [input] });
    assert.equal((await run('runAgent', { agent: 'worker', task: 'one' })).status, 'completed');
    const tasks = range(3).map((index) => ({ agent: 'worker', task: `task ${index}` }));
    assert.equal((await run('runAgents', { tasks, concurrency: 2 })).length, 3);
  },
};
