// A Temporal server on a file, a loopback model, and workers in processes of their own.
import { execFileSync, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { AgentClient } from 'durable-subagents/client';
import { startEmbeddedServer } from 'durable-subagents/worker';
import { startModel } from './model.mjs';
import { executionsOf } from './executions.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const BUDGET = 1e11;

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianOf(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) times.push(await time(work));
  return median(times);
}

export const range = (length) => Array.from({ length }, (_, index) => index);
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(bytes < 1e8 ? 2 : 0)} MB`;

export async function withRig({ stock = false, workers = 1, peer = false }, use) {
  if (peer && !existsSync(here('peer/node_modules'))) {
    execFileSync('npm', ['ci', '--silent'], { cwd: here('peer'), stdio: ['ignore', 2, 2] });
  }
  const dataDir = mkdtempSync(join(tmpdir(), 'subagents-bench-'));
  const server = await startEmbeddedServer({ dataDir, ui: false, stock });
  const model = await startModel();
  const processes = [];
  const start = async (script, taskQueue) => {
    const settings = JSON.stringify({ address: server.address, taskQueue, providerUrl: model.url });
    const child = fork(here(script), [settings], { execArgv: ['--expose-gc', ...process.execArgv] });
    processes.push(child);
    await Promise.race([
      once(child, 'message'),
      once(child, 'exit').then(() => Promise.reject(new Error(`${script} ended.`))),
    ]);
    return child;
  };
  const connection = Connection.lazy({ address: server.address });
  const client = new Client({ connection });
  const agents = new AgentClient({ client });
  try {
    const [worker] = await Promise.all(range(workers).map(() => start('worker.mjs', 'subagents')));
    if (peer) await Promise.all(range(workers).map(() => start('peer/worker.mjs', 'peer')));
    return await use({
      server,
      dataDir,
      model,
      client,
      agents,
      thread: (agent) => agents.thread(randomUUID(), { agent, budget: BUDGET }),
      async memory({ collect = false } = {}) {
        worker.send({ collect });
        return (await once(worker, 'message'))[0];
      },
      executions: (workflowId) => executionsOf(client, workflowId),
    });
  } finally {
    for (const child of processes) child.kill('SIGKILL');
    await Promise.all([connection.close(), model.stop()]);
    await server.stop();
    rmSync(dataDir, { recursive: true });
  }
}
