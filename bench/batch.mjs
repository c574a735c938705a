// Runs one large batch, and measures how near it comes to Temporal's limits.
import assert from 'node:assert/strict';
import { startEmbeddedServer } from 'durable-subagents/worker';
import { z } from 'zod';
import { App } from '../test/support/app.ts';
import { executionsOf } from './executions.mjs';

const MIB = 1024 * 1024;
const NOTES = 'n'.repeat(1_000);

export async function run({ count = 2_000, concurrency = 32 } = {}) {
  const server = await startEmbeddedServer({ ui: false });
  const output = z.object({ task: z.string(), notes: z.string() });
  const app = await App.start(server, {
    format: 'anthropic',
    keepBodies: false,
    config: () => ({ agents: [{ name: 'auditor', description: 'Audits.', instructions: 'Audit.', output }] }),
    respond: ({ task }) => JSON.stringify({ task, notes: NOTES }),
  });
  try {
    const tasks = Array.from({ length: count }, (_, n) => ({ agent: 'auditor', task: `Audit package ${n}` }));
    const workflowId = app.newId();
    const started = performance.now();
    const returned = await app.client.workflow.execute('runAgents', {
      workflowId,
      taskQueue: app.taskQueue,
      args: [{ tasks, budget: { usd: 20 }, concurrency }],
    });
    const finished = performance.now();
    const results = await Array.fromAsync(app.agents.results(workflowId));
    const read = performance.now();
    assert.deepEqual(
      results.map((result) => result.output),
      tasks.map(({ task }) => ({ task, notes: NOTES })),
    );
    assert.equal(app.provider.requests.length, count);

    const executions = await executionsOf(app.client, workflowId);
    console.table({
      tasks: count,
      concurrency,
      seconds: (finished - started) / 1_000,
      readSeconds: (read - finished) / 1_000,
      usd: results.reduce((sum, { usage }) => sum + usage.usd, 0),
      abridged: returned.filter((result) => result.abridged).length,
      returnedMiB: Buffer.byteLength(JSON.stringify(returned)) / MIB,
      executions: executions.length,
      mostEvents: Math.max(...executions.map(({ events }) => events)),
      largestHistoryMiB: Math.max(...executions.map(({ bytes }) => bytes)) / MIB,
    });
  } finally {
    await app.stop();
    await server.stop();
  }
}
